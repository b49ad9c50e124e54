"""What the pretrained policy knows of a node before any answer."""

import numpy as np

from graph_al.bayes.channels import SMOOTH
from graph_al.bayes.survey import Survey
from graph_al.bayes.trust import evenly_spread
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats

TRAITS = ("degree", "star", "density", "cohesion", "conformity")
_LANDMARKS, _NEIGHBOURS = 256, 4  # from which the density and the cohesion are estimated
_CONCENTRATION = 4
_HUBS = 600
_MOST_TABULATED, _ROWS_AT_ONCE = 100_000, 2048


class Traits:
    """Each is in deviations from the graph's mean. Only the channels are read.

    Attributes:
        log_degrees: their mean and deviation over the graph.
        hubs: the nodes of highest degree, the highest first; of a large graph, those of its survey.
    """

    def __init__(self, survey: Survey) -> None:
        self._channels = offered = survey.channels
        self._width = int(np.count_nonzero(offered.owners < len(SMOOTH)))
        typical = survey.nodes[evenly_spread(len(survey.nodes), 2 * _LANDMARKS)]
        self._landmarks = _CONCENTRATION * self._places(typical[::2]).T
        measured = self._measured(typical)
        self._means, self._deviations = measured.mean(axis=0), measured.std(axis=0) + 1e-2
        self.log_degrees = float(self._means[0]), float(self._deviations[0])
        self._table: Floats | None = None
        if len(offered) <= _MOST_TABULATED:
            self._table = self[np.arange(len(offered))]
        known = survey.nodes if self._table is None else np.arange(len(offered))
        self.hubs = known[np.argsort(-self[known][:, 0], kind="stable")[:_HUBS]]

    @classmethod
    def of(cls, graph: Graph, detail: int) -> "Traits":
        return cls(graph.derived(Survey.of, detail))

    def __getitem__(self, nodes: Nodes) -> Floats:
        """(n, len(TRAITS))."""
        if self._table is not None:
            return self._table[nodes]
        parts = np.array_split(nodes, -(-len(nodes) // _ROWS_AT_ONCE))
        return (
            np.vstack([self._measured(part) for part in parts]) - self._means
        ) / self._deviations

    def _measured(self, nodes: Nodes) -> Floats:
        ties, places = self._channels.local_rows(nodes), self._places(nodes)
        firsts, sizes = ties.indptr[:-1], np.diff(ties.indptr)  # a row starts with the node itself
        row_sums = ties.sum(axis=1) / (sizes * ties.data[firsts])  # of Â: large among leaves
        spaced = np.ceil(np.outer(sizes - 1, np.arange(0.5, _NEIGHBOURS) / _NEIGHBOURS)).astype(int)
        around = self._places(ties.indices[firsts[:, None] + spaced].ravel())
        around = around.reshape(len(nodes), _NEIGHBOURS, -1)
        own, smooth = self._channels.wide_rows(nodes).transpose(1, 0, 2)
        columns = [
            np.log(sizes),
            np.log(row_sums),
            np.log(np.exp(places @ self._landmarks).mean(axis=1)),
            np.einsum("ik,ijk->i", places, around) / _NEIGHBOURS * np.where(sizes > 1, 1, 0.5),
            np.einsum("ij,ij->i", own, smooth),
        ]
        return np.column_stack(columns).astype(np.float32)

    def _places(self, nodes: Nodes) -> Floats:
        """In the diffused features."""
        return self._channels.rows(nodes)[:, : self._width]
