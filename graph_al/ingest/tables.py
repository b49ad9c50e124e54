"""Any table, without its titles and empty rows."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from graph_al.errors import UserError, reading
from graph_al.ingest import files, limits
from graph_al.ingest.delimited import SAMPLE_ROWS, read_delimited
from graph_al.ingest.layout import Recognise, find_start
from graph_al.ingest.names import plain_name
from graph_al.ingest.sources import Sources
from graph_al.ingest.table import TEXT, Table, without
from graph_al.ingest.typed import read_frame, read_parquet, read_tabs
from graph_al.wording import listed

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")


def read_table(
    source: Any,
    recognise: Recognise,
    most_rows: limits.Limit,
    style: Sources,
    comments: bool = False,
) -> Table:
    """Read a file or a frame. A text file gets a header only if it starts with the expected one.

    Of a workbook it reads the tab with most of the expected names, else the first.
    """
    if not isinstance(source, Path):
        return read_frame(source, "the frame", most_rows)
    if (kind := files.stated_kind(source)) in WORKBOOKS:
        tabs = read_workbook(source, recognise, most_rows)
        best = max(tabs, key=lambda tab: recognise(list(map(plain_name, tabs[tab].header or []))))
        if others := [tab for tab in tabs if tab != best]:
            tabs[best].notes.append(f"{source.name}: read the tab {best!r}, not {listed(others)}")
        return tabs[best]
    if kind == ".json":
        raise UserError(f"{source} is JSON, not a table. Save it as CSV or Parquet.")
    with _blaming(source):
        if kind in _PARQUET:
            return read_parquet(source, most_rows)
        table = _tidied(*read_delimited(source, recognise, most_rows, style, comments), most_rows)
    if table is None:
        raise _empty(source)
    return table


def read_workbook(path: Path, recognise: Recognise, most_rows: limits.Limit) -> dict[str, Table]:
    """Each tab that is not empty."""

    def tables() -> Iterator[tuple[str, Table | None]]:
        for tab, rows in read_tabs(path).items():
            start, named = find_start(rows[:SAMPLE_ROWS], recognise)
            cells = pd.DataFrame(rows[start:], index=range(start + 1, len(rows) + 1), dtype=TEXT)
            title = "\n".join(" ".join(row).strip() for row in rows[:start])
            yield tab, _tidied(Table(path, cells, title=title), named, most_rows)

    with _blaming(path):
        filled = {tab: table for tab, table in tables() if table is not None}
    if not filled:
        raise _empty(path)
    return filled


def _tidied(table: Table, named: bool, most_rows: limits.Limit) -> Table | None:
    cells = without(table.cells, [""] * table.width)
    if cells.empty:
        return None
    if table.title.strip():
        place = f"{table.path.name}: the table starts in row {table.cells.index[0]}"
        table.notes.append(f"{place}, below a title or comments")
    unused = [key for key, top in cells.iloc[0].items() if not top and (cells[key] == "").all()]
    cells = cells.drop(columns=unused)
    cells.columns = range(cells.shape[1])
    table = replace(table, cells=cells)
    table = table.with_header() if named else table
    most_rows.check(len(table), table.path)
    return table


def _blaming(path: Path) -> AbstractContextManager[None]:
    return reading(path, "Check that it is a table, and that its name ends as its format does.")


def _empty(path: Path) -> UserError:
    return UserError(f"{path} is empty. Check that it is the file that you meant.")
