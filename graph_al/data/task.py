"""Defines the classification task, and how its predictions are made and scored."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
# (n, C) booleans: one true per row for a single-label task, any number for a multi-label one.
Indicators = NDArray[np.bool_]
Targets = NDArray[Any]  # (n, C) probabilities, or `Indicators`

Goal = Literal["accuracy", "balanced"]  # micro- or macro-F1

METRICS = ("micro_f1", "macro_f1")
_CALIBRATION_BINS = 15


@dataclass(frozen=True)
class Task:
    """Describes a node-classification task, in which a node has one class or, if `multilabel`, any.

    Logits, probabilities and indicators all have the shape (n, C).

    Attributes:
        num_classes: C.
    """

    num_classes: int
    multilabel: bool

    def probabilities(self, logits: Floats) -> Floats:
        """Convert logits to probabilities: a softmax, or a sigmoid per class if multi-label."""
        if self.multilabel:
            return 0.5 + 0.5 * np.tanh(0.5 * logits)
        exps = logits - logits.max(axis=1, keepdims=True)
        np.exp(exps, out=exps)
        exps /= exps.sum(axis=1, keepdims=True)
        return exps

    def decide(self, probabilities: Floats, cutoff: float = 0.5) -> Indicators:
        """Predict the most probable class or, if multi-label, every class above `cutoff`."""
        if self.multilabel:
            return probabilities > cutoff
        return probabilities.argmax(axis=1)[:, None] == np.arange(self.num_classes)

    def to_options(self, rows: Targets) -> Targets:
        """Reshape (n, C) rows to (n, decisions, options), so that one formula serves both tasks.

        A node has one decision among C classes or, if multi-label, C decisions between no and yes.
        """
        return np.stack([1 - rows, rows], axis=2) if self.multilabel else rows[:, None]

    def from_options(self, options: Targets) -> Targets:
        """Invert `to_options`."""
        return options[:, :, 1] if self.multilabel else options[:, 0]

    def entropy(self, probabilities: Floats) -> Floats:
        """Return each node's entropy, scaled to [0, 1].

        This is the entropy / ln C or, if multi-label, the mean Bernoulli entropy / ln 2.
        """
        if self.multilabel:
            both = _negative_entropy(probabilities) + _negative_entropy(1 - probabilities)
            return both / np.float32(-np.log(2) * self.num_classes)
        return _negative_entropy(probabilities) / np.float32(-np.log(self.num_classes))

    def score(
        self, probabilities: Floats, truth: Indicators, cutoff: float = 0.5
    ) -> dict[str, float]:
        """Return the micro- and macro-F1 of the classes that `decide` predicts."""
        return self.f1_scores(self.decide(probabilities, cutoff), truth)

    def f1_scores(self, predicted: Indicators, truth: Indicators) -> dict[str, float]:
        """Return the micro- and macro-F1 of predicted classes.

        The macro mean leaves out classes that are neither present nor predicted.
        """
        hits = (predicted & truth).sum(axis=0)
        sizes = predicted.sum(axis=0) + truth.sum(axis=0)
        present = sizes > 0
        if not present.any():
            return dict.fromkeys(METRICS, 0.0)
        return {
            "micro_f1": float(2 * hits.sum() / sizes.sum()),
            "macro_f1": float((2 * hits[present] / sizes[present]).mean()),
        }

    def calibration_error(self, probabilities: Floats, truth: Indicators) -> float:
        """Return the expected calibration error, over 15 bins of equal width.

        This is the mean gap between predicted probability and observed frequency. It is measured on
        each node's most probable class or, if multi-label, on every class.
        """
        measured = np.ones_like(truth) if self.multilabel else self.decide(probabilities)
        probs = probabilities[measured]
        bins = np.minimum(probs * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
        return float(np.abs(np.bincount(bins, probs - truth[measured])).sum() / len(probs))


def cast_hard_labels(targets: Targets) -> Targets:
    """Return the targets as booleans if they are all 0 or 1, and unchanged otherwise."""
    hard = targets.astype(bool, copy=False)
    return hard if hard is targets or np.array_equal(hard, targets) else targets


def best_f1_cutoff(probabilities: Floats) -> float:
    """Return the cutoff with the highest expected micro-F1, for calibrated probabilities.

    The best cutoff is half of that F1 (Lipton et al. 2014). The iteration approaches it from below.
    """
    cutoff, positives = 0.0, probabilities.sum(dtype=np.float64)
    while True:
        above = probabilities[probabilities > cutoff]
        half_f1 = float(above.sum(dtype=np.float64) / max(len(above) + positives, 1))
        if half_f1 <= cutoff:
            return cutoff
        cutoff = half_f1


def _negative_entropy(probabilities: Floats) -> NDArray[Any]:
    """Return the sum of p ln p over each row."""
    terms = probabilities + np.float32(1e-30)
    np.log(terms, out=terms)
    terms *= probabilities
    return terms.sum(axis=1)
