"""Defines `Table`, the grid of cells that every tabular format is read into."""

import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from graph_al.ingest.report import RowCounts
from graph_al.ingest.tables.column_names import normalise_name
from graph_al.utils.errors import UserError, unknown_name

TEXT = pd.StringDtype("pyarrow")
COMMENT_ROW = "#"  # what the parser leaves of a comment
_MAX_EXACT_FLOAT = 1e15


@dataclass(frozen=True)
class Table:
    """Holds the cells of a table, and what was learned while reading it.

    Attributes:
        path: the file, or a name for a frame, as messages show it.
        cells: indexed by the row numbers that a spreadsheet shows, and by column from 0. Cells
            are text, except for the numbers and vectors of Parquet files and frames.
        header: the column names, or None if the table has no header, or none was recognised.
        delimiter: what separated the cells. It is empty unless the table came from a text file.
        title: the lines above the table, comments included.
        index_column: the column that holds a frame's index, if any.
        notes, warnings: sentences for the user's report. A table's chunks share these lists.
        decimal_commas: whether a column's numbers have a decimal comma, once its cells show it.
        rows: what became of each of the file's rows so far.
        has_comments: whether the text may have comments between its rows, as an edge list may.
        is_ragged: whether a row has values beyond the last cell of the first row.
        expected_rows: in all chunks together, for a progress bar. It is an estimate for text.
    """

    path: Path
    cells: pd.DataFrame
    header: list[str] | None = None
    delimiter: str = ""
    title: str = ""
    index_column: int | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    decimal_commas: dict[int, bool] = field(default_factory=dict)
    rows: RowCounts = field(default_factory=RowCounts)
    has_comments: bool = False
    is_ragged: bool = False
    expected_rows: int = 0

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def width(self) -> int:
        """Return the number of columns."""
        return self.cells.shape[1]

    @property
    def names(self) -> list[str]:
        """Return the column names. A column without one is named by its number, from 1."""
        header = self.header or [""] * self.width
        return [name or str(column + 1) for column, name in enumerate(header)]

    @property
    def normalised_header(self) -> list[str]:
        """Return the normalised names in the header, or [] if there is no header."""
        return [normalise_name(name) for name in self.header or []]

    def holds_lists(self, column: int) -> bool:
        """Return whether a column is typed as lists, as in a frame or a Parquet file."""
        dtype = self.cells[column].dtype
        return dtype != TEXT and pa.types.is_nested(dtype.pyarrow_dtype)

    def text(self, column: int) -> pd.Series:
        """Return a column as text, with "" for a missing value and `;` between a list's items."""
        cells = self.cells[column]
        if cells.dtype == TEXT:
            return cells
        if self.holds_lists(column):
            return pd.Series(map(as_text, pa.array(cells).to_pylist()), cells.index, TEXT)
        return cells.astype(pd.ArrowDtype(pa.large_string())).astype(TEXT).fillna("")

    def required_text(
        self, column: int, what: str, advice: str = "Fill in or delete the row."
    ) -> pd.Series:
        """Return a column as text. Raises UserError ("`what` is missing") if a cell is blank."""
        cells = self.text(column)
        if (blank := cells.str.strip() == "").any():
            raise UserError(f"{self.path}, row {blank.idxmax()}: {what} is missing. {advice}")
        return cells

    def first_row(self) -> list[str]:
        """Return the first row of cells as stripped text."""
        return [str(cell).strip() for cell in self.cells.iloc[0]]

    def with_header(self) -> "Table":
        """Return the table with its first row as the header.

        Later rows that equal the header are dropped: they appear where files were concatenated.
        """
        counts = replace(deepcopy(self.rows), header=1, data=self.rows.data - 1)
        table = replace(self, cells=self.cells.iloc[1:], header=self.first_row(), rows=counts)
        return table._drop_equal(self.first_row(), "repeated header")

    def with_chunk(self, chunk: "Table") -> "Table":
        """Return a later chunk as a table like this one, and add its rows to `rows`."""
        self.rows.total += len(chunk)
        self.rows.data += len(chunk)
        chunk = replace(self, cells=chunk.cells)
        if not self.delimiter:
            return chunk
        chunk = chunk.drop_non_data()
        return chunk._drop_equal(self.header, "repeated header") if self.header else chunk

    def set_aside(self, numbers: Sequence[int], reason: str) -> "Table":
        """Return the table without the rows that have these numbers, and record them in `rows`."""
        self.rows.add_set_aside(numbers, reason)
        self.rows.data -= len(numbers)
        return replace(self, cells=self.cells.drop(index=numbers)) if len(numbers) else self

    def drop_non_data(self) -> "Table":
        """Set aside blank rows, comments, and Markdown's code fence and rule below a header."""
        blanks = [""] * (self.width - 1)
        table = self._drop_equal(["", *blanks], "blank")._drop_equal(["```", *blanks], "Markdown")
        if self.delimiter == "|":
            second = table.cells.iloc[1:2]
            if re.fullmatch(r"(:?--++:?\|?)++", "|".join(second.to_numpy().ravel())):
                table = table.set_aside(second.index, "Markdown")
        return table._drop_equal([COMMENT_ROW, *blanks], "comment") if self.has_comments else table

    def _drop_equal(self, row: Sequence[str], reason: str) -> "Table":
        """Set aside the rows that equal `row` once their cells are stripped."""
        matches = self.cells
        for column, value in enumerate(row):
            matches = matches[matches[column].str.strip() == value]
            if matches.empty:  # usually after the first column
                return self
        return self.set_aside(matches.index, reason)

    def find(self, name: str) -> int:
        """Return the column with this name or number (from 1), or `last`, else raise UserError."""
        if (column := self.find_optional(name)) is None:
            raise UserError(f"{self.path}: {unknown_name('column', name, self.names)}")
        return column

    def find_optional(self, name: str) -> int | None:
        """Return the column with this name or number (from 1), or `last`, else None.

        Names are compared exactly, then normalised, then up to any colon (for Neo4j's `age:int`).

        Raises:
            UserError: if several columns match equally well.
        """
        names = self.names
        for key in (str, normalise_name, lambda text: text.partition(":")[0]):
            matches = [i for i, other in enumerate(names) if key(other) == key(name) != ""]
            if len(matches) > 1:
                raise UserError(
                    f"{self.path} has {len(matches)} columns called {name!r}. Rename one."
                )
            if matches:
                return matches[0]
        if name == "last":
            return len(names) - 1
        return int(name) - 1 if name.isdecimal() and 1 <= int(name) <= len(names) else None

    def find_any(self, names: Sequence[str]) -> int | None:
        """Return the column of the first of these normalised names that the header has, or None."""
        header = self.normalised_header
        return next((header.index(name) for name in names if name in header), None)


def table_from_records(path: Path, records: list[dict[str, Any]]) -> Table:
    """Build a table of text with a row for each record and a column for each key."""
    names = list(dict.fromkeys(name for record in records for name in record))
    rows = [[as_text(record.get(name)) for name in names] for record in records]
    cells = pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype=TEXT)
    counts = RowCounts(path.name, len(rows), len(rows))
    return Table(path, cells, list(map(str, names)), rows=counts)


def as_text(value: Any) -> str:
    """Format a value as a spreadsheet shows it.

    A float keeps 15 significant digits, and a large one gets an exponent, which shows that it may
    have been rounded. A missing value gives "", and a list's items are joined by `;`.
    """
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | set):
        return ";".join(map(as_text, value))
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.15g}" if abs(value) < _MAX_EXACT_FLOAT else f"{value:.14E}"
    if isinstance(value, bytes):
        return value.decode() if value.isascii() and value.decode().isprintable() else value.hex()
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
