"""Describe each node without any label, for the pretrained policy.

Most statistics say how well a node's channels agree. Where they do, its class is more often the one
that they suggest, and its label misleads a classifier less.
"""

import numpy as np

from graph_al.bayes.kernel_variances import evenly_spaced
from graph_al.data.graph import Graph, Nodes
from graph_al.data.graph_cache import cached_per_graph
from graph_al.data.task import Floats
from graph_al.features.channels import DIFFUSED_CHANNELS
from graph_al.features.embedding import normalise_rows
from graph_al.features.node_sample import NodeSample, node_sample_of

NODE_STATISTICS = (
    "degree",  # this and the next two are logarithms
    "star",  # its row sum of Â, which is large for a hub among leaves
    "density",  # a kernel density estimate on the diffused features
    "cohesion",  # the similarity of its diffused features to its neighbours'
    "conformity",  # the similarity of its raw features to its diffused ones
    "neighbour_degree",
    "resemblance",  # the similarity of its raw features to its neighbours'
    "community_fit",  # how well its raw features suit its community channel
    "neighbours_fit",  # likewise for the channel of its neighbours' features
    "typicality",  # the share of its diffused features along the raw ones' leading axes
)
_LANDMARKS, _NEIGHBOURS = 256, 8  # sampled to stand for the graph, and for a node's neighbours
_NEIGHBOUR_QUANTILES = np.arange(0.5, _NEIGHBOURS) / _NEIGHBOURS
_CONCENTRATION = 4  # of the density's kernel
_LEADING_COMPONENTS = 16
_HUBS = 600
_MAX_SCANNED = 100_000  # nodes whose degrees are all read
_MAX_PRECOMPUTED, _CHUNK_SIZE = 10_000, 256  # so many nodes cost about a hundred queries


class NodeStatistics:
    """Computes the `NODE_STATISTICS` from the channels, reading only the rows that it needs.

    Attributes:
        log_degree_moments: the mean and the standard deviation of the graph's log degrees.
        hubs: the nodes of highest degree, the highest first; of a large graph, among a sample.
    """

    def __init__(self, sample: NodeSample) -> None:
        self._channels = channels = sample.channels
        self._diffused = slice(np.count_nonzero(channels.column_channels < len(DIFFUSED_CHANNELS)))
        self._raw, rows = channels.columns("own"), sample.rows
        landmarks = rows[evenly_spaced(len(rows), _LANDMARKS), self._diffused]
        self._landmarks = _CONCENTRATION * landmarks.T
        self._axes = sample.pca.axes[:, :_LEADING_COMPONENTS].copy()
        self._mean = rows.mean(axis=0)
        centred = rows - self._mean
        self._covariances = [
            (columns, _cross_covariance(centred[:, self._raw], centred[:, columns]))
            for columns in map(channels.columns, ("community", "neighbours"))
        ]

        scanned = np.arange(len(channels)) if len(channels) <= _MAX_SCANNED else sample.nodes
        log_degrees = np.log1p(channels.degrees(scanned))
        self.log_degree_moments = float(log_degrees.mean()), float(log_degrees.std())
        self.hubs = scanned[np.argsort(-log_degrees, kind="stable")[:_HUBS]]
        self._table: Floats | None = None
        if len(channels) <= _MAX_PRECOMPUTED:
            chunks = np.array_split(np.arange(len(channels)), -(-len(channels) // _CHUNK_SIZE))
            self._table = np.hstack([self._compute(chunk) for chunk in chunks])

    def __getitem__(self, nodes: Nodes) -> Floats:
        """Return a row for each statistic, and a column for each node."""
        return self._compute(nodes) if self._table is None else self._table[:, nodes]

    def _compute(self, nodes: Nodes) -> Floats:
        channels = self._channels
        local, rows = channels.adjacency_rows(nodes), channels.rows(nodes)
        starts, sizes = local.indptr[:-1], np.diff(local.indptr)  # a row starts with its self-loop
        row_sums = np.add.reduceat(local.data, starts) / (sizes * local.data[starts])
        offsets = np.ceil(np.outer(sizes - 1, _NEIGHBOUR_QUANTILES)).astype(int)
        neighbours = local.indices[starts + offsets.T].ravel()
        around = channels.rows(neighbours).reshape(_NEIGHBOURS, len(nodes), -1).mean(axis=0)
        neighbour_degrees = channels.degrees(neighbours).reshape(_NEIGHBOURS, -1).mean(axis=0)
        raw, diffused = channels.feature_rows(nodes).transpose(1, 0, 2)
        points, leading, centred = rows[:, self._diffused], diffused @ self._axes, rows - self._mean
        features = [
            np.log(sizes),
            np.log(row_sums),
            np.log(np.exp(points @ self._landmarks).mean(axis=1)),
            _row_dots(points, around[:, self._diffused]) * np.where(sizes > 1, 1, 0.5),
            _row_dots(raw, diffused),
            np.log1p(neighbour_degrees),
            _row_dots(rows[:, self._raw], normalise_rows(around[:, self._raw])) * (sizes > 1),
            *(
                _row_dots(centred[:, self._raw] @ covariance, centred[:, columns])
                for columns, covariance in self._covariances
            ),
            _row_dots(leading, leading),
        ]
        return np.array(features, np.float32)


@cached_per_graph
def node_statistics_of(graph: Graph, width_factor: int) -> NodeStatistics:
    """Return the graph's label-free node statistics, which are not its input features X.

    `width_factor` multiplies the widths of the channels that they are computed from.
    """
    return NodeStatistics(node_sample_of(graph, width_factor))


def _cross_covariance(left: Floats, right: Floats) -> Floats:
    """Return the covariance of two centred channels' columns, at unit Frobenius norm."""
    covariance = left.T @ right
    return covariance / (np.linalg.norm(covariance) + np.float32(1e-6))


def _row_dots(left: Floats, right: Floats) -> Floats:
    return np.einsum("ij,ij->i", left, right)
