"""What the labels have done for the model: movement, the worth of more, and doubtful answers."""

from collections.abc import Iterable
from functools import cached_property
from itertools import compress, islice
from typing import Literal, NamedTuple

import numpy as np

from graph_al.data.graph import Nodes
from graph_al.data.task import Task
from graph_al.learner import ActiveLearner
from graph_al.project.model import Model, Predictions
from graph_al.project.state import Labels

Outlook = Literal["early", "likely", "unlikely"]

WORTHWHILE_GAIN = 0.01  # of the next doubling of the labels
_THRESHOLD = 0.0125  # on `last_gain`; see docs/labelling.md for how it was chosen
_FEWEST, _FEWEST_PER_CLASS = 20, 5
_WITNESSES, COUNTED = 20_000, 200_000


class Doubt(NamedTuple):
    node: int
    given: tuple[str, ...]
    expected: tuple[str, ...]
    support: float  # for the given answer


class Progress:
    """Looks at the labelled nodes and a sample of the others, so a large graph costs no more."""

    def __init__(self, model: Model, labels: Labels, answered: Iterable[int]) -> None:
        self._model, self._labels = model, labels
        self.open_nodes: Nodes = np.flatnonzero(model.open_mask(answered))
        self.witnesses = self.open_nodes
        if len(self.witnesses) > _WITNESSES:
            self.witnesses = np.sort(
                np.random.default_rng(0).choice(self.witnesses, _WITNESSES, False)
            )

    @cached_property
    def learner(self) -> ActiveLearner:
        return self._model.learner(self._labels)

    @cached_property
    def predictions(self) -> Predictions:
        """Of the witnesses."""
        return self._model.predict(self.learner, self.witnesses)

    def predicted_counts(self) -> list[int]:
        """Of the open nodes, by class; from the witnesses if there are more than `COUNTED`."""
        if len(self.witnesses) < len(self.open_nodes) <= COUNTED:
            return self._model.predict(self.learner, self.open_nodes).decided.sum(axis=0).tolist()
        scale = len(self.open_nodes) / max(len(self.witnesses), 1)
        sums = (self.predictions.decided.sum(axis=0).cumsum() * scale).round()
        return np.diff(sums, prepend=0).astype(int).tolist()

    def moves(self, stages: Iterable[Labels]) -> list[float | None]:
        """For each set of labels, the share of the predictions that differ from the last one's."""
        moves: list[float | None] = []
        before = None
        for labels in stages:
            after = self._predict(labels).decided if labels and len(self.witnesses) else None
            moves.append(None)
            if before is not None and after is not None:
                moves[-1] = float(np.sum(before ^ after) / max(before.sum() + after.sum(), 1))
            before = after
        return moves

    def last_gain(self) -> float:
        """How much worse today's model takes the predictions from half of the labels to be.

        Movement alone would mislead: where nothing can be learned, predictions never settle.
        """
        labels, now = self._labels, self.predictions
        then = self._predict(dict(islice(labels.items(), len(labels) // 2)))
        if self.learner.goal == "balanced":
            return now.macro_f1(now.decided) - now.macro_f1(then.decided)
        return float(np.mean(now.confidence - now.agreement(then.decided)))

    def outlook(self) -> Outlook:
        """Whether doubling the labels is likely to gain `WORTHWHILE_GAIN`, in the goal's score."""
        if not len(self.witnesses):
            return "unlikely"
        labels, classes = self._labels, self._model.classes
        if len(labels) < fewest_labels(len(classes.names)) or len(set(labels.values())) < 2:
            return "early"
        return "likely" if self.last_gain() >= _THRESHOLD else "unlikely"

    def supports(self) -> dict[int, float]:
        """For each label, its chance of being right if only the other nodes' answers counted."""
        chances = self._held_out.agreement(self._model.indicators(self._labels.values()))
        return dict(zip(self._labels, chances.tolist(), strict=True))

    def doubts(self) -> list[Doubt]:
        """The answers that the model contradicts when it has not been told them, worst first."""
        if len(self._labels) < _FEWEST:
            return []
        held_out, marks = self._held_out, self._model.indicators(self._labels.values())
        # The only example of a class is bound to surprise.
        is_doubted = (held_out.decided != marks).any(axis=1)
        is_doubted &= ~marks[:, marks.sum(axis=0) < 2].any(axis=1)
        rows = zip(self._labels.items(), held_out.answers(), held_out.agreement(marks), strict=True)
        found = [
            Doubt(node, given, expected, float(support))
            for (node, given), expected, support in compress(rows, is_doubted)
        ]
        return sorted(found, key=lambda doubt: doubt.support)

    @cached_property
    def _held_out(self) -> Predictions:
        classes = self._model.classes
        chances = self.learner.held_out_proba()[:, : len(classes.names)]
        decided = Task(len(classes.names), classes.multilabel).decide(chances)
        return Predictions(classes, chances, decided)

    def _predict(self, labels: Labels) -> Predictions:
        if labels == self._labels:
            return self.predictions
        return self._model.predict(labels, self.witnesses)


def fewest_labels(num_classes: int) -> int:
    return max(_FEWEST, _FEWEST_PER_CLASS * num_classes)
