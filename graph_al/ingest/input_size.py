"""Estimate the input's size before parsing it, so that an oversized file is refused early."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from graph_al.ingest import arrays, limits
from graph_al.ingest.columns.labels import check_label_column
from graph_al.ingest.columns.node_tables import read_first_chunk
from graph_al.ingest.graphs.reader import FORMAT_READERS
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import files
from graph_al.ingest.tables.reader import WORKBOOK_SUFFIXES, count_rows
from graph_al.utils.errors import UserError, wrap_read_errors

# The formats that are parsed all at once, and whose size in bytes is all that can be checked.
_DOCUMENTS = {*FORMAT_READERS, *WORKBOOK_SUFFIXES, ".jsonl"} - {*arrays.SUFFIXES}


class InputSize(NamedTuple):
    """Holds lower bounds on the input's size, from the files' headers and line counts."""

    nodes: int = 0
    edges: int = 0
    features: int = 0
    values: int = 0
    on_disk: int = 0  # how many of the feature values can stay in their files


def estimate_size(options: Sources) -> InputSize:
    """Estimate the input's size, and raise a LimitError if it is already past a limit.

    Any other fault in a file is left for its reader to report.
    """
    limits.check_classes(len(options.classes), 0)
    matrices = [_try_measure(_measure_features, file, options) for file in options.features]
    tables = [_try_measure(_measure_nodes, file, options) for file in options.nodes]
    edges = [_try_measure(_measure_edges, file, options) for file in options.edges]  # the slowest
    total = InputSize(
        max((size.nodes for size in (*edges, *tables, *matrices)), default=0),
        sum(size.edges for size in edges),
        sum(size.features for size in matrices),
        sum(size.values for size in matrices),
        sum(size.on_disk for size in matrices),
    )
    limits.EDGES.check(total.edges, "The input")
    limits.FEATURES.check(total.features, "The input")
    limits.check_values(total.values, total.on_disk)
    limits.PREDICTIONS.check(
        len(options.classes) * total.nodes, f"The input, with {len(options.classes):,} classes,"
    )
    return total


def _try_measure(
    measure: Callable[[Path, Sources], InputSize], source: Any, options: Sources
) -> InputSize:
    """Measure a file, counting a frame, a document or an unreadable file as empty."""
    if isinstance(source, Path):
        try:
            with wrap_read_errors(source, ""):
                if files.detect_format(source) not in _DOCUMENTS:
                    return measure(source, options)
                limits.DOCUMENT_BYTES.check(source.stat().st_size, source)
        except limits.LimitError:
            raise
        except UserError:
            pass
    return InputSize()


def _measure_edges(path: Path, options: Sources) -> InputSize:
    if (suffix := files.detect_format(path)) in arrays.SUFFIXES:
        shape, values = arrays.read_size(path, options.encoding, of_edges=True)
        return InputSize(edges=values // 2) if suffix == ".npy" and 2 in shape else InputSize()
    return InputSize(edges=count_rows(path, limits.EDGES, options, is_held=False))


def _measure_nodes(path: Path, options: Sources) -> InputSize:
    rows = count_rows(path, limits.NODES, options, is_held=True)
    if path.stat().st_size > files.CHUNK_BYTES and len(options.label_column) == 1:
        check_label_column(read_first_chunk(path, options), options, rows)
    return InputSize(nodes=rows)


def _measure_features(path: Path, options: Sources) -> InputSize:
    if (suffix := files.detect_format(path)) in arrays.SUFFIXES:
        shape, values = arrays.read_size(path, options.encoding)
        stays_on_disk = suffix == ".npy" and not files.is_compressed(path)
        return InputSize(shape[0], 0, shape[1], values, values * stays_on_disk)
    count_rows(path, limits.LONG_ROWS, options, is_held=True)
    return InputSize()
