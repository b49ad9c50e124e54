"""Partition space into regions that hold equally many points, by a principal-axis tree."""

import numpy as np
from numpy.typing import NDArray

from graph_al.data.task import Floats
from graph_al.features.embedding import centre_columns


class Regions:
    """Halves the points along their first principal axis, until no region has over `max_size`.

    Attributes:
        members: for each region, the indices of its points.
    """

    def __init__(self, points: Floats, max_size: int) -> None:
        self.members = [np.arange(len(points))]
        self._splits: list[tuple[Floats, Floats]] = []  # the axes and medians at each depth
        while max(map(len, self.members)) > max_size:
            axes, medians, halves = [], [], []
            for members in self.members:
                deviations = centre_columns(points[members])
                axes.append(np.linalg.eigh(deviations.T @ deviations)[1][:, -1])
                projections = points[members] @ axes[-1]
                medians.append(np.median(projections))
                halves += np.array_split(members[np.argsort(projections, kind="stable")], 2)
            self._splits.append((np.array(axes), np.array(medians)))
            self.members = halves

    def locate(self, points: Floats) -> NDArray[np.intp]:
        """Return the index of the region in which each point lies."""
        regions = np.zeros(len(points), np.intp)
        for axes, medians in self._splits:
            projections = np.einsum("ij,ij->i", points, axes[regions])
            regions = 2 * regions + (projections > medians[regions])
        return regions
