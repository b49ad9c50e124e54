"""Parse one column of a table, and infer whether it holds numbers, vectors, categories or text."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graph_al.ingest.tables.column_names import is_id_name
from graph_al.ingest.tables.number_parsing import (
    could_be_ids,
    is_missing,
    parse_numbers,
    parse_vectors,
)
from graph_al.ingest.tables.table import TEXT, Table
from graph_al.utils.errors import UserError, unknown_name
from graph_al.utils.messages import format_count

_MIN_SHARE = 0.9  # of the filled cells that must be numbers, dates or distinct ids
_SAMPLE_SIZE = 5_000
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    rf"(\d{{1,4}}([-/.]\d{{1,2}}[-/.]|[- ]{_MONTH}[-, ]+)\d{{1,4}}|{_MONTH} \d{{1,2}},? \d{{4}})"
    r"([t ,]+\d{1,2}:\d\d.*)?"
)


class ColumnType(Enum):
    """Says what a column holds. The value is the heading under which the report lists it."""

    NUMBER = "Numeric columns"
    VECTOR = "Columns of vectors"
    CATEGORY = "Categorical columns"
    TEXT = "Text columns"
    CONSTANT = "Ignored, as all rows are alike"
    UNIQUE = "Ignored, as values hardly repeat"
    ID = "Ignored, as ids"
    DATE = "Ignored, as dates"
    CLASS = "Ignored, as they hold the classes (see `label_column`)"


@dataclass
class TableColumn:
    """Caches each way of parsing a column, so that type inference, fit and transform share it."""

    table: Table
    position: int
    name: str

    @property
    def cells(self) -> pd.Series:
        """Return the cells as text."""
        return self.table.text(self.position)

    @cached_property
    def as_numbers(self) -> tuple[NDArray[np.float64], pd.Series]:
        """Return the values, with NaN for missing ones, and the cells that are not numbers."""
        return parse_numbers(self.table, self.position)

    @cached_property
    def as_vectors(self) -> tuple[NDArray[np.float32], NDArray[np.intp]] | None:
        """Return the vectors and the rows that have one, or None if the cells are not vectors."""
        return parse_vectors(self.table, self.position)

    @cached_property
    def normalised(self) -> pd.Series:
        """Return the cells stripped, in lower case and in NFKC form, with NA for missing ones."""
        cells = self.cells
        if not cells.str.fullmatch(r"[\x00-\x7f]*").all():
            cells = cells.str.normalize("NFKC")
        cells = cells.str.strip().str.lower()
        return cells.mask(is_missing(cells))

    @cached_property
    def as_categories(self) -> tuple[NDArray[np.intp], pd.Index]:
        """Return a code for each row, or -1 if its cell is missing, and the value of each code."""
        return pd.factorize(self.normalised)

    def note_non_numbers(self) -> None:
        """Add a note to the table if some cells of this numeric column are not numbers."""
        if len(invalid := self.as_numbers[1]):
            self.table.notes.append(
                f"In column {self.name!r}, {format_count(len(invalid), 'cell')} without a number "
                f"taken as missing, such as {invalid.iloc[0]!r} in row {invalid.index[0]}"
            )

    def infer_type(self, classes: Collection[str]) -> ColumnType:
        """Guess what the column holds, given the task's classes. Notes go to the table."""
        table = self.table
        if self.as_vectors:
            if table.cells[self.position].dtype != TEXT or not could_be_ids(self.as_vectors[0]):
                return ColumnType.VECTOR
            table.warnings.append(
                f"The lists in column {self.name!r} are read as tags. If they are vectors, give "
                "each of their numbers a column."
            )
        values, invalid = self.as_numbers
        known = values[~np.isnan(values)]
        if len(known) >= _MIN_SHARE * (len(known) + len(invalid)):
            self.note_non_numbers()
            if not len(known) or known.min() == known.max():
                return ColumnType.CONSTANT
            header = table.header[self.position] if table.header else self.name
            return ColumnType.ID if is_id_column(header, known) else ColumnType.NUMBER

        sample = self.normalised.dropna().iloc[:_SAMPLE_SIZE]
        if sample.str.fullmatch(_DATE).mean() >= _MIN_SHARE:
            return ColumnType.DATE
        codes, distinct = self.as_categories
        if len(distinct) > 1 and set(distinct) <= {name.lower() for name in classes}:
            return ColumnType.CLASS
        if len(distinct) == 1 and codes.min() == 0:
            return ColumnType.CONSTANT
        mean_words = sample.str.count(r"[\s;|]+").mean() + 1
        repeats = 2 * len(distinct) <= np.count_nonzero(codes >= 0)
        is_list = sample.str.contains(r"[;|]|^\[.*,").mean() > 0.2
        is_text = mean_words >= 4 or (mean_words > 1.2 and not repeats) or is_list
        return ColumnType.TEXT if is_text else ColumnType.CATEGORY


def is_id_column(name: str, values: NDArray[np.float64]) -> bool:
    """Return whether a numeric column is unnamed or named like an id, and hardly repeats."""
    return (not name or is_id_name(name)) and len(np.unique(values)) > _MIN_SHARE * len(values)


def find_columns(table: Table, names: Iterable[str]) -> Iterator[TableColumn]:
    """Yield the column of each name that an encoder was fitted on.

    Raises:
        UserError: unless the table has exactly one column of that name.
    """
    counts = Counter(table.names)
    positions = {name: position for position, name in enumerate(table.names)}
    for name in names:
        if name not in positions:
            raise UserError(
                f"{table.path} lacks a column that the features were fitted on. "
                f"{unknown_name('column', name, positions)}"
            )
        if counts[name] > 1:
            raise UserError(f"{table.path} has {counts[name]} columns called {name!r}. Rename one.")
        yield TableColumn(table, positions[name], name)
