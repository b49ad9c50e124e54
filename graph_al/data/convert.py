"""Other libraries' graphs as the arguments of `Graph`. None of those libraries is imported."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.data.blocks import Block
from graph_al.data.relations import DEFAULT_NAME, Relation
from graph_al.utils.errors import UserError, unknown

Arguments = dict[str, Any]

_FEATURE_KEYS = ("feat", "x")
_WEIGHT_KEYS = ("weight", "edge_weight", "w")


class _Kind(NamedTuple):
    size: int
    features: Any


class _Edges(NamedTuple):
    ends: NDArray[np.int64]  # (E, 2), each end numbered within its own kind
    weights: Any


def from_dgl(
    graph: Any, features: Any, node_ids: Iterable[Hashable] | None, target: str | None
) -> Arguments:
    _require(graph, "canonical_etypes", "a DGLGraph")
    data = {kind: graph.nodes[kind].data for kind in graph.ntypes}
    if isinstance(features, Mapping):
        chosen = dict(features)
    elif isinstance(features, str):
        chosen = {kind: features for kind in data if features in data[kind]}
        chosen = chosen or dict.fromkeys(data, features)
    elif features is None:
        chosen = {kind: _first_key(data[kind], _FEATURE_KEYS) for kind in data}
    elif len(data) > 1:
        raise UserError("The graph has several types. Give features as a mapping from types.")
    else:
        chosen = dict.fromkeys(data, features)
    for kind, key in chosen.items():
        if kind not in data:
            raise unknown("type of node", kind, data)
        if isinstance(key, str):
            if key not in data[kind]:
                raise UserError(f"ndata has no {key!r}; it has {sorted(data[kind])}.")
            chosen[kind] = data[kind][key].float()

    kinds = {kind: _Kind(graph.num_nodes(kind), _from_tensor(chosen.get(kind))) for kind in data}
    relations = {}
    for triple in graph.canonical_etypes:
        ends = np.column_stack([_from_tensor(end) for end in graph.edges(etype=triple)])
        values = graph.edges[triple].data
        key = _first_key(values, _WEIGHT_KEYS)
        relations[triple] = _Edges(ends, _weights(values[key], len(ends)) if key else None)
    return _joined(kinds, relations, node_ids, target)


def from_pyg(data: Any, node_ids: Iterable[Hashable] | None, target: str | None) -> Arguments:
    def kind_of(store: Any) -> _Kind:
        features = getattr(store, "x", None)
        if store.num_nodes is None:
            raise UserError("The data does not say how many nodes there are. Set num_nodes.")
        return _Kind(store.num_nodes, None if features is None else _from_tensor(features.float()))

    def edges_of(store: Any) -> _Edges:
        if getattr(store, "edge_index", None) is None:
            raise UserError("The data has no edge_index.")
        ends = _from_tensor(store.edge_index).T
        return _Edges(ends, _weights(getattr(store, "edge_weight", None), len(ends)))

    if hasattr(data, "edge_types"):
        relations = {triple: edges_of(data[triple]) for triple in data.edge_types}
        kinds = {kind: kind_of(data[kind]) for kind in data.node_types}
    else:
        relations, kinds = {("", DEFAULT_NAME, ""): edges_of(data)}, {"": kind_of(data)}
    return _joined(kinds, relations, node_ids, target)


def from_scipy(adjacency: Any) -> Arguments:
    try:
        matrix = sp.coo_array(adjacency)
    except (TypeError, ValueError):
        raise UserError(f"Expected a matrix, not a {type(adjacency).__name__}.") from None
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise UserError(f"An adjacency matrix is square; this one's shape is {matrix.shape}.")
    return {"edges": [matrix_relation(DEFAULT_NAME, matrix)], "num_nodes": matrix.shape[0]}


def matrix_relation(name: str, matrix: Any) -> Relation:
    """An edge for each non-zero of a square matrix, or one for each pair if it is symmetric."""
    matrix = sp.csr_array(matrix)
    directed = bool((matrix != matrix.T).nnz)
    entries = sp.coo_array(matrix if directed else sp.triu(matrix))
    filled = entries.data != 0
    ends = np.column_stack(entries.coords)[filled]
    return Relation(name, ends, directed, _weights(entries.data[filled], len(ends)))


def from_networkx(graph: Any, features: Any) -> Arguments:
    _require(graph, "is_directed", "a networkx graph")
    ids = list(graph)
    if features is None and ids:
        features = _first_key(graph.nodes[ids[0]], _FEATURE_KEYS)
    names = [features] if isinstance(features, str) else features
    if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
        features = _attribute_rows(graph, names)
    position = {node: place for place, node in enumerate(ids)}
    edges = list(graph.edges(data="weight", default=1))
    ends = [(position[start], position[end]) for start, end, _ in edges]
    weights = _weights(
        [weight if np.isscalar(weight) else np.nan for *_, weight in edges], len(ends)
    )
    relation = Relation(DEFAULT_NAME, ends, graph.is_directed(), weights)
    return {"edges": [relation], "num_nodes": len(ids), "features": features, "node_ids": ids}


def _joined(
    kinds: dict[str, _Kind],
    relations: dict[tuple[str, str, str], _Edges],
    node_ids: Iterable[Hashable] | None,
    target: str | None,
) -> Arguments:
    """Number the nodes of all kinds in one row, with the target's first."""
    if target is not None and target not in kinds:
        raise unknown("type of node", target, kinds)
    order = sorted(kinds, key=lambda kind: kind != target)
    sizes = np.array([kinds[kind].size for kind in order])
    starts = dict(zip(order, (sizes.cumsum() - sizes).tolist(), strict=True))
    types, edges = [name for _, name, _ in relations], []
    for (start, name, end), own in relations.items():
        name = name if types.count(name) == 1 else f"{start} {name} {end}"
        ends = own.ends + np.array([starts[start], starts[end]])
        edges.append(Relation(DEFAULT_NAME if name == "_E" else name, ends, weights=own.weights))
    arguments = {"edges": edges, "num_nodes": sizes.sum()}
    if len(kinds) == 1:
        return arguments | {"features": kinds[order[0]].features, "node_ids": node_ids}
    if node_ids is not None:
        raise UserError("With several types the ids are the nodes' numbers. Leave out node_ids.")
    members = {kind: starts[kind] + np.arange(kinds[kind].size) for kind in order}
    ids = [n if kind == target else (kind, n) for kind in order for n in range(kinds[kind].size)]
    described = [kind for kind in order if kinds[kind].features is not None]
    blocks = [Block(kind, "matrix", kinds[kind].features, members[kind]) for kind in described]
    return arguments | {"features": blocks, "node_ids": ids, "kinds": members, "targets": target}


def _weights(values: Any, count: int) -> NDArray[Any] | None:
    """One finite number for each edge, unless that is not what they are, or all are 1."""
    weights = np.asarray(_from_tensor(values)).ravel()
    if weights.dtype.kind not in "iuf" or len(weights) != count or (weights == 1).all():
        return None
    return np.where(np.abs(weights) <= np.finfo(np.float32).max, weights, np.nan)


def _require(graph: Any, attribute: str, what: str) -> None:
    if not hasattr(graph, attribute):
        raise UserError(f"Expected {what}, not a {type(graph).__name__}.")


def _first_key(data: Any, keys: Sequence[str]) -> str | None:
    return next((key for key in keys if key in data), None)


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
    if not hasattr(tensor, "detach"):
        return tensor
    tensor = tensor.detach().cpu()
    if not tensor.is_sparse and not tensor.is_sparse_csr:
        return tensor.numpy().copy()
    entries = tensor.to_sparse_coo().coalesce()
    return sp.csr_array((entries.values().numpy(), tuple(entries.indices().numpy())), tensor.shape)
