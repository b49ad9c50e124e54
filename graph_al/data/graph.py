"""A graph as strategies and classifiers see it: edges, features and node ids, but no labels."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray

from graph_al.data.cache import digest
from graph_al.data.structure import ring_histograms
from graph_al.errors import UserError

Derived = TypeVar("Derived")
Nodes = NDArray[np.int64]  # positions 0..N-1 in a graph, never the user's ids


class Graph:
    """An undirected, unweighted graph. Directions, repeated edges and self-loops are dropped.

    Args:
        edges: (E, 2) positions of the edges' ends.
        num_nodes: N.
        features: (N, F), dense or sparse. Without any, the nodes get structural ones.
        node_ids: the N distinct names by which the user knows the nodes; 0..N-1 by default.
    """

    def __init__(
        self,
        edges: ArrayLike,
        num_nodes: int,
        features: Any = None,
        node_ids: Iterable[Hashable] | None = None,
    ) -> None:
        if num_nodes < 1:
            raise UserError("The graph has no nodes.")
        self.num_nodes = int(num_nodes)
        self.node_ids = _checked_ids(node_ids, self.num_nodes)
        self.adjacency = _simple_adjacency(np.asarray(edges), self.num_nodes)
        if features is None:
            features = ring_histograms(self.adjacency)
        self.features = _checked_features(features, self.node_ids)
        self._derived: dict[Hashable, Any] = {}

    @classmethod
    def from_dgl(
        cls, graph: Any, features: Any = None, node_ids: Iterable[Hashable] | None = None
    ) -> "Graph":
        """Copy a homogeneous DGL graph. No other node data, such as labels, comes along.

        `features` is a matrix or a key of `graph.ndata`; by default `feat` or `x`, if present.
        """
        if not graph.is_homogeneous:
            raise UserError("The graph has several types; convert it with dgl.to_homogeneous.")
        if features is None:
            features = next((key for key in ("feat", "x") if key in graph.ndata), None)
        if isinstance(features, str):
            if features not in graph.ndata:
                raise UserError(f"ndata has no {features!r}; it has {sorted(graph.ndata)}.")
            features = graph.ndata[features].detach().cpu().float().numpy()
        edges = np.column_stack([ends.cpu().numpy() for ends in graph.edges()])
        return cls(edges, graph.num_nodes(), features, node_ids)

    @classmethod
    def from_scipy(
        cls, adjacency: Any, features: Any = None, node_ids: Iterable[Hashable] | None = None
    ) -> "Graph":
        """From a square matrix, sparse or dense, in which every non-zero is an edge."""
        matrix = sp.coo_array(adjacency)
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise UserError(f"An adjacency matrix is square; this one's shape is {matrix.shape}.")
        return cls(np.column_stack(matrix.nonzero()), matrix.shape[0], features, node_ids)

    @classmethod
    def from_networkx(cls, graph: Any, features: Any = None) -> "Graph":
        """From any networkx graph, whose nodes become the ids.

        `features` is a matrix in the order of `graph.nodes`, or the name or a list of the names
        of attributes that hold numbers or vectors; by default `feat` or `x`, if present.
        """
        ids = list(graph)
        if features is None and ids:
            features = next((key for key in ("feat", "x") if key in graph.nodes[ids[0]]), None)
        names = [features] if isinstance(features, str) else features
        if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
            features = _attribute_rows(graph, names)
        position = {node: place for place, node in enumerate(ids)}
        edges = [(position[start], position[end]) for start, end in graph.edges()]
        return cls(edges, len(ids), features, ids)

    @classmethod
    def from_pandas(
        cls, edges: Any, nodes: Any = None, source: Hashable = None, target: Hashable = None
    ) -> "Graph":
        """From a frame of edges, whose ends are by default its first two columns.

        `nodes` has the ids in a column `id` or `node`, else in its index. All its other columns
        are features, so leave the labels out. Without it, the nodes are those of the edges.
        """
        import pandas as pd

        usual = ["source", "target"] if {"source", "target"} <= set(edges) else list(edges)[:2]
        columns = usual if source is None and target is None else [source, target]
        if len(columns) < 2 or not set(columns) <= set(edges):
            raise UserError(f"Name the source and the target among the columns {list(edges)}.")
        ends = edges[columns].to_numpy(object).ravel()
        if pd.isna(ends).any():
            raise UserError("An edge lacks an end. Drop such rows with dropna.")
        if nodes is None:
            positions, ids = pd.factorize(ends)
            return cls(positions.reshape(-1, 2), len(ids), None, ids)
        if id_column := next((name for name in ("id", "node") if name in nodes), None):
            nodes = nodes.set_index(id_column)
        if text := list(nodes.select_dtypes(exclude=["number", "bool"])):
            raise UserError(f"The columns {text} are not numbers. Drop them, or use get_dummies.")
        ids = _checked_ids(nodes.index, len(nodes))
        if ((positions := nodes.index.get_indexer(ends)) < 0).any():
            raise UserError(f"An edge ends at {ends[positions.argmin()]!r}, which is not in nodes.")
        features = nodes.to_numpy(np.float64, na_value=np.nan) if nodes.shape[1] else None
        return cls(positions.reshape(-1, 2), len(ids), features, ids)

    @classmethod
    def from_pyg(cls, data: Any, node_ids: Iterable[Hashable] | None = None) -> "Graph":
        """From `edge_index`, `x` and `num_nodes` of a PyTorch Geometric `Data`, but not its `y`."""
        if getattr(data, "edge_index", None) is None:
            raise UserError(
                "The data has no edge_index. Convert several types with to_homogeneous."
            )
        features = getattr(data, "x", None)
        edges = _from_tensor(data.edge_index).T
        features = None if features is None else _from_tensor(features.float())
        return cls(edges, data.num_nodes, features, node_ids)

    @cached_property
    def dgl(self) -> Any:
        """The `DGLGraph`, with each edge in both directions. Features stay sparse, beside it."""
        from graph_al.backend import dgl

        sources, targets = self.adjacency.nonzero()
        return dgl.graph((sources.astype(np.int64), targets.astype(np.int64)), num_nodes=len(self))

    @cached_property
    def degrees(self) -> NDArray[np.int64]:
        return np.diff(self.adjacency.indptr).astype(np.int64)

    @cached_property
    def propagation(self) -> sp.csr_array:
        """Â: the symmetrically normalised adjacency with self-loops."""
        scale = sp.diags_array((self.degrees + 1.0) ** -0.5)
        looped = self.adjacency + sp.eye_array(len(self))
        return sp.csr_array(scale @ looped @ scale, dtype=np.float32).sorted_indices()

    @cached_property
    def structure_key(self) -> str:
        """Identifies the edges."""
        return digest(self.adjacency)

    @cached_property
    def content_key(self) -> str:
        """Identifies the edges and the features."""
        return digest(self.adjacency, self.features)

    @cached_property
    def signature(self) -> str:
        """Equal for two copies of a graph even when their nodes are in different orders."""
        return digest(np.sort(self.degrees), np.sort(self.adjacency.astype(int) @ self.degrees))

    def derived(self, compute: Callable[..., Derived], *arguments: Hashable) -> Derived:
        """`compute(graph, *arguments)`, worked out once and shared by all runs on this graph."""
        key = (compute, arguments)
        if key not in self._derived:
            self._derived[key] = compute(self, *arguments)
        return self._derived[key]

    def positions(self, node_ids: Iterable[Hashable]) -> Nodes:
        """Where the nodes with these ids stand."""
        try:
            return np.fromiter(map(self._position_of.__getitem__, plain(node_ids)), np.int64)
        except KeyError as error:
            raise UserError(
                f"The graph has no node {error.args[0]!r}; its ids look like {self.node_ids[0]!r}."
            ) from None

    def ids(self, nodes: Nodes) -> list[Any]:
        """The ids of the nodes at these positions."""
        if isinstance(self.node_ids, range):
            return nodes.tolist()
        return [self.node_ids[node] for node in nodes.tolist()]

    def subgraph(self, nodes: Nodes) -> "Graph":
        edges = np.column_stack(self.adjacency[nodes][:, nodes].nonzero())
        return Graph(edges, len(nodes), self.features[nodes], self.ids(nodes))

    @cached_property
    def _position_of(self) -> dict[Hashable, int]:
        return {node: position for position, node in enumerate(self.node_ids)}

    def __len__(self) -> int:
        return self.num_nodes

    def __getstate__(self) -> dict[str, Any]:
        essential = ("num_nodes", "node_ids", "adjacency", "features")
        return {name: getattr(self, name) for name in essential} | {"_derived": {}}


def plain(values: Iterable[Any]) -> list[Any]:
    """A list of Python values: the elements of a tensor hash by identity, not by value."""
    return values.tolist() if hasattr(values, "tolist") else list(values)


def _attribute_rows(graph: Any, names: Sequence[str]) -> NDArray[np.float64]:
    rows: list[NDArray[np.float64]] = []
    for node, attributes in graph.nodes(data=True):
        try:
            rows.append(np.hstack([np.asarray(attributes[name], np.float64) for name in names]))
        except (KeyError, TypeError, ValueError):
            raise UserError(f"Node {node!r} needs numbers in the attributes {names}.") from None
        if rows[-1].shape != rows[0].shape:
            raise UserError(f"Node {node!r} has {rows[-1].size} features, not {rows[0].size}.")
    return np.array(rows)


def _from_tensor(tensor: Any) -> Any:
    tensor = tensor.detach().cpu()
    if not tensor.is_sparse and not tensor.is_sparse_csr:
        return tensor.numpy()
    entries = tensor.to_sparse_coo().coalesce()
    return sp.csr_array((entries.values().numpy(), tuple(entries.indices().numpy())), tensor.shape)


def _checked_ids(node_ids: Iterable[Hashable] | None, num_nodes: int) -> Sequence[Any]:
    if node_ids is None:
        return range(num_nodes)
    ids = plain(node_ids)
    if len(ids) != num_nodes or len(set(ids)) != num_nodes:
        raise UserError(
            f"{num_nodes} nodes need as many distinct ids; got {len(ids)}, "
            f"of which {len(set(ids))} are distinct."
        )
    return ids


def _simple_adjacency(edges: NDArray[Any], num_nodes: int) -> sp.csr_array:
    if edges.size == 0:
        edges = np.empty((0, 2), dtype=np.int32)
    if edges.ndim != 2 or edges.shape[1] != 2 or edges.dtype.kind not in "iu":
        raise UserError(f"Edges must be integers of shape (E, 2), not {edges.dtype} {edges.shape}.")
    if edges.size and (edges.min() < 0 or edges.max() >= num_nodes):
        stray = edges.min() if edges.min() < 0 else edges.max()
        raise UserError(f"An edge ends at node {stray}, but the nodes are 0 to {num_nodes - 1}.")
    ends = edges[edges[:, 0] != edges[:, 1]].T.astype(np.int32)
    directed = sp.csr_array((np.ones(ends.shape[1], bool), tuple(ends)), (num_nodes, num_nodes))
    return (directed + directed.T).astype(np.float32).sorted_indices()


def _checked_features(features: Any, node_ids: Sequence[Any]) -> sp.csr_array:
    if not sp.issparse(features):
        features = np.asarray(features)
    if features.ndim != 2 or features.shape[0] != len(node_ids) or features.shape[1] == 0:
        raise UserError(
            f"Features need a row for each of the {len(node_ids)} nodes and at least one column; "
            f"their shape is {features.shape}."
        )
    if features.dtype.kind not in "biuf":
        raise UserError(f"Features must be real numbers, not {features.dtype}.")
    with np.errstate(over="ignore", invalid="ignore"):
        matrix = sp.csr_array(features.astype(np.float32))
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    broken = np.flatnonzero(~np.isfinite(matrix.data))
    if len(broken):
        row = np.searchsorted(matrix.indptr, broken[0], side="right") - 1
        raise UserError(
            f"Feature {matrix.indices[broken[0]]} of node {node_ids[row]!r} is "
            f"{matrix.data[broken[0]]} as a float32. Replace or drop values that are not finite."
        )
    return matrix
