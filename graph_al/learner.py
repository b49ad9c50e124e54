"""The ask/tell loop, for a person with an unlabelled graph and for a simulated oracle alike."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graph_al.answers import as_list, encode, in_order_of
from graph_al.classifiers.lazy import LazyModel
from graph_al.classifiers.trainer import AnyClassifier, Trainer
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats, Indicators, Task
from graph_al.errors import UserError
from graph_al.presets import preset
from graph_al.strategies.base import Strategy, View


class ActiveLearner:
    """Says which nodes to label, takes the answers, and predicts the rest.

    A pickled learner resumes exactly, under the same version of this package.

    Args:
        graph: the nodes to label. If it has targets, no other node is asked for or predicted.
        classes: the names of the classes, in the order of the columns of `predict_proba`.
        strategy, classifier, trainer: each a component, or the name of one in `conf/`.
        seed: fixes the picks and the classifier.
        multilabel: whether an answer is a collection of classes rather than one.
        pool: the ids of the nodes that may be asked for, or a mask of them; all by default.
        budget: the labels planned in all, for strategies that pace themselves. It is no limit.
        step: the queries made before this learner, for strategies that follow a schedule.

    Attributes:
        diagnostics: what the strategy logged, by name and then by number of labels.

    Raises:
        UserError: if an argument is unfit, or the strategy cannot serve this graph and task.
    """

    def __init__(
        self,
        graph: Graph,
        classes: Iterable[Hashable],
        strategy: Strategy | str = "lookahead",
        seed: int = 0,
        *,
        classifier: AnyClassifier | str = "diffusion",
        trainer: Trainer | str = "default",
        multilabel: bool = False,
        pool: Iterable[Hashable] | None = None,
        budget: int | None = None,
        step: int = 0,
    ) -> None:
        if not isinstance(graph, Graph):
            library = type(graph).__module__.partition(".")[0]
            raise UserError(
                f"Expected a graph_al.Graph, not a {library}.{type(graph).__name__}. Convert it "
                "with Graph.from_dgl, from_networkx, from_scipy, from_pandas or from_pyg."
            )
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise UserError(f"The seed must be a whole number from 0 up, not {seed!r}.")
        self.graph = graph
        self.classes = as_list(classes, "classes")
        self._column_of = {name: column for column, name in enumerate(self.classes)}
        if len(self._column_of) != len(self.classes) or len(self.classes) < 2 - multilabel:
            raise UserError(f"Name at least two classes, each once; got {self.classes}.")
        self._task = Task(len(self.classes), multilabel)
        self._strategy = _component("strategy", strategy)
        if not isinstance(self._strategy, Strategy):
            raise UserError(
                f"The strategy {strategy} has to be trained first: run it with python -m graph_al, "
                "and pass DAG.load(policy_file) or AGE with the tuned weights."
            )
        self._strategy.check(graph, self._task)
        self._budget = budget or preset("budget", "default").labels(len(self.classes))

        # Separate streams: a strategy's draws must not change the classifier, or runs are unpaired.
        model_seed, strategy_seed = np.random.SeedSequence(seed).spawn(2)
        self._rng = np.random.default_rng(strategy_seed)
        self._model = LazyModel(
            _component("trainer", trainer),
            _component("classifier", classifier),
            graph,
            self._task,
            int(model_seed.generate_state(1)[0]),
        )
        self._open = _pool_mask(graph, pool)
        self._labelled: Nodes = np.empty(0, np.int64)
        self._answers: Indicators = np.empty((0, len(self.classes)), bool)
        self._asked: Nodes = np.empty(0, np.int64)
        self._step = step
        self._memory: dict[str, Any] = {}
        self.diagnostics: dict[str, dict[int, float]] = defaultdict(dict)

    def ask(self, count: int = 1) -> list[Any]:
        """Return the ids of `count` distinct nodes to label, best first.

        Until a `tell`, asking again repeats them.

        Raises:
            UserError: if fewer are left in the pool.
        """
        if not isinstance(count, int | np.integer) or count < 1:
            raise UserError(f"Ask for a whole number of nodes, at least one; got {count!r}.")
        left = np.count_nonzero(self._open)
        if count > left:
            advice = "Ask for fewer." if left else "The pool is exhausted."
            raise UserError(f"Cannot pick {count} of the {left} nodes left in the pool. {advice}")
        if count > len(self._asked):
            self._asked = np.concatenate([self._asked, self._select(count - len(self._asked))])
        return self.graph.ids(self._asked[:count])

    def tell(self, nodes: Iterable[Hashable], answers: Iterable[Any]) -> None:
        """Record answers for any nodes, all or none of them. Nothing is trained yet.

        Args:
            nodes: their ids.
            answers: one for each node, or a mapping from nodes to answers. In a multi-label task
                an answer is a collection of classes, a mapping from classes to 0 or 1, or a row
                of booleans in the order of `classes`.

        Raises:
            UserError: if a node or a class is unknown, or a node would have two answers.
        """
        nodes = as_list(nodes, "nodes")
        positions, multilabel = self.graph.positions(nodes), self._task.multilabel
        indicators = encode(in_order_of(nodes, answers), self._column_of, multilabel)
        if len(positions) != len(indicators):
            raise UserError(f"Got {len(positions)} nodes but {len(indicators)} answers.")
        if not len(positions):
            return
        labelled = np.concatenate([self._labelled, positions])
        ordered = np.sort(labelled)
        if len(repeated := ordered[1:][ordered[1:] == ordered[:-1]]):
            raise UserError(f"Node {self.graph.ids(repeated)[0]!r} would have two answers.")
        self._labelled, self._answers = labelled, np.concatenate([self._answers, indicators])
        self._open[positions] = False
        self._asked = self._asked[:0]
        self._model.add(positions, indicators)

    def predict_proba(self, final: bool = True, nodes: Iterable[Hashable] | None = None) -> Floats:
        """Return (n, C) probabilities, with the columns in the order of `classes`.

        Args:
            final: whether to take the final epochs. They train a copy, so a prediction never
                changes later picks. Without them, these are the outputs that the strategy sees.
            nodes: the ids of the rows; by default all of `graph.node_ids`.

        Raises:
            UserError: if a node is unknown, or the classifier's training diverged.
        """
        positions = None if nodes is None else self.graph.positions(nodes)
        if final:
            return self._model.final(positions)
        return np.array(self._model.warm() if positions is None else self._model.warm()[positions])

    @property
    def cutoff(self) -> float:
        """The probability above which `predict` gives a label of a multi-label task."""
        return self._model.cutoff()

    def predict(self) -> list[Any]:
        """Return each node's class or list of classes, in the order of `graph.node_ids`.

        A labelled node keeps its answer, and any other node that is not a target gets None.
        """
        targets = self.graph.target_nodes
        decided = self._task.decide(self._model.final(targets), self.cutoff)
        predictions: list[Any] = [None] * len(self.graph)
        for nodes, rows in ((targets, decided), (self._labelled, self._answers)):
            for node, answer in zip(nodes.tolist(), self._decode(rows), strict=True):
                predictions[node] = answer
        return predictions

    def _decode(self, rows: Indicators) -> list[Any]:
        if self._task.multilabel:
            return [[self.classes[column] for column in row.nonzero()[0]] for row in rows]
        return [self.classes[column] for column in rows.argmax(axis=1)]

    def _select(self, count: int) -> Nodes:
        available = self._open.copy()
        available[self._asked] = False
        view = View(
            graph=self.graph,
            task=self._task,
            pool=np.flatnonzero(available),
            labelled=self._labelled.copy(),
            answers=self._answers.copy(),
            probabilities=self._model.warm,
            representation=self._model.representation,
            budget=self._budget,
            step=self._step,
            rng=self._rng,
            memory=self._memory,
            log=self._log,
        )
        picks = np.asarray(self._strategy.select(view, count), dtype=np.int64).ravel()
        sound = {node for node in picks.tolist() if 0 <= node < len(available) and available[node]}
        if len(picks) != count or len(sound) != count:
            raise UserError(
                f"{type(self._strategy).__name__}.select must return {count} distinct nodes of "
                f"view.pool; it returned {picks[:10].tolist()}."
            )
        self._step += 1
        return picks

    def _log(self, name: str, value: float) -> None:
        self.diagnostics[name][len(self._labelled)] = float(value)


def _component(group: str, given: Any) -> Any:
    return preset(group, given) if isinstance(given, str) else given


def _pool_mask(graph: Graph, pool: Any) -> NDArray[np.bool_]:
    is_target = np.zeros(len(graph), bool)
    is_target[graph.target_nodes] = True
    if pool is None:
        return is_target
    given = pool if isinstance(pool, np.ndarray) else as_list(pool, "the pool")
    if len(given) and isinstance(given[0], bool | np.bool_):
        if len(given) != len(graph):
            raise UserError(f"A mask for the pool needs {len(graph)} values, not {len(given)}.")
        return is_target & np.asarray(given, bool)
    chosen = np.zeros(len(graph), bool)
    chosen[graph.positions(given)] = True
    return is_target & chosen
