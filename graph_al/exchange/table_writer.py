"""Write tables so that a spreadsheet shows the user's text as text, and runs no formula in it."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from graph_al.ingest.classes import SKIP, Classes
from graph_al.ingest.tables.spreadsheet_text import escape_formula, fit_cell

CellValue = str | int | float | None

# XML cannot hold these, so a workbook spells them _x000B_; such a spelling is itself escaped.
_UNSAFE_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_MAX_PLAIN_LENGTH = 10_000  # no shorter text needs cutting
_MIN_WIDTH, _MAX_WIDTH = 12, 60  # of a column, in characters


def write_csv(path: Path, rows: Iterable[Sequence[CellValue]]) -> None:
    """Write rows as CSV, with their text escaped and cut so that a spreadsheet shows it as text."""
    _write_chunks(path, [(map(_escape_cell, row) for row in rows)])


def write_frames(path: Path, frames: Iterable[pd.DataFrame]) -> None:
    """Write frames one at a time as a single table, in Parquet or CSV by the path's suffix."""
    if path.suffix.lower() == ".parquet":
        with parquet_appender(path) as append:
            for frame in frames:
                append(frame)
        return

    def escape_chunks() -> Iterator[Iterable[Iterable[CellValue]]]:
        for number, frame in enumerate(frames):
            if not number:
                yield [map(_escape_cell, frame)]
            yield zip(*(_escape_column(column) for _, column in frame.items()), strict=True)

    _write_chunks(path, escape_chunks())


def _write_chunks(path: Path, chunks: Iterable[Iterable[Iterable[CellValue]]]) -> None:
    """Write chunks of rows as UTF-8 CSV, with a byte-order mark unless all of it is ASCII.

    Excel takes a file without the mark for the system's code page, and garbles other letters.
    Many scripts take the mark for a part of the first name, so it is left out where it can be.
    """
    is_marked = False
    with path.open("w+b") as file:
        for rows in chunks:
            csv.writer(buffer := io.StringIO()).writerows(rows)
            data = buffer.getvalue().encode()
            if not is_marked and not data.isascii():
                file.seek(0)
                data, is_marked = codecs.BOM_UTF8 + file.read() + data, True
                file.seek(0)
            file.write(data)


@contextmanager
def parquet_appender(path: Path, **options: Any) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Yield a function that adds a frame's rows to a new file. The first frame sets the types."""
    writer = None
    with ExitStack() as stack:

        def append(frame: pd.DataFrame) -> None:
            nonlocal writer
            table = pa.Table.from_pandas(frame, preserve_index=False)
            writer = writer or stack.enter_context(pq.ParquetWriter(path, table.schema, **options))
            writer.write_table(table)

        yield append


def _escape_column(column: pd.Series) -> list[CellValue]:
    cells = column.tolist()
    if pd.api.types.is_numeric_dtype(column):
        return cells
    texts = column.astype(str).str
    is_harmless = texts.fullmatch(r"\w[^\x00]*", na=True) & ~(texts.len() > _MAX_PLAIN_LENGTH)
    for row in np.flatnonzero(~is_harmless.to_numpy(bool)).tolist():
        cells[row] = _escape_cell(cells[row])
    return cells


def _escape_cell(cell: CellValue) -> CellValue:
    return escape_formula(fit_cell(cell)) if isinstance(cell, str) else cell


def write_workbook(path: Path, rows: Sequence[Sequence[CellValue]], classes: Classes) -> None:
    """Write rows as an `.xlsx` file, with a dropdown of the classes in the second column."""
    from openpyxl import Workbook
    from openpyxl.styles import Font
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    batch, choices = book.active, book.create_sheet("classes")
    batch.title, batch.freeze_panes = "batch", "C2"
    options: list[Sequence[CellValue]] = [[name] for name in (*classes.names, SKIP)]
    for sheet, grid in ((batch, rows), (choices, options)):
        for row, values in enumerate(grid, 1):
            for column, value in enumerate(values, 1):
                cell = sheet.cell(row, column)
                if isinstance(value, str):
                    text = _UNSAFE_IN_XML.sub(
                        lambda match: f"_x{ord(match[0]):04X}_", fit_cell(value)
                    )
                    cell.number_format = "@"
                    if text:
                        cell.value, cell.data_type = text, "s"
                else:
                    cell.value = value
    for top, *below in batch.columns:
        top.font = Font(bold=True)
        longest = max(len(str(cell.value or "")) for cell in (top, *below))
        width = min(max(longest + 2, _MIN_WIDTH), _MAX_WIDTH)
        batch.column_dimensions[top.column_letter].width = width
    batch.column_dimensions["B"].width = 2 * _MIN_WIDTH
    # The list is not enforced, so that a new class or several classes can still be typed.
    dropdown = DataValidation(
        type="list", formula1=f"classes!$A$1:$A${len(options)}", showErrorMessage=False
    )
    dropdown.add(f"B2:B{len(rows)}")
    batch.add_data_validation(dropdown)
    book.save(path)
