"""Any table as a grid of text: delimited files, workbooks and Parquet."""

import datetime
import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from graph_al.errors import UserError, reading, unknown
from graph_al.label import limits
from graph_al.label.inputs import files
from graph_al.label.inputs.layout import SPACES, Recognise, find_dialect, find_start, plain_name

TEXT = pd.StringDtype("pyarrow")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SAMPLE_ROWS = 200
_CHUNK_CELLS = 2_000_000
_LARGEST_EXACT = 1e15
# networkx's write_edgelist ends each line with the edge's attributes.
_ATTRIBUTES = re.compile(rb"(?m)^([^\s,;]+ [^\s,;]+) \{.*\}(?=\r?$)")


@dataclass(frozen=True)
class Table:
    """`cells` is indexed by the row numbers that a spreadsheet shows, and by column from 0.

    Cells are text, but for the number columns of Parquet.
    """

    path: Path
    cells: pd.DataFrame
    header: list[str] | None = None
    delimiter: str = ""
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def names(self) -> list[str]:
        """A column without a name goes by its number, from 1."""
        given = self.header or [""] * self.cells.shape[1]
        return [name or str(column + 1) for column, name in enumerate(given)]

    def text(self, column: int) -> pd.Series:
        cells = self.cells[column]
        if cells.dtype == TEXT:
            return cells
        import pyarrow as pa

        return cells.astype(pd.ArrowDtype(pa.large_string())).astype(TEXT).fillna("")

    def first_row(self) -> list[str]:
        return [str(cell).strip() for cell in self.cells.iloc[0]]

    def with_header(self) -> "Table":
        """The first row as names. Where files were joined, it comes again and is dropped again."""
        header, rest = self.first_row(), self.cells.iloc[1:]
        return replace(self, cells=_without(rest, header), header=header)

    def find(self, name: str) -> int:
        """A column by its name, by its number from 1, or as `last`."""
        names = self.names
        found = [column for column, own in enumerate(names) if own == name] or [
            column for column, own in enumerate(names) if plain_name(own) == plain_name(name)
        ]
        if len(found) > 1:
            raise UserError(f"{self.path} has {len(found)} columns called {name!r}. Rename one.")
        if found:
            return found[0]
        if name == "last":
            return len(names) - 1
        if name.isdecimal() and 1 <= int(name) <= len(names):
            return int(name) - 1
        raise UserError(f"{self.path}: {unknown('column', name, names)}")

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


def read_table(path: Path, recognise: Recognise, most_rows: limits.Limit) -> Table:
    """Without titles and empty rows. The header is set only if it is the expected one."""
    with reading(path, "Check that it is a table, and that its name ends as its format does."):
        if files.kind(path) in (".parquet", ".pq"):
            return _parquet(path, most_rows)
        if files.kind(path) in _WORKBOOKS:
            table, named = _workbook(path, recognise)
        else:
            table, named = _delimited(path, recognise, most_rows)
    cells = _without(table.cells, [""] * table.cells.shape[1])
    if cells.empty:
        raise UserError(f"{path} is empty. Check that it is the file that you meant.")
    unused = [key for key, top in cells.iloc[0].items() if not top and (cells[key] == "").all()]
    cells = cells.drop(columns=unused)
    cells.columns = range(cells.shape[1])
    table = replace(table, cells=cells)
    table = table.with_header() if named else table
    most_rows.check(len(table), path)
    return table


def from_records(path: Path, records: list[dict[str, Any]]) -> Table:
    names = list(dict.fromkeys(name for record in records for name in record))
    rows = [[_as_text(record.get(name)) for name in names] for record in records]
    return Table(path, pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype=TEXT), names)


def _delimited(path: Path, recognise: Recognise, most_rows: limits.Limit) -> tuple[Table, bool]:
    data = files.content(path, limits.TEXT_BYTES)
    if b'"' not in data:  # then lines are rows, and counting them takes no time
        most_rows.check(data.count(b"\n") - _SAMPLE_ROWS, path)
    if _ATTRIBUTES.match(data):
        data = _ATTRIBUTES.sub(rb"\1", data)
    encoding = files.encoding(data, path)
    sample = islice(io.TextIOWrapper(io.BytesIO(data), encoding), _SAMPLE_ROWS)
    lines = [line.removeprefix("\ufeff") for line in sample]
    if any("\0" in line for line in lines):
        raise ValueError("it is not text")
    dialect = find_dialect(lines, recognise)
    rows = dialect.split(lines)
    start, named = find_start(rows, recognise)
    if start == len(rows):
        return Table(path, pd.DataFrame()), False
    width = max(map(len, rows[start:]))
    limits.COLUMNS.check(width, path)

    chunks, count = [], 0
    for chunk in pd.read_csv(
        io.BytesIO(data),
        sep=r"\s+" if dialect.delimiter == SPACES else dialect.delimiter,
        skipinitialspace=dialect.padded,
        encoding=encoding,
        names=range(width),
        skiprows=start,
        skip_blank_lines=False,
        na_filter=False,
        dtype=TEXT,
        chunksize=max(_CHUNK_CELLS // width, 1),
    ):
        chunks.append(chunk.fillna(""))
        count += len(chunk)
        most_rows.check(count - _SAMPLE_ROWS, path)
        limits.CELLS.check(count * width, path)
    cells = pd.concat(chunks, ignore_index=True)
    cells.index += start + 1
    for column in range(len(rows[start]), width):
        if (spilled := cells[column].str.strip() != "").any():
            raise UserError(
                f"{path}, row {spilled.idxmax()}: there are more cells than in row {start + 1}. "
                f"Put quotes around a value that holds {dialect.delimiter!r}."
            )
    return Table(path, cells, None, dialect.delimiter, _skipped(path, rows[:start])), named


def _workbook(path: Path, recognise: Recognise) -> tuple[Table, bool]:
    """The sheet with most of the expected names, else the first that is not empty."""
    from python_calamine import CalamineWorkbook

    data = io.BytesIO(files.content(path, limits.DOCUMENT_BYTES))
    if zipfile.is_zipfile(data):
        unpacked = sum(member.file_size for member in zipfile.ZipFile(data).infolist())
        limits.DOCUMENT_BYTES.check(unpacked, f"{path}, unpacked,")
    data.seek(0)
    book = CalamineWorkbook.from_filelike(data)

    def grid(sheet: str, most: int | None = None) -> list[list[str]]:
        rows = book.get_sheet_by_name(sheet).to_python(skip_empty_area=False, nrows=most)
        return [[_as_text(value) for value in row] for row in rows]

    def fit(sheet: str) -> tuple[int, bool]:
        rows = grid(sheet, _SAMPLE_ROWS)
        start, named = find_start(rows, recognise)
        return named and recognise([plain_name(cell) for cell in rows[start]]), start < len(rows)

    sheet = max(book.sheet_names, key=fit)
    rows = grid(sheet)
    start, named = find_start(rows[:_SAMPLE_ROWS], recognise)
    cells = pd.DataFrame(rows[start:], index=range(start + 1, len(rows) + 1), dtype=TEXT)
    notes = [f"{path.name}: read the sheet {sheet!r}"] * (len(book.sheet_names) > 1)
    return Table(path, cells, notes=notes + _skipped(path, rows[:start])), named


def _parquet(path: Path, most_rows: limits.Limit) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    source = io.BytesIO(files.content(path, limits.TEXT_BYTES)) if files.is_gzipped(path) else path
    with pq.ParquetFile(source) as file:
        most_rows.check(file.metadata.num_rows, path)
        limits.COLUMNS.check(file.metadata.num_columns, path)
        limits.CELLS.check(file.metadata.num_rows * file.metadata.num_columns, path)
        stored = file.read()
    columns = {}
    for column, values in enumerate(stored.columns):
        if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
            columns[column] = pd.array(values, pd.ArrowDtype(values.type))
        elif pa.types.is_nested(values.type):
            columns[column] = pd.array([_as_text(value) for value in values.to_pylist()], TEXT)
        else:
            columns[column] = pd.array(values.cast(pa.large_string()).fill_null(""), TEXT)
    cells = pd.DataFrame(columns, index=range(1, len(stored) + 1), copy=False)
    return Table(path, cells, stored.column_names)


def _as_text(value: Any) -> str:
    """A typed cell as a spreadsheet shows it, which claims no digits that it has lost."""
    if isinstance(value, float):
        return f"{value:.15g}" if abs(value) < _LARGEST_EXACT else f"{value:.14E}"
    if isinstance(value, list):
        return ";".join(map(_as_text, value))
    if isinstance(value, datetime.date):
        return value.isoformat()
    return "" if value is None else str(value)


def _without(cells: pd.DataFrame, row: Sequence[str]) -> pd.DataFrame:
    """Drop the rows that equal `row`. Nearly all are ruled out by their first cell."""
    suspects = cells
    for column, value in zip(cells, row, strict=True):
        suspects = suspects[suspects[column].str.strip() == value]
        if suspects.empty:
            return cells
    return cells.drop(index=suspects.index)


def _skipped(path: Path, rows: Sequence[Sequence[str]]) -> list[str]:
    if not any(cell.strip() for row in rows for cell in row):
        return []
    return [f"{path.name}: the table starts in row {len(rows) + 1}, below a title or comments"]
