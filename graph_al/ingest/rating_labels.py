"""Labels that follow from a graph's own ratings: a test of whether edge values reach a model."""

from dataclasses import replace
from typing import Any

import numpy as np

from graph_al.ingest.assemble import Reading, assemble
from graph_al.ingest.classes import Classes
from graph_al.ingest.dataset import Files
from graph_al.ingest.sources import Sources
from graph_al.utils.errors import UserError

_CLASSES = ["other", "distrusted"]


class RatingThresholdLabels(Files):
    """A node is distrusted if it got `min_ratings` or more, with a mean of at most `max_mean`."""

    def __init__(self, min_ratings: int, max_mean: float, **options: Any) -> None:
        super().__init__(**options)
        self.min_ratings, self.max_mean = min_ratings, max_mean

    def __repr__(self) -> str:
        return f"Distrust({self.min_ratings}, {self.max_mean}, {super().__repr__()})"

    def _read(self, sources: Sources) -> Reading:
        reading = assemble(sources)
        ratings, size = reading.graph.relations[0], len(reading.graph)
        if ratings.weights is None:
            raise UserError("The edges hold no ratings. Name their column with `weight_column`.")
        counts = np.bincount(ratings.ends[:, 1], minlength=size)
        sums = np.bincount(ratings.ends[:, 1], ratings.weights, size)
        distrusted = (counts >= self.min_ratings) & (sums <= self.max_mean * counts)
        answers: dict[int, tuple[str, ...] | None] = {
            node: (_CLASSES[own],) for node, own in enumerate(distrusted.tolist())
        }
        return replace(reading, classes=Classes(_CLASSES, multilabel=False), answers=answers)
