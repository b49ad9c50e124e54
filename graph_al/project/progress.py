"""What the labels have done for the model: movement, the worth of more, and doubtful answers."""

from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from graph_al.data.graph import Nodes
from graph_al.project.model import Model, Predictions
from graph_al.project.state import Labels

Outlook = Literal["early", "likely", "unlikely"]

WORTHWHILE_GAIN = 0.01  # of the next doubling of the labels
_THRESHOLD = 0.015  # on `last_gain`; see docs/labelling.md for how it was chosen
_FEWEST, _FEWEST_PER_CLASS = 20, 5
_WITNESSES, COUNTED = 20_000, 200_000
_FOLDS = 10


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
    def predictions(self) -> Predictions:
        """Of the witnesses."""
        return self._predict(self._labels)

    def predicted_counts(self) -> list[int]:
        """Of the open nodes, by class; from the witnesses if there are more than `COUNTED`."""
        if len(self.witnesses) < len(self.open_nodes) <= COUNTED:
            return self._model.predict(self._labels, self.open_nodes).decided.sum(axis=0).tolist()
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
        return float(np.mean(now.confidence - now.agreement(then.decided)))

    def outlook(self) -> Outlook:
        """Whether doubling the labels is likely to gain `WORTHWHILE_GAIN`."""
        if not len(self.witnesses):
            return "unlikely"
        labels, classes = self._labels, self._model.classes
        if len(labels) < fewest_labels(len(classes.names)) or len(set(labels.values())) < 2:
            return "early"
        return "likely" if self.last_gain() >= _THRESHOLD else "unlikely"

    def doubts(self, most: int) -> list[Doubt]:
        """The answers that the model contradicts most when it has not been told them."""
        nodes = np.array(list(self._labels))[-_WITNESSES:]
        if len(nodes) < _FEWEST:
            return []
        model, found = self._model, []
        given = [self._labels[node] for node in nodes.tolist()]
        marks, folds = model.indicators(given), np.arange(len(nodes)) % _FOLDS
        for fold in range(_FOLDS):
            held, told = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
            predicted = model.predict({int(nodes[at]): given[at] for at in told}, nodes[held])
            support, untaught = predicted.agreement(marks[held]), ~marks[told].any(axis=0)
            for at, expected, own in zip(held, predicted.answers(), support, strict=True):
                # The only example of a class is bound to surprise.
                if set(expected) != set(given[at]) and not marks[at, untaught].any():
                    found.append(Doubt(int(nodes[at]), given[at], expected, float(own)))
        return sorted(found, key=lambda doubt: doubt.support)[:most]

    def _predict(self, labels: Labels) -> Predictions:
        return self._model.predict(labels, self.witnesses)


def fewest_labels(num_classes: int) -> int:
    return max(_FEWEST, _FEWEST_PER_CLASS * num_classes)
