"""The ask/tell loop, for a person with an unlabelled graph and for a simulated oracle alike."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graph_al.annotations.aggregation import AggregatedLabels, dawid_skene
from graph_al.annotations.parsing import as_list, encode, in_order_of
from graph_al.annotations.vote_log import VoteLog
from graph_al.bayes.calibration import Calibrated
from graph_al.bayes.linear_model import BayesianLinearModel
from graph_al.classifiers.lazy import LazyModel
from graph_al.classifiers.trainer import AnyClassifier, Trainer
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats, Goal, Indicators, Task
from graph_al.presets import preset, read
from graph_al.strategies.base import Strategy, View
from graph_al.strategies.search import Search
from graph_al.utils.errors import UserError, unknown

_WORTH_ASKING_AGAIN = 0.7  # the chance that an answer is wrong
_MOST_OPINIONS = 3
_NOBODY: Nodes = np.empty(0, np.int64)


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
        goal: "accuracy", or "balanced" to pick and decide for macro-F1, as with a rare class.
        hints: (N, C) guesses at the classes, in standard deviations, which count as far as the
            answers bear them out. `graph_al.bayes.hints.hints_from` makes them of embeddings.
        trusted: the names of annotators whose answers are taken to be right.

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
        goal: Goal = "accuracy",
        hints: ArrayLike | None = None,
        trusted: Iterable[Hashable] = (),
    ) -> None:
        if not isinstance(graph, Graph):
            library = type(graph).__module__.partition(".")[0]
            raise UserError(
                f"Expected a graph_al.Graph, not a {library}.{type(graph).__name__}. Convert it "
                "with Graph.from_dgl, from_networkx, from_scipy, from_pandas or from_pyg."
            )
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise UserError(f"The seed must be a whole number from 0 up, not {seed!r}.")
        if goal not in get_args(Goal):
            raise unknown("goal", goal, get_args(Goal))
        self.graph, self.goal = graph, goal
        self.classes = as_list(classes, "classes")
        self._column_of = {name: column for column, name in enumerate(self.classes)}
        if len(self._column_of) != len(self.classes) or len(self.classes) < 2 - multilabel:
            raise UserError(f"Name at least two classes, each once; got {self.classes}.")
        self._task = Task(len(self.classes), multilabel)
        self._hints = _checked_hints(hints, (len(graph), len(self.classes)))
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
            self._hints,
        )
        self._open = _pool_mask(graph, pool)
        self._ledger = VoteLog(graph, len(self.classes))
        self._trusted = as_list(trusted, "the trusted annotators")
        self._batch_ends = [0]
        self._asked: dict[int | None, Nodes] = {}  # since the last answer, by the class sought
        self._step = step
        self._memory: dict[str, Any] = {}
        self.diagnostics: dict[str, dict[int, float]] = defaultdict(dict)

    def ask(
        self,
        count: int = 1,
        *,
        find: Hashable = None,
        again: bool = False,
        annotator: Hashable = None,
        pending: Iterable[Hashable] = (),
    ) -> list[Any]:
        """Return the ids of `count` distinct nodes to label, best first.

        Until a `tell`, asking again repeats them.

        Args:
            count: how many.
            find: a class, to ask for its likely members in place of the strategy's picks.
            again: whether to start with answered nodes whose answers are probably wrong.
            annotator: who will answer, and so is not asked for a node a second time.
            pending: the ids of nodes whose answers are on their way. They are not asked for, and
                `lookahead` picks as if it had them.

        Raises:
            UserError: if fewer are left in the pool, or the class is unknown.
        """
        if not isinstance(count, int | np.integer) or count < 1:
            raise UserError(f"Ask for a whole number of nodes, at least one; got {count!r}.")
        if not isinstance(annotator, Hashable):
            raise UserError(f"Name one annotator, not {annotator!r}.")
        if find is not None and find not in self.classes:
            raise unknown("class", find, self.classes)
        doubted = self._worth_asking_again(annotator)[:count] if again else _NOBODY
        awaited = self._open_among(as_list(pending, "the pending nodes"))
        wanted, left = count - len(doubted), np.count_nonzero(self._open) - len(awaited)
        if wanted > left:
            advice = "Ask for fewer." if left else "The pool is exhausted."
            raise UserError(f"Cannot pick {count} of the {left} nodes left in the pool. {advice}")
        sought = None if find is None else self._column_of[find]
        asked = self._asked.get(sought, _NOBODY)
        if len(awaited):
            asked = asked[~np.isin(asked, awaited)]
        if wanted > len(asked):
            strategy = self._strategy if sought is None else Search(column=sought)
            picks = self._select(strategy, wanted - len(asked), np.concatenate([awaited, asked]))
            asked = self._asked[sought] = np.concatenate([asked, picks])
        return self.graph.ids(np.concatenate([doubted, asked[:wanted]]))

    def tell(
        self,
        nodes: Iterable[Hashable],
        answers: Iterable[Any],
        *,
        annotator: Any = None,
        replace: bool = False,
    ) -> None:
        """Record answers for any nodes, all or none of them. Nothing is trained yet.

        Args:
            nodes: their ids.
            answers: one for each node, or a mapping from nodes to answers. In a multi-label task
                an answer is a collection of classes, a mapping from classes to 0 or 1, or a row
                of booleans in the order of `classes`.
            annotator: who gave them: one name, or a list with a name for each. A node may have an
                answer from each annotator, and they are weighed by their reliabilities.
            replace: whether an answer may take the place of its annotator's earlier one. One
                without a name takes the place of all.

        Raises:
            UserError: if a node or a class is unknown, or a node would have two answers.
        """
        nodes = as_list(nodes, "nodes")
        positions, multilabel = self.graph.positions(nodes), self._task.multilabel
        indicators = encode(in_order_of(nodes, answers), self._column_of, multilabel)
        if len(positions) != len(indicators):
            raise UserError(f"Got {len(positions)} nodes but {len(indicators)} answers.")
        is_one = isinstance(annotator, str) or not isinstance(annotator, Iterable)
        names = [annotator] * len(nodes) if is_one else in_order_of(nodes, annotator)
        if len(names) != len(nodes) or not all(isinstance(own, Hashable) for own in names):
            raise UserError(f"Name one annotator, or one for each of the {len(nodes)} nodes.")
        if not len(positions):
            return
        self._ledger.record(positions, indicators, names, replace)
        if len(self._ledger.nodes) > self._batch_ends[-1]:
            self._batch_ends.append(len(self._ledger.nodes))
        self._open[positions] = False
        self._asked = {}
        for name in ("_verdict", "_settled", "_told_model", "_belief"):
            vars(self).pop(name, None)

    def reliabilities(self) -> dict[Any, float]:
        """Return for each annotator the estimated share of right answers, or of right labels."""
        if not self._ledger.annotators:
            return {}
        return dict(zip(self._ledger.annotators, self._verdict.reliabilities.tolist(), strict=True))

    def labels(self) -> dict[Any, Any]:
        """Return for each answered node the answer that its annotators' answers amount to."""
        answers = self._decode(self._settled[0])
        return dict(zip(self.graph.ids(self._ledger.nodes), answers, strict=True))

    def held_out_proba(self) -> Floats:
        """Return (n, C) probabilities for the nodes of `labels`, each from all other answers.

        They are those of the `diffusion` model, whatever the classifier.
        """
        return self._task.probabilities(Calibrated(self._belief).left_out())

    def influences(self, node: Hashable) -> Floats:
        """Return for the nodes of `labels` how much each one's answer draws this node towards it.

        They are those of the core of the `diffusion` model, whatever the classifier.
        """
        return self._belief.influences(self.graph.positions([node])[0])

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
        model = self._told_model
        if final:
            return model.final(positions)
        return np.array(model.warm() if positions is None else model.warm()[positions])

    @property
    def cutoff(self) -> float:
        """The probability above which a label of a multi-label task is given, for accuracy."""
        return self._told_model.cutoff()

    def decide(self, probabilities: Floats) -> Indicators:
        """Return (n, C) booleans: the classes that `predict` gives for these probabilities."""
        if np.shape(probabilities)[1:] != (len(self.classes),):
            raise UserError(f"Give a row of {len(self.classes)} probabilities for each node.")
        return self._told_model.rule(self.goal).decide(self._task, np.asarray(probabilities))

    def predict(self) -> list[Any]:
        """Return each node's class or list of classes, in the order of `graph.node_ids`.

        A labelled node keeps its answer, and any other node that is not a target gets None.
        """
        targets = self.graph.target_nodes
        decided = self.decide(self._told_model.final(targets))
        predictions: list[Any] = [None] * len(self.graph)
        for nodes, rows in ((targets, decided), (self._ledger.nodes, self._settled[0])):
            for node, answer in zip(nodes.tolist(), self._decode(rows), strict=True):
                predictions[node] = answer
        return predictions

    @cached_property
    def _verdict(self) -> AggregatedLabels:
        ledger = self._ledger
        trusted = np.array([name in self._trusted for name in ledger.annotators])
        return dawid_skene(self._blank_belief(), ledger.nodes, ledger.ballots, trusted)

    @cached_property
    def _settled(self) -> tuple[Indicators, NDArray[np.float64] | None]:
        """Each answered node's answer, and the weights if they differ."""
        if self._ledger.is_lone:
            return self._ledger.lone_answers(), None
        return self._verdict.answers, self._verdict.weights

    @cached_property
    def _told_model(self) -> LazyModel:
        self._model.hold(self._ledger.nodes, *self._settled, self._batch_ends)
        return self._model

    @cached_property
    def _belief(self) -> BayesianLinearModel:
        belief = self._blank_belief()
        belief.hold(self._ledger.nodes, *self._settled)
        return belief

    def _blank_belief(self) -> BayesianLinearModel:
        directions = read("classifier", "diffusion").directions
        return BayesianLinearModel.on(self.graph, self._task, directions, self._hints)

    def _open_among(self, ids: list[Hashable]) -> Nodes:
        if not ids:
            return _NOBODY
        nodes = np.unique(self.graph.positions(ids))
        return nodes[self._open[nodes]]

    def _worth_asking_again(self, annotator: Hashable) -> Nodes:
        """The most doubted first."""
        if not len(self._ledger.nodes):
            return self._ledger.nodes
        voices = len({*self._ledger.annotators, annotator} - {None})
        is_open = self._ledger.open_to(annotator, min(voices, _MOST_OPINIONS))
        doubts = self._verdict.doubts * is_open
        ranked = np.argsort(-doubts, kind="stable")
        return self._ledger.nodes[ranked[doubts[ranked] > _WORTH_ASKING_AGAIN]]

    def _decode(self, rows: Indicators) -> list[Any]:
        if self._task.multilabel:
            return [[self.classes[column] for column in row.nonzero()[0]] for row in rows]
        return [self.classes[column] for column in rows.argmax(axis=1)]

    def _select(self, strategy: Strategy, count: int, asked: Nodes) -> Nodes:
        available, (answers, weights) = self._open.copy(), self._settled
        available[asked] = False
        view = View(
            graph=self.graph,
            task=self._task,
            pool=np.flatnonzero(available),
            labelled=self._ledger.nodes.copy(),
            answers=answers.copy(),
            probabilities=self._told_model.warm,
            representation=self._told_model.representation,
            budget=self._budget,
            step=self._step,
            rng=self._rng,
            memory=self._memory,
            log=self._log,
            goal=self.goal,
            weights=weights,
            hints=self._hints,
            pending=asked,
        )
        picks = np.asarray(strategy.select(view, count), dtype=np.int64).ravel()
        sound = {node for node in picks.tolist() if 0 <= node < len(available) and available[node]}
        if len(picks) != count or len(sound) != count:
            raise UserError(
                f"{type(strategy).__name__}.select must return {count} distinct nodes of "
                f"view.pool; it returned {picks[:10].tolist()}."
            )
        self._step += 1
        return picks

    def _log(self, name: str, value: float) -> None:
        self.diagnostics[name][len(self._ledger.nodes)] = float(value)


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


def _checked_hints(hints: Any, shape: tuple[int, int]) -> Floats | None:
    if hints is None:
        return None
    given = np.asarray(hints)
    if given.shape != shape or given.dtype.kind not in "biuf" or not np.isfinite(given).all():
        raise UserError(f"Hints need a finite number for each node and class: {shape}.")
    return given.astype(np.float32, copy=False)
