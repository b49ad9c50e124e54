"""A division of space into regions that hold equally many of some points."""

import numpy as np
from numpy.typing import NDArray

from graph_al.data.task import Floats
from graph_al.features.embedding import centred


class Regions:
    """Halves the points across their widest spread, until no part has more than `most`.

    Attributes:
        members: for each region, the numbers of its points.
    """

    def __init__(self, points: Floats, most: int) -> None:
        self.members = [np.arange(len(points))]
        self._cuts: list[tuple[Floats, Floats]] = []  # for each level, its regions' planes
        while max(map(len, self.members)) > most:
            axes, levels, halves = [], [], []
            for own in self.members:
                around = centred(points[own])
                axes.append(np.linalg.eigh(around.T @ around)[1][:, -1])
                heights = points[own] @ axes[-1]
                levels.append(np.median(heights))
                halves += np.array_split(own[np.argsort(heights, kind="stable")], 2)
            self._cuts.append((np.array(axes), np.array(levels)))
            self.members = halves

    def of(self, points: Floats) -> NDArray[np.intp]:
        """The region in which each lies."""
        regions = np.zeros(len(points), np.intp)
        for axes, levels in self._cuts:
            regions = 2 * regions + (np.einsum("ij,ij->i", points, axes[regions]) > levels[regions])
        return regions
