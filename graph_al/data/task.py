"""What is to be predicted, and how predictions are scored."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
# (n, C) booleans: one true per row for a single-label task, any number for a multi-label one.
Indicators = NDArray[np.bool_]

Goal = Literal["accuracy", "balanced"]  # micro- or macro-F1

METRICS = ("micro_f1", "macro_f1")
_CALIBRATION_BINS = 15


@dataclass(frozen=True)
class Task:
    num_classes: int
    multilabel: bool

    def probabilities(self, logits: Floats) -> Floats:
        """Softmax over the classes, or a sigmoid for each label."""
        if self.multilabel:
            return 0.5 + 0.5 * np.tanh(0.5 * logits)
        odds = logits - logits.max(axis=1, keepdims=True)
        np.exp(odds, out=odds)
        odds /= odds.sum(axis=1, keepdims=True)
        return odds

    def decide(self, probabilities: Floats, cutoff: float = 0.5) -> Indicators:
        if self.multilabel:
            return probabilities > cutoff
        return probabilities.argmax(axis=1)[:, None] == np.arange(self.num_classes)

    def entropy(self, probabilities: Floats) -> Floats:
        """Per node, in [0, 1]: entropy / ln C, or the mean Bernoulli entropy / ln 2."""
        if self.multilabel:
            both = _negative_entropy(probabilities) + _negative_entropy(1 - probabilities)
            return both / np.float32(-np.log(2) * self.num_classes)
        return _negative_entropy(probabilities) / np.float32(-np.log(self.num_classes))

    def score(
        self, probabilities: Floats, truth: Indicators, cutoff: float = 0.5
    ) -> dict[str, float]:
        """The `f1_scores` of the decisions that follow from these probabilities."""
        return self.f1_scores(self.decide(probabilities, cutoff), truth)

    def f1_scores(self, predicted: Indicators, truth: Indicators) -> dict[str, float]:
        """Micro- and macro-F1. The macro mean leaves out classes neither present nor predicted."""
        hits = (predicted & truth).sum(axis=0)
        sizes = predicted.sum(axis=0) + truth.sum(axis=0)
        met = sizes > 0
        if not met.any():
            return dict.fromkeys(METRICS, 0.0)
        return {
            "micro_f1": float(2 * hits.sum() / sizes.sum()),
            "macro_f1": float((2 * hits[met] / sizes[met]).mean()),
        }

    def calibration_error(self, probabilities: Floats, truth: Indicators) -> float:
        """The mean gap between stated probability and observed frequency, over bins of equal width.

        It is taken on each node's likeliest class, or on every label of a multi-label task.
        """
        judged = np.ones_like(truth) if self.multilabel else self.decide(probabilities)
        stated = probabilities[judged]
        bins = np.minimum(stated * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
        return float(np.abs(np.bincount(bins, stated - truth[judged])).sum() / len(stated))


def best_f1_cutoff(probabilities: Floats) -> float:
    """The cutoff with the highest expected micro-F1, if the probabilities are true.

    It is half that F1 (Lipton et al. 2014), which the iteration approaches from below.
    """
    cutoff, positives = 0.0, probabilities.sum(dtype=np.float64)
    while True:
        above = probabilities[probabilities > cutoff]
        half_f1 = float(above.sum(dtype=np.float64) / max(len(above) + positives, 1))
        if half_f1 <= cutoff:
            return cutoff
        cutoff = half_f1


def _negative_entropy(probabilities: Floats) -> NDArray[Any]:
    terms = probabilities + np.float32(1e-30)
    np.log(terms, out=terms)
    terms *= probabilities
    return terms.sum(axis=1)
