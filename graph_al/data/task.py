"""What is to be predicted, and how predictions are scored."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
# (n, C) booleans: one true per row for a single-label task, any number for a multi-label one.
Indicators = NDArray[np.bool_]

METRICS = ("micro_f1", "macro_f1")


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

    def decide(self, probabilities: Floats) -> Indicators:
        if self.multilabel:
            return probabilities > 0.5
        return probabilities.argmax(axis=1)[:, None] == np.arange(self.num_classes)

    def entropy(self, probabilities: Floats) -> Floats:
        """Per node, in [0, 1]: entropy / ln C, or the mean Bernoulli entropy / ln 2."""
        if self.multilabel:
            both = _negative_entropy(probabilities) + _negative_entropy(1 - probabilities)
            return both / np.float32(-np.log(2) * self.num_classes)
        return _negative_entropy(probabilities) / np.float32(-np.log(self.num_classes))

    def score(self, probabilities: Floats, truth: Indicators) -> dict[str, float]:
        """Micro- and macro-F1. The macro mean leaves out classes neither present nor predicted."""
        predicted = self.decide(probabilities)
        hits = (predicted & truth).sum(axis=0)
        sizes = predicted.sum(axis=0) + truth.sum(axis=0)
        met = sizes > 0
        if not met.any():
            return dict.fromkeys(METRICS, 0.0)
        return {
            "micro_f1": float(2 * hits.sum() / sizes.sum()),
            "macro_f1": float((2 * hits[met] / sizes[met]).mean()),
        }


def _negative_entropy(probabilities: Floats) -> NDArray[Any]:
    terms = probabilities + np.float32(1e-30)
    np.log(terms, out=terms)
    terms *= probabilities
    return terms.sum(axis=1)
