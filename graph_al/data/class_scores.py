"""Scores class by class, which show what a mean over the nodes hides: a rare class."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.data.task import Floats, Indicators


class ClassScores(NamedTuple):
    """A score is None where it is undefined, as precision is if the class is never predicted."""

    members: int
    predicted: int
    precision: float | None
    recall: float | None
    f1: float | None
    average_precision: float | None


def class_scores(
    probabilities: Floats, decided: Indicators, truth: Indicators
) -> list[ClassScores]:
    """Return the scores of each column of these (n, C) arrays."""
    found = []
    for chances, said, true in zip(probabilities.T, decided.T, truth.T, strict=True):
        hits, members, predicted = int((said & true).sum()), int(true.sum()), int(said.sum())
        ratios = (hits, predicted), (hits, members), (2 * hits, members + predicted)
        precision, recall, f1 = (part / whole if whole else None for part, whole in ratios)
        ranking = _average_precision(chances, true) if members else None
        found.append(ClassScores(members, predicted, precision, recall, f1, ranking))
    return found


def _average_precision(chances: Floats, true: NDArray[np.bool_]) -> float:
    """scikit-learn's, whose checks would take as long as a run with many classes."""
    everyone, members = np.sort(-chances), np.sort(-chances[true])
    above = (ranked.searchsorted(members, side="right") for ranked in (members, everyone))
    return float(np.divide(*above).mean())
