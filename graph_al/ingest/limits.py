"""Define the largest input that a project takes. Each limit is checked before memory is used."""

import os
from typing import NamedTuple

from graph_al.utils.errors import UserError


class LimitError(UserError):
    """Signals that the input is larger than a project takes."""


class Limit(NamedTuple):
    """Holds the largest allowed count, what it counts, and advice for an input that exceeds it."""

    maximum: int
    unit: str
    remedy: str

    def check(self, count: int, source: object) -> None:
        """Raise a LimitError that names `source` if `count` exceeds the limit."""
        if count > self.maximum:
            raise LimitError(
                f"{source} is past the limit of {self.maximum:,} {self.unit}. {self.remedy}"
            )


_SMALLER = "Label a part of the graph."
_NARROWER = "Drop rare features, or reduce them first."

NODES = Limit(10_000_000, "nodes", _SMALLER)
EDGES = Limit(100_000_000, "edge rows", "List each edge once, or label a part of the graph.")
RELATIONS = Limit(1_000, "types of edge", "Merge rare types, or set `type_column` to none.")
FEATURES = Limit(200_000, "features", _NARROWER)
VALUES = Limit(1_280_000_000, "feature values in .npy files", _NARROWER)
VALUES_IN_MEMORY = Limit(300_000_000, "feature values outside a .npy", _NARROWER)
LONG_ROWS = Limit(40_000_000, "rows", "Save the features as a sparse .npz.")
CELLS = Limit(150_000_000, "cells in a table", "Save the features as .npy or a sparse .npz.")
COLUMNS = Limit(20_000, "columns in a table", "Save the features as .npy or a sparse .npz.")
CLASSES = Limit(1_000, "classes", "Merge rare classes, or check `label_column`.")
PREDICTIONS = Limit(200_000_000, "nodes times classes", "Merge rare classes.")
BATCH = Limit(2_000, "nodes in a batch", "Ask for fewer: small batches also teach more.")
TEXT_BYTES = Limit(2_000_000_000, "bytes of text", "Use Parquet, .npy or .npz.")
EDGE_BYTES = Limit(4_000_000_000, "bytes for a list of edges", "Use Parquet, or shorter ids.")
# These formats are parsed into objects all at once, at many times its size.
DOCUMENT_BYTES = Limit(
    200_000_000, "bytes for XML, JSON or a workbook", "Use CSV, Parquet, .npy or .npz."
)


def check_table(
    source: object, num_rows: int, num_columns: int, row_limit: Limit, in_memory: bool
) -> None:
    """Check a table's size. Its cells are limited only if all of it is kept `in_memory`."""
    row_limit.check(num_rows, source)
    COLUMNS.check(num_columns, source)
    if in_memory:
        CELLS.check(num_rows * num_columns, source)


def check_values(num_values: int, on_disk: int) -> None:
    """Check the number of feature values, of which `on_disk` stay in .npy files.

    The two shares have separate limits, so that a node table's few values cannot push an array that
    is at its limit over it, after everything has been read.
    """
    VALUES.check(on_disk, "The input")
    VALUES_IN_MEMORY.check(num_values - on_disk, "The input")


def check_memory(needed: int) -> None:
    """Raise a UserError if the machine has fewer than `needed` bytes of memory in all."""
    if hasattr(os, "sysconf"):  # Windows raises a MemoryError instead
        installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        if needed > installed:
            raise UserError(
                f"This graph needs about {needed / 1e9:.1f} GB of memory, and the machine has "
                f"{installed / 1e9:.1f} GB. {_SMALLER}"
            )


def check_classes(num_classes: int, num_nodes: int) -> None:
    """Check the number of classes, and the size of a (nodes, classes) matrix of predictions."""
    CLASSES.check(num_classes, f"A project of {num_classes:,} classes")
    PREDICTIONS.check(
        num_classes * num_nodes, f"A project of {num_nodes:,} nodes and {num_classes:,} classes"
    )
