"""Write tables so that a spreadsheet shows the user's text as text, and runs no formula in it."""

import csv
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
from graph_al.ingest.tables.spreadsheet_text import escape_formula

CellValue = str | int | float | None

# XML cannot hold these, so a workbook spells them _x000B_; such a spelling is itself escaped.
_UNSAFE_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_MIN_WIDTH, _MAX_WIDTH = 12, 60  # of a column, in characters


def write_csv(path: Path, rows: Iterable[Sequence[CellValue]]) -> None:
    """Write rows as UTF-8 CSV, and escape any text that could be taken for a formula."""
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(map(_escape_cell, row) for row in rows)


def write_frames(path: Path, frames: Iterable[pd.DataFrame]) -> None:
    """Write frames one at a time as a single table, in Parquet or CSV by the path's suffix."""
    if path.suffix.lower() == ".parquet":
        with parquet_appender(path) as append:
            for frame in frames:
                append(frame)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        for frame in frames:
            if not file.tell():
                writer.writerow(map(escape_formula, frame))
            columns = (_escape_column(column) for _, column in frame.items())
            writer.writerows(zip(*columns, strict=True))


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
    is_harmless = column.astype(str).str.match(r"\w", na=True).to_numpy(bool)
    for row in np.flatnonzero(~is_harmless).tolist():
        cells[row] = _escape_cell(cells[row])
    return cells


def _escape_cell(cell: CellValue) -> CellValue:
    return escape_formula(cell) if isinstance(cell, str) else cell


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
                    text = _UNSAFE_IN_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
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
