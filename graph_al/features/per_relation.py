"""Channels for what the merged graph hides: single blocks and relations, directions and values."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from graph_al.data.blocks import Block
from graph_al.data.chunked import Rows, mapped, whole
from graph_al.data.graph import Graph
from graph_al.data.relations import Relation
from graph_al.data.task import Floats
from graph_al.features.diffusion import diffuse, diffused_noise, held
from graph_al.features.embedding import normalise_rows, summary
from graph_al.features.pca import principal_components
from graph_al.features.reduction import placed, reduced_block

_MOST = 6  # blocks, and relations, with channels of their own: the largest ones
_WIDTH, _BLOCK_WIDTH, _PROBES = 12, 24, 48

Named = Iterator[tuple[str, Rows]]


def per_relation_features(graph: Graph, features: Rows, detail: int) -> Named:
    """One at a time. A graph of one block and one plain undirected relation has none."""
    width = _WIDTH * detail
    for block in _blocks(graph):
        yield from _of_block(graph, block, detail)
    relations = _relations(graph)
    if len(relations) > 1 or any(map(_has_values, relations)):
        leading = principal_components(features, 2 * width)
        for relation in relations:
            for strand in _strands(graph, relation):
                yield from _of_strand(strand, leading, width)
    directed = list(map(_has_direction, relations))
    if any(directed):
        senders = whole(principal_components(features, width))
    for relation, has_direction in zip(relations, directed, strict=True):
        if not (has_direction or _has_values(relation) or len(relations) > 1):
            continue
        for name, way in _ways(relation, has_direction):
            if has_direction:
                yield f"neighbours/{name}", summary(_sums(way, senders), width)
            yield f"edges/{name}", _tallies(way, len(graph))


def community(graph: Graph, probes: int, width: int) -> Rows:
    """Rows of unit length that are alike within a community."""
    return summary(mapped(normalise_rows, diffused_noise(graph, probes)), width)


def _blocks(graph: Graph) -> list[Block]:
    blocks = sorted(graph.blocks, key=lambda own: -own.values.shape[0])
    return blocks[:_MOST] if len(blocks) > 1 else []


def _relations(graph: Graph) -> list[Relation]:
    return sorted(graph.relations, key=len, reverse=True)[:_MOST]


def _of_block(graph: Graph, block: Block, detail: int) -> Named:
    width = _BLOCK_WIDTH * detail
    leading = principal_components(reduced_block(block, 2 * width), width)
    rows = held(placed(leading, block, len(graph)))
    yield f"own/{block.name}", summary(rows, width)
    if graph.adjacency.nnz:
        yield f"smooth/{block.name}", _smoothed(graph, rows, width)


def _smoothed(graph: Graph, rows: Rows, width: int) -> Rows:
    smooth = held(rows)
    diffuse(graph, smooth.words, restart=0.1, steps=6)
    return summary(smooth, width)


def _strands(graph: Graph, relation: Relation) -> Iterator[tuple[str, Graph]]:
    """Parts of the edges along which alone neighbours may be alike."""
    parts = [relation] if len(graph.relations) > 1 else []
    if _has_values(relation):
        values = relation.weights
        known = values[~np.isnan(values)]
        middle = 0 if known.min() < 0 < known.max() else np.median(known)
        is_high = values > middle if middle < known.max() else values == middle
        parts += [
            Relation(f"{relation.name}/{name}", relation.ends[kept])
            for name, kept in (("high", is_high), ("low", ~is_high & ~np.isnan(values)))
        ]
    return ((own.name, Graph([own], len(graph))) for own in parts)


def _of_strand(strand: tuple[str, Graph], features: Rows, width: int) -> Named:
    name, graph = strand
    yield f"smooth/{name}", _smoothed(graph, features, width)
    yield f"community/{name}", community(graph, _PROBES, width)


def _ways(relation: Relation, has_direction: bool) -> Iterator[tuple[str, Relation]]:
    """The relation as each end meets it, with that end first."""
    back = replace(relation, ends=relation.ends[:, ::-1])
    if has_direction:
        yield f"{relation.name}/out", relation
        yield f"{relation.name}/in", back
    else:
        values = None if relation.weights is None else np.tile(relation.weights, 2)
        yield relation.name, Relation("", np.vstack([relation.ends, back.ends]), weights=values)


def _sums(way: Relation, features: Floats) -> Floats:
    ones, shape = np.ones(len(way), np.float32), (len(features), len(features))
    return sp.coo_array((ones, tuple(way.ends.T)), shape) @ features


def _tallies(way: Relation, size: int) -> Rows:
    """Each node's number of edges, and the mean, the sum and the extremes of their values."""
    columns = [np.bincount(way.ends[:, 0], minlength=size).astype(np.float64)]
    if _has_values(way):
        known = ~np.isnan(way.weights)
        nodes, values = way.ends[known, 0], way.weights[known].astype(np.float64)
        values /= np.abs(values).max()
        counts, sums = (np.bincount(nodes, own, size) for own in (None, values))
        lowest, highest = np.full((2, size), np.nan)
        np.fmin.at(lowest, nodes, values)
        np.fmax.at(highest, nodes, values)
        means = np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)
        columns += [means, np.arcsinh(sums / np.abs(values).mean()), lowest, highest]
    rows = reduced_block(Block("", "measurements", np.column_stack(columns)))
    return principal_components(rows, _WIDTH)


def _has_values(relation: Relation) -> bool:
    values = relation.weights
    return values is not None and bool(np.fmin.reduce(values) < np.fmax.reduce(values))


def _has_direction(relation: Relation) -> bool:
    """A file that lists each edge both ways has none, unless the two differ in value."""
    if not relation.directed:
        return False
    size = int(relation.ends.max()) + 1
    values = [None, np.nan_to_num(relation.weights)] if _has_values(relation) else [None]
    starts, ends = relation.ends.T
    return any(
        not np.allclose(np.bincount(starts, own, size), np.bincount(ends, own, size))
        for own in values
    )
