"""Define `ActiveLearner`, which chooses the nodes to label and takes the answers."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graph_al.annotations.aggregation import AggregatedLabels, aggregate_votes
from graph_al.annotations.parsing import as_list, encode, in_order_of
from graph_al.annotations.vote_log import VoteLog
from graph_al.annotations.votes import ANONYMOUS, identify_annotator
from graph_al.classifiers.base import Estimator, SampleWeight
from graph_al.classifiers.forms import AnyClassifier
from graph_al.classifiers.models import LearnerModels
from graph_al.classifiers.program_evidence import ProgramAnswers, ProgramStack, majority_answers
from graph_al.classifiers.trainer import Trainer
from graph_al.data.decisions import DecisionRule
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats, Goal, Indicators, Task
from graph_al.learner.arguments import (
    build_pool_mask,
    build_search,
    build_strategy,
    require_count,
    resolve_component,
    validate_hints,
)
from graph_al.learner.partial_labels import (
    apply_answers,
    estimate_targets,
    find_unsettled_nodes,
    require_one_class,
)
from graph_al.learner.programs import add_program_answers
from graph_al.presets import preset
from graph_al.strategies.base import Strategy, View
from graph_al.utils.errors import UserError, unknown_name

_RECHECK_PROBABILITY = 0.7  # a label that is likelier than this to be wrong is asked for again
_MAX_VOTES = 3  # for one node, after which it is not asked for again
_NO_NODES: Nodes = np.empty(0, np.int64)


class ActiveLearner:
    """Chooses the nodes to label, takes the answers, and predicts the other nodes.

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
        hints: (N, C) zero-shot scores, in standard deviations, whose weight is fitted on the
            labels. `graph_al.bayes.hints.hints_from` computes them from embeddings.
        trusted: the names of annotators whose answers are taken to be right.
        programs: the names of annotators that are programs, such as a language model. Their
            answers are no labels, and leave the pool as it is. They enter the predictions as far
            as people's labels bear them out. A mapping gives each one's `ProgramAnswers` so far.

    Attributes:
        diagnostics: what the strategy logged, by name and then by number of labels.
        memory: what the strategy keeps from query to query, as its `View.memory`.

    Raises:
        UserError: if an argument is invalid, or the strategy cannot serve this graph and task.
    """

    def __init__(
        self,
        graph: Graph,
        classes: Iterable[Hashable],
        strategy: Strategy | str = "lookahead",
        seed: int = 0,
        *,
        classifier: AnyClassifier | str = "stack",
        trainer: Trainer | str = "default",
        multilabel: bool = False,
        pool: Iterable[Hashable] | None = None,
        budget: int | None = None,
        step: int = 0,
        goal: Goal = "accuracy",
        hints: ArrayLike | None = None,
        trusted: Iterable[Hashable] = (),
        programs: Iterable[Hashable] | Mapping[Hashable, ProgramAnswers] = (),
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
            raise unknown_name("goal", goal, get_args(Goal))
        self.graph, self.goal = graph, goal
        self.classes = as_list(classes, "classes")
        self._column_of = {name: column for column, name in enumerate(self.classes)}
        if len(self._column_of) != len(self.classes) or len(self.classes) < 2 - multilabel:
            raise UserError(f"Name at least two classes, each once; got {self.classes}.")
        self._task = Task(len(self.classes), multilabel)
        self._hints = validate_hints(hints, (len(graph), len(self.classes)))
        self._strategy = build_strategy(strategy)
        self._strategy.check(graph, self._task)
        self._budget = budget or preset("budget", "default").labels(len(self.classes))

        # Separate streams: a strategy's draws must not change the classifier, or runs are unpaired.
        model_seed, strategy_seed = np.random.SeedSequence(seed).spawn(2)
        self._rng = np.random.default_rng(strategy_seed)
        if not isinstance(training := resolve_component("trainer", trainer), Trainer):
            raise UserError('Give the trainer as preset("trainer", "default", SETTING=VALUE).')
        estimator = training.build_estimator(
            resolve_component("classifier", classifier),
            graph,
            self._task,
            int(model_seed.generate_state(1)[0]),
            self._hints,
        )
        self._strategy.check_classifier(estimator.capabilities, classifier)
        self._models = LearnerModels(estimator, tunes_cutoff=training.cutoff == "best_f1")
        self._open = build_pool_mask(graph, pool)
        self._votes = VoteLog(graph, len(self.classes))
        self._trusted = list(map(identify_annotator, as_list(trusted, "the trusted annotators")))
        self._programs = list(map(identify_annotator, as_list(programs, "the programs")))
        known = programs if isinstance(programs, Mapping) else {}
        self._program_answers = {identify_annotator(name): known[name] for name in known}
        self._batch_ends: list[int] = []  # the number of labelled nodes after each `tell`
        self._aggregated: AggregatedLabels | None = None
        self._labels: tuple[Indicators, SampleWeight | None] | None = None
        self._asked: dict[int | None, Nodes] = {}  # since the last answer, by the class sought
        self._step, self._is_yes_no = step, False
        self.memory: dict[str, Any] = {}
        self._spellings: dict[Any, Any] = {ANONYMOUS: None}  # each annotator's name as first given
        self._spellings |= {identify_annotator(name): name for name in known}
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
        require_count(count)
        if not isinstance(annotator, Hashable):
            raise UserError(f"Name one annotator, not {annotator!r}.")
        if find is not None and find not in self.classes:
            raise unknown_name("class", find, self.classes)
        pending = as_list(pending, "the pending nodes")
        awaited = np.unique(self.graph.positions(pending)) if pending else _NO_NODES
        doubted = self._doubted_nodes(annotator, awaited)[:count] if again else _NO_NODES
        awaited = awaited[self._open[awaited]]
        wanted, left = count - len(doubted), np.count_nonzero(self._open) - len(awaited)
        if wanted > left:
            advice = "Ask for fewer." if left else "The pool is exhausted."
            raise UserError(f"Cannot pick {count} of the {left} nodes left in the pool. {advice}")
        sought = None if find is None else self._column_of[find]
        asked = self._asked.get(sought, _NO_NODES)
        if len(awaited):
            asked = asked[~np.isin(asked, awaited)]
        if wanted > len(asked):
            strategy = self._strategy if sought is None else build_search(sought)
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
                of booleans in the order of `classes`. In any task the answers may be an (n, C)
                matrix of probabilities, which the models learn as soft targets.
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
        if len(names) != len(nodes) or not all(isinstance(name, Hashable) for name in names):
            raise UserError(f"Name one annotator, or one for each of the {len(nodes)} nodes.")
        if not len(positions):
            return
        identities, labelled = list(map(identify_annotator, names)), len(self._votes.nodes)
        is_program = identities[0] in self._programs
        if any((identity in self._programs) != is_program for identity in identities):
            raise UserError("Tell programs' answers and people's in separate calls.")
        if is_program:
            self._program_answers = add_program_answers(
                self._program_answers, self.graph, positions, indicators, identities, replace
            )
        else:
            self._votes.append(positions, indicators, identities, replace)
        for name in dict.fromkeys(names):
            spelling = name.strip() if isinstance(name, str) else name
            self._spellings.setdefault(identify_annotator(name), spelling)
        if is_program:
            self._labels = None
            return
        if len(self._votes.nodes) > labelled:
            self._batch_ends.append(len(self._votes.nodes))
        self._open[positions] = False
        self._asked, self._aggregated, self._labels = {}, None, None

    def ask_yes_no(self, count: int = 1) -> dict[Any, Any]:
        """Return `count` questions "is it this class?", as a mapping from node ids to classes.

        The nodes whose class an earlier "no" left in doubt come first, and the strategy picks the
        rest. Each is paired with its likeliest class that is not ruled out.

        Raises:
            UserError: if the task is multi-label, or too few nodes are left in the pool.
        """
        require_count(count)
        require_one_class(self._task)
        self._is_yes_no = True
        nodes = find_unsettled_nodes(self._votes)[:count]
        if len(nodes) < count:
            nodes = np.append(nodes, self.graph.positions(self.ask(count - len(nodes))))
        targets = estimate_targets(self._votes, self._fitted(), nodes)
        classes = self._decode(self._task.decide(targets))
        return dict(zip(self.graph.ids(nodes), classes, strict=True))

    def tell_yes_no(self, questions: Mapping[Any, Any], answers: Iterable[bool]) -> None:
        """Record the answers to questions "is it this class?", all or none of them.

        A "yes" is a label. A "no" is a partial one: a soft target without that class, and with the
        others as the classifier predicts them. The answers have no annotator's name.

        Args:
            questions: a mapping from node ids to classes, such as that of `ask_yes_no`.
            answers: True or False for each question, or a mapping from nodes to those.

        Raises:
            UserError: if the task is multi-label, or a node is unknown or has a full label.
        """
        require_one_class(self._task)
        if not isinstance(questions, Mapping):
            raise UserError("Give the questions as a mapping from nodes to classes.")
        ids = list(questions)
        replies = in_order_of(ids, answers)
        if len(replies) != len(ids) or not all(reply in (True, False) for reply in replies):
            raise UserError(f"Answer each of the {len(ids)} questions with True or False.")
        targets = estimate_targets(self._votes, self._fitted(), self.graph.positions(ids))
        asked = encode(list(questions.values()), self._column_of, multilabel=False)
        self.tell(ids, apply_answers(targets, asked, np.array(replies, bool)), replace=True)

    def reliabilities(self) -> dict[Any, float]:
        """Return for each annotator the estimated share of right answers, or of right labels.

        A program's is its accuracy on people's labels or, in a multi-label task, the mean F1 of a
        node. It is left out until the program has answered a labelled node.
        """
        if not self._votes.annotators:
            return {}
        shares = dict(zip(self._votes.annotators, self._aggregate().reliabilities, strict=True))
        for name, program in self._program_answers.items():
            shares[name] = program.agreement(
                self._task, self._votes.nodes, self._update_labels()[0]
            )
        return {
            self._spellings[name]: float(share)
            for name, share in shares.items()
            if share is not None
        }

    def labels(self) -> dict[Any, Any]:
        """Return each labelled node's label: the likeliest of the answers that it was given."""
        labels = self._decode(self._update_labels()[0])
        return dict(zip(self.graph.ids(self._votes.nodes), labels, strict=True))

    def label_proba(self) -> NDArray[np.float64]:
        """Return (n, C) probabilities for the nodes of `labels`, given all votes and the model."""
        if not self._votes.annotators:
            return np.empty((0, len(self.classes)))
        return self._aggregate().probabilities.copy()

    def held_out_proba(self) -> Floats:
        """Return (n, C) probabilities for the nodes of `labels`, each from all other labels.

        They are the classifier's if that is `stack` or `trees`, and otherwise those of `diffusion`.
        """
        return self._fitted().bayesian.out_of_fold_proba()

    def influences(self, node: Hashable) -> Floats:
        """Return each labelled node's weight in the prediction for `node`.

        The weights are those of the linear part of the `diffusion` model, whatever the classifier.

        Args:
            node: the id of any node.

        Returns:
            An (n,) array in the order of `labels`. A positive weight favours that node's label.

        Raises:
            UserError: if the node is unknown.
        """
        return self._fitted().bayesian.linear.influences(self.graph.positions([node])[0])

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
            return self._fitted().final.predict_proba(positions)
        probabilities = self._fitted().probabilities()
        return np.array(probabilities if positions is None else probabilities[positions])

    def predict_extended(
        self, graph: Graph, hints: Floats | None, programs: Iterable[ProgramAnswers]
    ) -> Floats:
        """Return the final probabilities of all nodes of a larger graph, without fitting on it.

        Args:
            graph: an `ExtendedGraph` of this learner's graph.
            hints, programs: as this learner's, but for all nodes of that graph.

        Raises:
            UserError: if the classifier cannot predict unseen nodes.
        """
        if isinstance(final := self._fitted().final, ProgramStack):
            return final.predict_extended(graph, hints, [*programs])
        return final.predict_extended(graph, hints)

    @property
    def cutoff(self) -> float:
        """Return the probability above which a multi-label task's label is given, for accuracy."""
        return self._fitted().cutoff()

    def decide(self, probabilities: Floats, nodes: Iterable[Hashable] | None = None) -> Indicators:
        """Return (n, C) booleans: the classes that `predict` gives for these probabilities.

        Args:
            nodes: the ids of the rows. With them, a node keeps its programs' answer for as long
                as no person has labelled any node, and gets only classes that `has_evidence` marks.
        """
        if np.shape(probabilities)[1:] != (len(self.classes),):
            raise UserError(f"Give a row of {len(self.classes)} probabilities for each node.")
        rule = self._fitted().decision_rule(self.goal) if nodes is None else self.decision_rule()
        decided = rule.decide(self._task, np.asarray(probabilities))
        if nodes is not None and self._program_answers and not len(self._votes.nodes):
            positions, programs = self.graph.positions(nodes), [*self._program_answers.values()]
            rows = np.flatnonzero(np.any([p.rows[positions] >= 0 for p in programs], axis=0))
            decided[rows] = majority_answers(programs, self._task, positions[rows])
        return decided

    def decision_rule(self) -> DecisionRule:
        """Return the rule for the goal, which gives only the classes that `has_evidence` marks."""
        rule = self._fitted().decision_rule(self.goal)
        if (is_known := self.has_evidence()).any() or self._task.multilabel:
            return rule._replace(cutoffs=np.where(is_known, rule.cutoffs, np.float32(np.inf)))
        return rule

    def estimator(self) -> Estimator:
        """Return the fully trained estimator, which predicts the nodes that no program answered."""
        final = self._fitted().final
        return final.model if isinstance(final, ProgramStack) else final

    def has_evidence(self) -> NDArray[np.bool_]:
        """Return a (C,) mask of the classes that have a vote, a hint or a program's answer."""
        sources = [self._votes.votes.answers, *(p.answers for p in self._program_answers.values())]
        sources += [] if self._hints is None else [self._hints]
        return np.any([rows.any(axis=0) for rows in sources], axis=0)

    def predict(self) -> list[Any]:
        """Return each node's class or list of classes, in the order of `graph.node_ids`.

        A labelled node keeps its label, and any other node that is not a target gets None.
        """
        targets = self.graph.target_nodes
        decided = self.decide(self._fitted().final.predict_proba(targets), self.graph.ids(targets))
        predictions: list[Any] = [None] * len(self.graph)
        for nodes, rows in ((targets, decided), (self._votes.nodes, self._update_labels()[0])):
            for node, answer in zip(nodes.tolist(), self._decode(rows), strict=True):
                predictions[node] = answer
        return predictions

    def _aggregate(self) -> AggregatedLabels:
        """Aggregate the votes, once for each `tell`."""
        if self._aggregated is None:
            models = self._fitted() if self._votes.has_one_annotator else self._models
            is_trusted = np.array([name in self._trusted for name in self._votes.annotators])
            self._aggregated = aggregate_votes(self._votes, models.bayesian.linear, is_trusted)
        return self._aggregated

    def _update_labels(self) -> tuple[Indicators, SampleWeight | None]:
        """Return the labels and their weights, and pass them to the models if they are new."""
        if self._labels is None:
            if self._votes.has_one_annotator:
                targets, weights = self._votes.answers_by_node(), None
                labels = targets if targets.dtype == bool else self._task.decide(targets)
            else:
                _, labels, targets, weights, *_ = self._aggregate()
            self._labels, programs = (labels, weights), [*self._program_answers.values()]
            self._models.set_labels(self._votes.nodes, targets, weights, self._batch_ends, programs)
        return self._labels

    def _fitted(self) -> LearnerModels:
        """Return the models, which hold the current labels and are fitted on first use."""
        self._update_labels()
        return self._models

    def _doubted_nodes(self, annotator: Hashable, pending: Nodes) -> Nodes:
        """Return the nodes that this annotator should answer again, the likeliest error first."""
        votes, annotator = self._votes, identify_annotator(annotator)
        if not len(votes.nodes):
            return _NO_NODES
        named = len({*votes.annotators, annotator} - {ANONYMOUS})
        is_open = votes.open_to(annotator, min(named, _MAX_VOTES)) & ~np.isin(votes.nodes, pending)
        errors = self._aggregate().error_probabilities * is_open
        ranked = np.argsort(-errors, kind="stable")
        return votes.nodes[ranked[errors[ranked] > _RECHECK_PROBABILITY]]

    def _decode(self, rows: Indicators) -> list[Any]:
        if self._task.multilabel:
            return [[self.classes[column] for column in row.nonzero()[0]] for row in rows]
        return [self.classes[column] for column in rows.argmax(axis=1)]

    def _select(self, strategy: Strategy, count: int, asked: Nodes) -> Nodes:
        """Run one query, without the nodes already `asked` for, and check the strategy's picks."""
        available, (answers, weights) = self._open.copy(), self._update_labels()
        available[asked] = False
        view = View(
            graph=self.graph,
            task=self._task,
            pool=np.flatnonzero(available),
            labelled=self._votes.nodes.copy(),
            answers=answers.copy(),
            budget=self._budget,
            step=self._step,
            rng=self._rng,
            memory=self.memory,
            log=self._record_diagnostic,
            goal=self.goal,
            weights=weights,
            hints=self._hints,
            pending=asked,
            _models=self._models,
            is_yes_no=self._is_yes_no,
        )
        picks = np.asarray(strategy.select(view, count), dtype=np.int64).ravel()
        valid = {node for node in picks.tolist() if 0 <= node < len(available) and available[node]}
        if len(picks) != count or len(valid) != count:
            raise UserError(
                f"{type(strategy).__name__}.select must return {count} distinct nodes of "
                f"view.pool; it returned {picks[:10].tolist()}. The pool leaves out the nodes that "
                "are labelled, pending or held out."
            )
        self._step += 1
        return picks

    def _record_diagnostic(self, name: str, value: float) -> None:
        self.diagnostics[name][len(self._votes.nodes)] = float(value)
