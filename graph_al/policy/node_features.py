"""What the pretrained policy knows of a node before any answer.

Most traits say how well a node's descriptions agree. Where they do, its class is more often the one
that they suggest, and its answer misleads a classifier less.
"""

import numpy as np

from graph_al.bayes.kernel_variances import evenly_spaced
from graph_al.data.graph import Graph, Nodes
from graph_al.data.graph_cache import cached_per_graph
from graph_al.data.task import Floats
from graph_al.features.channels import SMOOTH
from graph_al.features.embedding import normalise_rows
from graph_al.features.node_sample import NodeSample, node_sample_of

NODE_FEATURES = (
    *("degree", "star", "density", "cohesion", "conformity"),
    *("neighbour_degree", "resemblance", "community_fit", "neighbours_fit", "typicality"),
)
_LANDMARKS, _NEIGHBOURS = 256, 8  # drawn to stand for the graph, and for a node's neighbours
_PLACES_AMONG_NEIGHBOURS = np.arange(0.5, _NEIGHBOURS) / _NEIGHBOURS
_CONCENTRATION = 4
_LEADING = 16  # principal components of the own features
_HUBS = 600
_MOST_SCANNED = 100_000  # nodes whose degrees are all read
_MOST_TABULATED, _AT_ONCE = 10_000, 256  # a table of so many nodes costs about a hundred queries


class NodeFeatures:
    """Only the channels are read: of a large graph, those of a sample and of the nodes in question.

    Attributes:
        log_degrees: their mean and deviation over the graph.
        hubs: the nodes of highest degree, the highest first; of a large graph, those of its survey.
    """

    def __init__(self, survey: NodeSample) -> None:
        self._channels = offered = survey.channels
        self._smooth = slice(np.count_nonzero(offered.owners < len(SMOOTH)))
        self._own, rows = offered.columns("own"), survey.rows
        landmarks = rows[evenly_spaced(len(rows), _LANDMARKS), self._smooth]
        self._landmarks = _CONCENTRATION * landmarks.T
        self._axes = survey.spread.axes[:, :_LEADING].copy()
        self._mean = rows.mean(axis=0)
        deviations = rows - self._mean
        self._pairings = [
            (other, _pairing(deviations[:, self._own], deviations[:, other]))
            for other in map(offered.columns, ("community", "neighbours"))
        ]

        known = np.arange(len(offered)) if len(offered) <= _MOST_SCANNED else survey.nodes
        logs = np.log1p(offered.degrees(known))
        self.log_degrees = float(logs.mean()), float(logs.std())
        self.hubs = known[np.argsort(-logs, kind="stable")[:_HUBS]]
        self._table: Floats | None = None
        if len(offered) <= _MOST_TABULATED:
            parts = np.array_split(np.arange(len(offered)), -(-len(offered) // _AT_ONCE))
            self._table = np.hstack([self._measured(part) for part in parts])

    def __getitem__(self, nodes: Nodes) -> Floats:
        """(len(TRAITS), n)."""
        return self._measured(nodes) if self._table is None else self._table[:, nodes]

    def _measured(self, nodes: Nodes) -> Floats:
        offered = self._channels
        ties, rows = offered.local_rows(nodes), offered.rows(nodes)
        firsts, sizes = ties.indptr[:-1], np.diff(ties.indptr)  # a row starts with the node itself
        row_sums = np.add.reduceat(ties.data, firsts) / (sizes * ties.data[firsts])  # of Â
        spaced = np.ceil(np.outer(sizes - 1, _PLACES_AMONG_NEIGHBOURS)).astype(int)
        neighbours = ties.indices[firsts + spaced.T].ravel()
        around = offered.rows(neighbours).reshape(_NEIGHBOURS, len(nodes), -1).mean(axis=0)
        their_degrees = offered.degrees(neighbours).reshape(_NEIGHBOURS, -1).mean(axis=0)
        own, smooth = offered.wide_rows(nodes).transpose(1, 0, 2)
        places, leading, deviations = rows[:, self._smooth], smooth @ self._axes, rows - self._mean
        traits = [
            np.log(sizes),
            np.log(row_sums),
            np.log(np.exp(places @ self._landmarks).mean(axis=1)),
            _products(places, around[:, self._smooth]) * np.where(sizes > 1, 1, 0.5),
            _products(own, smooth),
            np.log1p(their_degrees),
            _products(rows[:, self._own], normalise_rows(around[:, self._own])) * (sizes > 1),
            *(
                _products(deviations[:, self._own] @ pairing, deviations[:, other])
                for other, pairing in self._pairings
            ),
            _products(leading, leading),
        ]
        return np.array(traits, np.float32)


@cached_per_graph
def node_features_of(graph: Graph, detail: int) -> NodeFeatures:
    return NodeFeatures(node_sample_of(graph, detail))


def _pairing(left: Floats, right: Floats) -> Floats:
    """How the columns of two channels go together across the graph, at unit size."""
    covariance = left.T @ right
    return covariance / (np.linalg.norm(covariance) + np.float32(1e-6))


def _products(left: Floats, right: Floats) -> Floats:
    return np.einsum("ij,ij->i", left, right)
