"""An oracle answers a simulation's queries through one or more simulated annotators."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from graph_al.annotations.parsing import find_invalid_row
from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Nodes
from graph_al.data.task import Targets, cast_hard_labels
from graph_al.learner import ActiveLearner
from graph_al.utils.errors import UserError


@dataclass
class OracleTeam:
    """Holds one run's annotators. Each repeated query of a node goes to the next annotator.

    Attributes:
        names: each annotator's name, or None for an anonymous one.
        answers: (annotators, N, C) booleans or probabilities: each annotator's answers.
        next_annotator: (N,) the index of the annotator who gets each node next.
        ask_again: whether the learner may query a node that already has a vote.
    """

    names: Sequence[str | None]
    answers: Targets
    next_annotator: NDArray[np.int64]
    ask_again: bool = False

    def check(self, data: LabelledGraph, oracle: "Oracle") -> None:
        """Raise a `UserError` that names the oracle if any of its answers is invalid."""
        name, shape = type(oracle).__name__, self.answers.shape[1:]
        if shape != data.labels.shape or self.answers.dtype.kind not in "biuf":
            raise UserError(
                f"{name}.answers must return booleans or probabilities of the shape "
                f"{data.labels.shape}, not {self.answers.dtype} of the shape {shape}."
            )
        nodes = np.flatnonzero(data.has_label)  # no other node is ever asked for
        for answers in self.answers:
            if problem := find_invalid_row(answers[nodes], data.task.multilabel):
                node = data.graph.ids(nodes[[problem[0]]])[0]
                raise UserError(f"{name}'s answer for node {node!r} {problem[1]}.")

    def answer(self, nodes: Nodes) -> tuple[Targets, list[str | None]]:
        """Return the answers for `nodes` and who gave each, and pass the nodes on to the next."""
        indices = self.next_annotator[nodes]
        self.next_annotator[nodes] = (indices + 1) % len(self.names)
        return self.answers[indices, nodes], [self.names[i] for i in indices]

    def label(self, learner: ActiveLearner, nodes: Nodes) -> None:
        """Tell the learner a whole answer for each of `nodes`."""
        rows, names = self.answer(nodes)
        learner.tell(learner.graph.ids(nodes), cast_hard_labels(rows), annotator=names)

    def ask(self, learner: ActiveLearner, count: int, find: int | None) -> Nodes:
        """Have the learner choose its next `count` questions, and return their nodes."""
        return learner.graph.positions(learner.ask(count, find=find, again=self.ask_again))

    def reply(self, learner: ActiveLearner, nodes: Nodes) -> None:
        """Answer the questions that `ask` last returned the nodes of."""
        self.label(learner, nodes)


class Oracle(ABC):
    """Answers a run's queries. Runs are scored on the true labels, whatever it answers.

    Attributes:
        trains_policies: whether it also answers the runs that train a policy. If not, as when it
            fits only the scored graph, those runs get the true labels.
    """

    trains_policies: ClassVar[bool] = True

    @property
    def note(self) -> str:
        """Return a remark on the answers for the report of the scores, or an empty string."""
        return ""

    @abstractmethod
    def answers(self, data: LabelledGraph, rng: np.random.Generator) -> Targets:
        """Return the oracle's answer for every node, as (N, C) booleans or probabilities.

        Answers are drawn before the first query, so a node gets the same answer under every
        strategy, and comparisons stay paired. Unless the task is multi-label, a row adds up to 1.

        Args:
            data: holds the `graph`, its `task` and its true `labels` as (N, C) booleans.
            rng: the source of all randomness, which follows from the run's seed.
        """

    def prepare(self, data: LabelledGraph) -> LabelledGraph:
        """Check a scored graph or add to it, once for each job, before the protocol changes it."""
        return data

    def questions_per_label(self, data: LabelledGraph) -> int:
        """Return how many of its answers cost as much as one label."""
        return 1

    def team(self, data: LabelledGraph, rng: np.random.Generator) -> OracleTeam:
        """Return the annotators of one run: by default a single anonymous one."""
        first = np.zeros(len(data.graph), np.int64)
        return OracleTeam([None], np.asarray(self.answers(data, rng))[None], first)
