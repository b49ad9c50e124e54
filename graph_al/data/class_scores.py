"""Scores predictions for each class, since a mean over the nodes hides a rare class."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.data.task import Floats, Indicators


class ClassScores(NamedTuple):
    """Holds the scores of one class.

    `members` counts the nodes that truly have the class, and `predicted` those that are predicted
    to. A score is None where it is undefined, as precision is if the class is never predicted.
    """

    members: int
    predicted: int
    precision: float | None
    recall: float | None
    f1: float | None
    average_precision: float | None


def score_classes(
    probabilities: Floats, decisions: Indicators, truth: Indicators
) -> list[ClassScores]:
    """Score each class, given (n, C) arrays of probabilities, predicted classes and true ones."""
    scores = []
    for column, pred, true in zip(probabilities.T, decisions.T, truth.T, strict=True):
        hits, members, predicted = (int((pred & true).sum()), int(true.sum()), int(pred.sum()))
        ratios = (hits, predicted), (hits, members), (2 * hits, members + predicted)
        precision, recall, f1 = (part / whole if whole else None for part, whole in ratios)
        ap = _average_precision(column, true) if members else None
        scores.append(ClassScores(members, predicted, precision, recall, f1, ap))
    return scores


def _average_precision(probabilities: Floats, is_member: NDArray[np.bool_]) -> float:
    """Compute one class's average precision, as scikit-learn defines it.

    With many classes, scikit-learn's input checks would take as long as the run.
    """
    nodes, members = np.sort(-probabilities), np.sort(-probabilities[is_member])
    counts_above = (ranked.searchsorted(members, side="right") for ranked in (members, nodes))
    return float(np.divide(*counts_above).mean())
