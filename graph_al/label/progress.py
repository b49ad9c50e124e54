"""What the labels have done for the model: movement, the worth of more, and doubtful answers."""

from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from graph_al.data.graph import Nodes
from graph_al.label.history import History, Labels, without_skips
from graph_al.label.model import Model, Predictions

Outlook = Literal["early", "likely", "unlikely"]

WORTHWHILE_GAIN = 0.01  # of the next doubling of the labels
_THRESHOLD = 0.015  # on `last_gain`; see docs/labelling.md for how it was chosen
_FEWEST, _FEWEST_PER_CLASS = 20, 5
_WITNESSES = 20_000
_FOLDS = 10


class Step(NamedTuple):
    source: str
    labels: int
    moved: float | None  # the share of the open nodes' predictions that it changed


class Doubt(NamedTuple):
    node: int
    given: tuple[str, ...]
    expected: tuple[str, ...]
    support: float  # for the given answer


class Progress:
    """Looks at the labelled nodes and a sample of the others, so a large graph costs no more."""

    def __init__(self, model: Model, history: History) -> None:
        self._history, self._whole = history, model
        is_open = np.ones(model.size, bool)
        is_open[list(history.answers)] = False
        self.witnesses: Nodes = np.random.default_rng(0).permutation(np.flatnonzero(is_open))
        self.witnesses = self.witnesses[:_WITNESSES]
        self._places = {node: len(self.witnesses) + at for at, node in enumerate(history.answers)}
        self._model = model.on(np.append(self.witnesses, list(history.answers)))

    @cached_property
    def predictions(self) -> Predictions:
        """Of the witnesses."""
        return self._predict(self._history.labels)

    def steps(self, most: int) -> list[Step]:
        steps, before = [], None
        additions = [addition for addition in self._history.additions if addition.answers]
        for addition in additions[-most - 1 :]:
            labels = without_skips(self._history.answers_at(addition.id))
            after = self._predict(labels).decided if labels and len(self.witnesses) else None
            moved = None
            if before is not None and after is not None:
                moved = float(np.sum(before ^ after) / max(before.sum() + after.sum(), 1))
            steps.append(Step(addition.source, len(labels), moved))
            before = after
        return steps[-most:]

    def last_gain(self) -> float:
        """How much worse today's model takes the predictions from half of the labels to be.

        Movement alone would mislead: where nothing can be learned, predictions never settle.
        """
        labels, now = self._history.labels, self.predictions
        then = self._predict(dict(islice(labels.items(), len(labels) // 2)))
        return float(np.mean(now.confidence - now.agreement(then.decided)))

    def outlook(self) -> Outlook:
        """Whether doubling the labels is likely to gain `WORTHWHILE_GAIN`."""
        if not len(self.witnesses):
            return "unlikely"
        labels, classes = self._history.labels, self._history.classes
        if len(labels) < fewest_labels(len(classes.names)) or len(set(labels.values())) < 2:
            return "early"
        return "likely" if self.last_gain() >= _THRESHOLD else "unlikely"

    def doubts(self, most: int) -> list[Doubt]:
        """The answers that the model contradicts most when it has not been told them."""
        nodes = np.array(list(self._history.labels))[-_WITNESSES:]
        if len(nodes) < _FEWEST:
            return []
        model, found = self._whole.on(nodes), []
        given = [self._history.labels[node] for node in nodes.tolist()]
        marks, folds = model.indicators(given), np.arange(len(nodes)) % _FOLDS
        for fold in range(_FOLDS):
            held, told = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
            predicted = model.predict({at: given[at] for at in told.tolist()}).take(held)
            support, untaught = predicted.agreement(marks[held]), ~marks[told].any(axis=0)
            for at, expected, own in zip(held, predicted.answers(), support, strict=True):
                # The only example of a class is bound to surprise.
                if set(expected) != set(given[at]) and not marks[at, untaught].any():
                    found.append(Doubt(int(nodes[at]), given[at], expected, float(own)))
        return sorted(found, key=lambda doubt: doubt.support)[:most]

    def _predict(self, labels: Labels) -> Predictions:
        placed = {self._places[node]: answer for node, answer in labels.items()}
        return self._model.predict(placed).take(np.arange(len(self.witnesses)))


def fewest_labels(num_classes: int) -> int:
    return max(_FEWEST, _FEWEST_PER_CLASS * num_classes)
