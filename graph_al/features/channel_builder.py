"""Building the channels. Each goes into a table, block by block, as soon as it is made."""

import numpy as np
import scipy.sparse as sp

from graph_al.data.chunked import (
    BFloat16Matrix,
    Rows,
    Table,
    blocks_of,
    filled,
    in_parallel,
    mapped,
    release_mmap,
    side_by_side,
    widened,
)
from graph_al.data.graph import Graph
from graph_al.data.structural import DEGREE_BINS, degree_bins
from graph_al.data.task import Floats
from graph_al.features.channels import COMMON, SMOOTH, WIDTHS, Allocate, Channels
from graph_al.features.diffusion import diffuse, held, links_of, sums_around
from graph_al.features.embedding import normalise_rows, summary
from graph_al.features.pca import principal_components
from graph_al.features.per_relation import community, per_relation_features
from graph_al.features.reduction import WIDTH, reduced_rows
from graph_al.utils.parallel import progress

_PROBES = 128
_TOPICS = 128  # of counts; twice as many would cost twice the time, for a tenth of a point
_BANDS = 8, 24  # where the smooth channel is cut, as few classes may need only its coarsest part
_FULL_AGREEMENT = 0.3
_BYTES_PER_NODE, _BYTES_PER_EDGE = 200, 32
_PATIENCE = 3  # seconds before progress is shown


def describe(graph: Graph, detail: int, allocate: Allocate) -> Channels:
    """The channels of a graph, in tables that `allocate` provides."""
    work = _Description(graph, detail, allocate)
    stages = [
        *(work.own, work.neighbours, work.aspects, work.smooth),  # these need the features
        *(work.local, work.community, work.role, work.joining),
    ]
    shown = "{desc}: step {n} of {total} done [{elapsed}]"
    for stage in progress(stages, "channels", delay=_PATIENCE, miniters=1, bar_format=shown):
        stage()
    return work.channels


def memory_needed(graph: Graph) -> int:
    """In bytes: the widest matrix, two panels, a few numbers for each node, and the edges."""
    width = min(max(sum(block.width for block in graph.blocks), _PROBES), WIDTH)
    edges = sum(map(len, graph.relations))
    return (2 * width + _BYTES_PER_NODE) * len(graph) + _BYTES_PER_EDGE * edges


class _Description:
    """The stages of building. Only one wide matrix is in memory at a time, in half precision."""

    _features: BFloat16Matrix
    channels: Channels

    def __init__(self, graph: Graph, detail: int, allocate: Allocate) -> None:
        self._graph, self._detail, self._allocate = graph, detail, allocate
        self._parts: dict[str, BFloat16Matrix] = {}
        self._tables: dict[str, Table] = {}
        self._agreement = 0.0

    def own(self) -> None:
        """The edges mean nothing, and classes differ in size."""
        self._features = held(reduced_rows(self._graph, _TOPICS * self._detail))
        self._let_go()
        self._keep("own", mapped(normalise_rows, self._features))
        self._add("own", summary(self._features, self._width("own")))
        self._add("constant", np.ones((len(self._graph), WIDTHS["constant"]), np.float32))

    def neighbours(self) -> None:
        """Neighbours tell a node's class without sharing it."""
        graph, own = self._graph, self._parts["own"]
        if not graph.adjacency.nnz:
            return
        sums = sums_around(graph, self._features, (graph.degrees + 1).astype(np.float32) ** -0.5)
        self._add("neighbours", summary(sums, self._width("neighbours")))
        leading = mapped(lambda block: block[:, :8], own, min(own.width, 8))
        self._agreement = _agreement(graph, held(leading))

    def aspects(self) -> None:
        for name, rows in per_relation_features(self._graph, self._features, self._detail):
            # A block may be called as a relation is.
            self._add(f"{name} {len(self._parts)}" if name in self._parts else name, rows)
            del rows  # before the next one is made
        self._let_go()

    def smooth(self) -> None:
        """Neighbours share classes. The features are diffused in place, and so end here."""
        smooth = vars(self).pop("_features")
        diffuse(self._graph, smooth.words, restart=0.1, steps=10)
        self._keep("smooth", mapped(normalise_rows, smooth))
        self._add("smooth", summary(smooth, self._width("smooth")))

    def local(self) -> None:
        """Each node's row of Â."""
        graph, links = self._graph, links_of(self._graph)
        size, starts = len(graph), links.starts + np.arange(len(graph) + 1)
        scales = (graph.degrees + 1).astype(np.float32) ** -0.5
        spans = self._allocate("spans", (size, 2), np.int64)
        entries = self._allocate("entries", (int(starts[-1]), 2), np.int32)

        def fill(rows: slice) -> None:
            plain, own = (each[rows.start : rows.stop + 1] for each in (links.starts, starts))
            others = links.neighbours[plain[0] : plain[-1]]
            nodes = np.insert(others, plain[:-1] - plain[0], np.arange(rows.start, rows.stop))
            ties = scales[nodes]
            lengths = np.sqrt(np.add.reduceat(np.square(ties), own[:-1] - own[0]))
            ties /= np.repeat(lengths, np.diff(own))
            spans[rows] = np.column_stack([own[:-1], own[1:]])
            entries[own[0] : own[-1]] = np.column_stack([nodes, ties.view(np.int32)])

        list(in_parallel(fill, blocks_of(size)))
        self._tables |= {"spans": spans, "entries": entries}

    def community(self) -> None:
        """The features mean nothing."""
        if self._graph.adjacency.nnz:
            self._add("community", community(self._graph, _PROBES, self._width("community")))

    def role(self) -> None:
        """Classes are roles, such as hub or leaf."""
        graph = self._graph
        if not graph.adjacency.nnz:
            return
        rings = [
            held(mapped(lambda own: degree_bins(own[:, 0]), graph.degrees[:, None], DEGREE_BINS))
        ]
        for _ in range(2):
            rings.append(held(_means_around(graph, rings[-1])))
        leading = principal_components(side_by_side(rings), WIDTHS["role"])
        self._add("role", mapped(normalise_rows, leading))

    def joining(self) -> None:
        """A node's channels lie together, so that one read finds them."""
        names = [*(name for name in WIDTHS if name in self._parts)]
        names += [name for name in self._parts if name not in COMMON]
        parts, size = [self._parts.pop(name) for name in names], len(self._graph)
        joined = side_by_side([part.words for part in parts])
        vectors = self._allocate("vectors", (size, joined.shape[1]), np.uint16)

        def fill(rows: slice) -> Floats:
            vectors[rows] = words = joined[rows]
            block = widened(words)
            return np.einsum("ij,ij->j", block, block)

        squares = sum(in_parallel(fill, blocks_of(size)), np.zeros(joined.shape[1]))
        ends = [min(own * self._detail, parts[0].width) for own in (0, *_BANDS, WIDTHS["smooth"])]
        widths = [*np.diff(ends), *(part.width for part in parts[1:])]
        names = [*SMOOTH, *names[1:]]
        self.channels = Channels(
            names,
            np.repeat(np.arange(len(names)), widths),
            squares / size,
            float(np.clip(self._agreement / _FULL_AGREEMENT, 0, 1)),
            vectors,
            **self._tables,
        )

    def _width(self, name: str) -> int:
        return WIDTHS[name] * self._detail

    def _add(self, name: str, rows: Rows) -> None:
        self._parts[name] = self._written(None, rows)

    def _keep(self, name: str, rows: Rows) -> None:
        self._tables[name] = self._written(name, rows).words

    def _written(self, name: str | None, rows: Rows) -> BFloat16Matrix:
        count, width = rows.shape
        return filled(BFloat16Matrix(self._allocate(name, (count, width), np.uint16), width), rows)

    def _let_go(self) -> None:
        for block in self._graph.blocks:
            release_mmap(block.values.data if sp.issparse(block.values) else block.values)
        for relation in self._graph.relations:
            release_mmap(relation.ends)


def _means_around(graph: Graph, values: BFloat16Matrix) -> Rows:
    return sums_around(graph, values, np.maximum(graph.degrees, 1).astype(np.float32) ** -1)


def _agreement(graph: Graph, features: BFloat16Matrix) -> float:
    """The correlation between a node's features and those of a random neighbour."""
    around = _means_around(graph, features)

    def products(rows: slice) -> Floats:
        own = features[rows] * (graph.degrees[rows, None] > 0)
        return np.array([np.vdot(own, around[rows]), np.vdot(own, own)])

    shared, own = sum(in_parallel(products, blocks_of(len(graph))), np.zeros(2))
    return float(shared / (own + 1e-30))
