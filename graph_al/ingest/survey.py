"""A first look at all files, so that none is read at length before another is refused."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from graph_al.ingest import arrays, limits
from graph_al.ingest.columns.labels import check_label_column
from graph_al.ingest.columns.node_tables import node_table_start
from graph_al.ingest.graphs.edges import OTHER_FORMATS
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import files
from graph_al.ingest.tables.reader import WORKBOOKS, count_rows
from graph_al.utils.errors import UserError, reading


class Extent(NamedTuple):
    """The least that the files hold, as far as their headers and their lengths tell."""

    nodes: int = 0
    edges: int = 0
    features: int = 0
    values: int = 0
    on_disk: int = 0  # those of the values that need not be held


def survey(options: Sources) -> Extent:
    """Refuse what is evidently past a limit. Any other fault is left to the readers."""
    limits.check_classes(len(options.classes), 0)
    matrices = [_glance(_features, own, options) for own in options.features]
    tables = [_glance(_nodes, own, options) for own in options.nodes]
    edges = [_glance(_edges, own, options) for own in options.edges]  # last, as the longest
    extent = Extent(
        max((own.nodes for own in (*edges, *tables, *matrices)), default=0),
        sum(own.edges for own in edges),
        sum(own.features for own in matrices),
        sum(own.values for own in matrices),
        sum(own.on_disk for own in matrices),
    )
    limits.EDGES.check(extent.edges, "The input")
    limits.FEATURES.check(extent.features, "The input")
    limits.check_values(extent.values, extent.on_disk)
    limits.PREDICTIONS.check(
        len(options.classes) * extent.nodes, f"The input, with {len(options.classes):,} classes,"
    )
    return extent


def _glance(look: Callable[[Path, Sources], Extent], source: Any, options: Sources) -> Extent:
    if isinstance(source, Path):
        try:
            with reading(source, ""):
                return look(source, options)
        except limits.PastLimit:
            raise
        except UserError:
            pass
    return Extent()


def _edges(path: Path, options: Sources) -> Extent:
    if (kind := files.stated_kind(path)) in (".npy", ".npz", ".mtx"):
        shape, values = arrays.stated_size(path, options.encoding, of_edges=True)
        return Extent(edges=values // 2) if kind == ".npy" and 2 in shape else Extent()
    if kind in (*OTHER_FORMATS, *WORKBOOKS):
        limits.DOCUMENT_BYTES.check(path.stat().st_size, path)
        return Extent()
    return Extent(edges=count_rows(path, limits.EDGES, options, is_held=False))


def _nodes(path: Path, options: Sources) -> Extent:
    if files.stated_kind(path) in WORKBOOKS:
        limits.DOCUMENT_BYTES.check(path.stat().st_size, path)
        return Extent()
    rows = count_rows(path, limits.NODES, options, is_held=True)
    if path.stat().st_size > files.BLOCK and len(options.label_column) == 1:
        check_label_column(node_table_start(path, options), options, rows)
    return Extent(nodes=rows)


def _features(path: Path, options: Sources) -> Extent:
    if (kind := files.stated_kind(path)) in (".npy", ".npz", ".mtx"):
        shape, values = arrays.stated_size(path, options.encoding)
        stays = kind == ".npy" and not files.is_gzipped(path)
        return Extent(shape[0], 0, shape[1], values, values * stays)
    if kind in (".json", *WORKBOOKS):
        limits.DOCUMENT_BYTES.check(path.stat().st_size, path)
    else:
        count_rows(path, limits.LONG_ROWS, options, is_held=True)
    return Extent()
