"""A grid of cells with named columns, whatever file it came from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from graph_al.ingest.tables.names import plain_name
from graph_al.utils.errors import UserError, unknown

TEXT = pd.StringDtype("pyarrow")
_LARGEST_EXACT = 1e15


@dataclass(frozen=True)
class Table:
    """`cells` is indexed by the row numbers that a spreadsheet shows, and by column from 0.

    Cells are text, but for the numbers and vectors of Parquet files and frames.
    """

    path: Path
    cells: pd.DataFrame
    header: list[str] | None = None
    delimiter: str = ""
    title: str = ""  # all that stood above the table
    index_column: int | None = None  # where a frame's index went
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    decimal_commas: dict[int, bool] = field(default_factory=dict)  # by column, once it is evident

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def width(self) -> int:
        return self.cells.shape[1]

    @property
    def names(self) -> list[str]:
        """A column without a name goes by its number, from 1."""
        given = self.header or [""] * self.width
        return [name or str(column + 1) for column, name in enumerate(given)]

    def text(self, column: int) -> pd.Series:
        cells = self.cells[column]
        if cells.dtype == TEXT:
            return cells
        if pa.types.is_nested(cells.dtype.pyarrow_dtype):
            return pd.Series(map(as_text, pa.array(cells).to_pylist()), cells.index, TEXT)
        return cells.astype(pd.ArrowDtype(pa.large_string())).astype(TEXT).fillna("")

    def first_row(self) -> list[str]:
        return [str(cell).strip() for cell in self.cells.iloc[0]]

    def with_header(self) -> "Table":
        """The first row as names. Where files were joined, it comes again and is dropped again."""
        header, rest = self.first_row(), self.cells.iloc[1:]
        return replace(self, cells=without(rest, header), header=header)

    def continued(self, cells: pd.DataFrame) -> "Table":
        """A later piece of the same table. Only text can repeat its header."""
        is_text = self.header is not None and self.delimiter
        return replace(self, cells=without(cells, self.header or []) if is_text else cells)

    def find(self, name: str) -> int:
        """A column by its name, by its number from 1, or as `last`."""
        if (column := self.seek(name)) is None:
            raise UserError(f"{self.path}: {unknown('column', name, self.names)}")
        return column

    def seek(self, name: str) -> int | None:
        names = self.names
        for spell in (str, plain_name, lambda own: own.partition(":")[0]):
            found = [column for column, own in enumerate(names) if spell(own) == spell(name) != ""]
            if len(found) > 1:
                raise UserError(
                    f"{self.path} has {len(found)} columns called {name!r}. Rename one."
                )
            if found:
                return found[0]
        if name == "last":
            return len(names) - 1
        return int(name) - 1 if name.isdecimal() and 1 <= int(name) <= len(names) else None

    def called(self, plain_names: Sequence[str]) -> int | None:
        """The column with the first of these names that the header has."""
        own = [plain_name(name) for name in self.header or []]
        return next((own.index(name) for name in plain_names if name in own), None)

    def filled(self, column: int, what: str) -> pd.Series:
        """A column's text, in which no cell may be blank."""
        cells = self.text(column)
        if (blank := cells.str.strip() == "").any():
            raise UserError(
                f"{self.path}, row {blank.idxmax()}: {what} is missing. Fill in or delete the row."
            )
        return cells


class Pieces(NamedTuple):
    """A table that is read piece by piece."""

    first: Table
    rest: Iterator[pd.DataFrame]  # cells with the same columns
    rows: int  # about as many as all pieces have


def joined(pieces: Iterable[pd.DataFrame]) -> pd.DataFrame:
    first, *rest = pieces
    return pd.concat([first, *rest]) if rest else first


def from_records(path: Path, records: list[dict[str, Any]]) -> Table:
    names = list(dict.fromkeys(name for record in records for name in record))
    rows = [[as_text(record.get(name)) for name in names] for record in records]
    cells = pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype=TEXT)
    return Table(path, cells, list(map(str, names)))


def as_text(value: Any) -> str:
    """A typed cell as a spreadsheet shows it, which claims no digits that it has lost."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | set):
        return ";".join(map(as_text, value))
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.15g}" if abs(value) < _LARGEST_EXACT else f"{value:.14E}"
    if isinstance(value, bytes):
        return value.decode() if value.isascii() and value.decode().isprintable() else value.hex()
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def without(cells: pd.DataFrame, row: Sequence[str]) -> pd.DataFrame:
    """Drop the rows that equal `row`. Nearly all are ruled out by their first cell."""
    suspects = cells
    for column, value in zip(cells, row, strict=True):
        suspects = suspects[suspects[column].str.strip() == value]
        if suspects.empty:
            return cells
    return cells.drop(index=suspects.index)
