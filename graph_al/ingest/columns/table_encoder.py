"""Encode a whole node table as blocks of features, with one fitted encoder for each column."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.data.blocks import Block
from graph_al.ingest.columns.column import ColumnType, TableColumn, find_columns
from graph_al.ingest.columns.encoders import (
    CategoryEncoder,
    NumberEncoder,
    SentenceEncoder,
    TextEncoder,
    VectorEncoder,
)
from graph_al.ingest.tables.column_names import normalise_name
from graph_al.ingest.tables.table import Table
from graph_al.utils.messages import format_names

_MAX_DENSE_COUNTS = 12  # any more columns that are mostly zero make a sparse block of counts
_LABEL_NAMES = ("label", "labels", "class", "y", "target")


@dataclass(frozen=True)
class ColumnRoles:
    """Lists a table's columns, by position, according to what they are used for.

    Attributes:
        features: the columns to encode. The type of each is inferred, unless it is in `text`.
        text: the columns to read as words, whatever they look like.
        embedded: the columns that a sentence model also embeds.
        labels, ignored, split: the columns of known labels, of no use, and of the user's split.
    """

    features: Sequence[int]
    text: Sequence[int] = ()
    embedded: Sequence[int] = ()
    labels: Sequence[int] = ()
    ignored: Sequence[int] = ()
    split: Sequence[int] = ()


@dataclass(frozen=True)
class TableEncoder:
    """Holds the fitted encoders of a node table, in the order of the blocks that they give.

    The `measurements` share one dense block, and the `counts` and `categories` one sparse block
    each. Every other encoder gives a separate block. Ignored columns have no encoder.
    """

    measurements: tuple[NumberEncoder, ...]
    counts: tuple[NumberEncoder, ...]
    categories: tuple[CategoryEncoder, ...]
    texts: tuple[TextEncoder, ...]
    vectors: tuple[VectorEncoder, ...]
    sentences: tuple[SentenceEncoder, ...]

    @classmethod
    def fit(
        cls,
        table: Table,
        roles: ColumnRoles,
        classes: Collection[str] = (),
        embed_model: str | None = None,
    ) -> "TableEncoder":
        """Fit an encoder to each feature column. `encode_table` explains the arguments."""
        return encode_table(table, roles, classes, embed_model).encoder

    def transform(self, table: Table) -> list[Block]:
        """Encode new rows as blocks with the fitted names, kinds, order and widths.

        Unseen words and categories give zeros. A missing number gives NaN as a measurement, and
        zero as a count.

        Args:
            table: the rows, with the fitted columns in any order. Other columns are ignored.

        Returns:
            Blocks whose nodes are the table's rows.

        Raises:
            UserError: if a fitted column is missing, or its vectors have another length.
        """

        def encode(*encoders: Any) -> Iterator[Any]:
            columns = find_columns(table, [encoder.column for encoder in encoders])
            for encoder, column in zip(encoders, columns, strict=True):
                yield encoder.transform(column)
                if isinstance(encoder, NumberEncoder):
                    column.note_non_numbers()

        shared = _stack_columns(
            list(encode(*self.measurements)),
            [np.nan_to_num(values) for values in encode(*self.counts)],
            list(encode(*self.categories)),
        )
        return [*shared, *encode(*self.texts, *self.vectors, *self.sentences)]


class EncodedTable(NamedTuple):
    """Holds a fitted encoder, the blocks that it gives for its table, and each column's type."""

    encoder: TableEncoder
    blocks: list[Block]
    types: dict[int, ColumnType]


class _EncodedColumn(NamedTuple):
    """Holds a column's encoder and the output of its `transform`; both None if it is ignored."""

    name: str
    encoder: Any
    output: Any


def encode_table(
    table: Table, roles: ColumnRoles, classes: Collection[str] = (), embed_model: str | None = None
) -> EncodedTable:
    """Fit a `TableEncoder` and transform the same table, parsing each column only once.

    Args:
        table: the nodes' rows. Notes and warnings on how they were read are added to it.
        roles: which columns to encode.
        classes: the task's classes. A column that holds only their names is not a feature.
        embed_model: the sentence model for `roles.embedded`, if not the default one.

    Returns:
        The encoder, and blocks whose nodes are the table's rows.

    Raises:
        UserError: if a column to embed has no text, or the sentence model cannot be loaded.
    """
    names, types = table.names, {}
    by_type: dict[ColumnType, list[_EncodedColumn]] = defaultdict(list)
    for position in roles.features:
        column = TableColumn(table, position, names[position])
        guess = ColumnType.TEXT if position in roles.text else column.infer_type(classes)
        types[position], encoder, output = _encode_column(column, guess)
        by_type[types[position]].append(_EncodedColumn(column.name, encoder, output))
        del column  # frees its cached parses before the blocks are stacked
    for column_type, columns in by_type.items():
        table.notes.append(
            f"{column_type.value}: {format_names([item.name for item in columns], 8)}"
        )
    numeric, categories = by_type[ColumnType.NUMBER], by_type[ColumnType.CATEGORY]
    texts, vectors = by_type[ColumnType.TEXT], by_type[ColumnType.VECTOR]
    for name, _, _ in categories + numeric:
        if normalise_name(name) in _LABEL_NAMES and (
            normalise_name(name) != "y" or "x" not in names
        ):
            table.warnings.append(
                f"The column {name!r} is a feature. If it holds known labels, name it as "
                "`label_column`."
            )

    sentences = []
    for position in roles.embedded:
        column = TableColumn(table, position, names[position])
        encoder = SentenceEncoder.fit(column, embed_model)
        sentences.append(_EncodedColumn(column.name, encoder, encoder.transform(column)))
        table.notes.append(f"Embedded by {encoder.model}: {column.name!r}")

    groups = (*_split_counts(numeric), categories, texts, vectors, sentences)
    encoders: list[Any] = [tuple(item.encoder for item in group) for group in groups]
    blocks = _stack_columns(*([item.output for item in group] for group in groups[:3]))
    blocks += [item.output for item in texts + vectors + sentences]
    return EncodedTable(TableEncoder(*encoders), blocks, types)


def _encode_column(column: TableColumn, column_type: ColumnType) -> tuple[ColumnType, Any, Any]:
    """Return the final type, the encoder and its output. Values that hardly repeat are ignored."""
    encoder: Any
    match column_type:
        case ColumnType.NUMBER | ColumnType.VECTOR:
            is_number = column_type is ColumnType.NUMBER
            encoder = NumberEncoder.fit(column) if is_number else VectorEncoder.fit(column)
            return column_type, encoder, encoder.transform(column)
        case ColumnType.CATEGORY:
            encoder = CategoryEncoder.fit(column)
            output = encoder.transform(column)
            is_useful = 4 * output.nnz >= column.normalised.count()
        case ColumnType.TEXT:
            encoder, output = TextEncoder.fit_transform(column)
            is_useful = output.width > 0
        case _:
            return column_type, None, None
    return (column_type, encoder, output) if is_useful else (ColumnType.UNIQUE, None, None)


def _split_counts(
    columns: list[_EncodedColumn],
) -> tuple[list[_EncodedColumn], list[_EncodedColumn]]:
    """Split numeric columns into measurements and counts.

    If many columns are non-negative and mostly zero, they are counts, as of words, and so is any
    column of 0 and 1.
    """
    are_sparse = [
        bool(values.min() >= 0) and 2 * np.count_nonzero(values) <= len(values)
        for _, _, values in columns
    ]
    has_counts = sum(are_sparse) > _MAX_DENSE_COUNTS
    measurements: list[_EncodedColumn] = []
    counts: list[_EncodedColumn] = []
    for column, is_sparse in zip(columns, are_sparse, strict=True):
        is_count = has_counts and (is_sparse or np.isin(column.output, (0, 1)).all())
        (counts if is_count else measurements).append(column)
    return measurements, counts


def _stack_columns(
    measurements: list[NDArray[np.float32]],
    counts: list[NDArray[np.float32]],
    categories: list[sp.csc_array],
) -> list[Block]:
    """Return the blocks that several columns share, leaving out those without columns."""
    blocks = []
    if measurements:
        blocks.append(Block("numbers", "measurements", np.column_stack(measurements)))
    if counts:
        sparse = [sp.csc_array(values[:, None]) for values in counts]
        blocks.append(Block("counts", "counts", sp.hstack(sparse)))
    if categories:
        blocks.append(Block("categories", "categories", sp.hstack(categories)))
    return blocks
