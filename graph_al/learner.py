"""The ask/tell loop, for a person with an unlabelled graph and for a simulated oracle alike."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from graph_al.classifiers.lazy import LazyModel
from graph_al.classifiers.trainer import AnyClassifier, Trainer
from graph_al.data.graph import Graph, Nodes, plain
from graph_al.data.task import Floats, Indicators, Task
from graph_al.errors import UserError, unknown
from graph_al.presets import preset
from graph_al.strategies.base import Strategy, View


class ActiveLearner:
    """Says which nodes to label, takes the answers, and predicts the rest.

    A pickled learner resumes exactly, under the same version of this package.

    Args:
        classes: the names of the classes, in the order of the columns of `predict_proba`.
        strategy, classifier, trainer: each a component, or the name of one in `conf/`.
        multilabel: whether an answer is a collection of classes rather than one.
        pool: the ids of the nodes that may be asked for; all by default.
        budget: the labels planned in all, for strategies that pace themselves. It is no limit.

    Attributes:
        diagnostics: what the strategy logged, by name and then by number of labels.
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
    ) -> None:
        if not isinstance(graph, Graph):
            library = type(graph).__module__.partition(".")[0]
            raise UserError(
                f"Expected a graph_al.Graph, not a {library}.{type(graph).__name__}. Convert it "
                "with Graph.from_dgl, from_networkx, from_scipy, from_pandas or from_pyg."
            )
        self.graph = graph
        self.classes = _as_list(classes, "classes")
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
        self._open = np.full(len(graph), pool is None)
        if pool is not None:
            self._open[graph.positions(pool)] = True
        self._labelled: Nodes = np.empty(0, np.int64)
        self._answers: Indicators = np.empty((0, len(self.classes)), bool)
        self._asked: Nodes = np.empty(0, np.int64)
        self._step = 0
        self._memory: dict[str, Any] = {}
        self.diagnostics: dict[str, dict[int, float]] = defaultdict(dict)

    def ask(self, count: int = 1) -> list[Any]:
        """The ids of `count` distinct nodes to label. Until a `tell`, asking again repeats them."""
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
        """Record answers for any nodes, all or none of them. Nothing is trained yet."""
        positions = self.graph.positions(_as_list(nodes, "nodes"))
        indicators = self._encode(_as_list(answers, "answers"))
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

    def predict_proba(self, final: bool = True) -> Floats:
        """(N, C) probabilities, in the order of `graph.node_ids` and of `classes`.

        The final epochs train a copy, so a prediction never changes later picks. With
        `final=False` they are left out, which gives the outputs that the strategy sees.
        """
        return np.array(self._model.final() if final else self._model.warm())

    @property
    def cutoff(self) -> float:
        """The probability above which `predict` gives a label of a multi-label task."""
        return self._model.cutoff()

    def predict(self) -> list[Any]:
        """Each node's class, or its list of classes; a labelled node keeps its answer."""
        decided = self._task.decide(self._model.final(), self.cutoff)
        decided[self._labelled] = self._answers
        if self._task.multilabel:
            return [[self.classes[column] for column in row.nonzero()[0]] for row in decided]
        return [self.classes[column] for column in decided.argmax(axis=1)]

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

    def _encode(self, answers: list[Any]) -> Indicators:
        indicators = np.zeros((len(answers), len(self.classes)), bool)
        for row, answer in zip(indicators, answers, strict=True):
            for name in _as_list(answer, "each answer") if self._task.multilabel else [answer]:
                if not isinstance(name, Hashable):
                    raise UserError(f"{name!r} is not one class; for several, set multilabel=True.")
                if name not in self._column_of:
                    raise unknown("class", name, self.classes)
                row[self._column_of[name]] = True
        return indicators


def _component(group: str, given: Any) -> Any:
    return preset(group, given) if isinstance(given, str) else given


def _as_list(values: Any, what: str) -> list[Any]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise UserError(f"Give {what} as a list, not as the single value {values!r}.")
    return plain(values)
