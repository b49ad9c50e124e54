"""Any table, without its titles and empty rows."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from graph_al.ingest import limits
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import files
from graph_al.ingest.tables.delimited import count_text_rows, read_delimited
from graph_al.ingest.tables.layout import SAMPLE_ROWS, Recognise, find_start
from graph_al.ingest.tables.names import plain_name
from graph_al.ingest.tables.table import TEXT, Pieces, Table, joined, without
from graph_al.ingest.tables.typed import count_parquet_rows, frame_pieces, read_parquet, read_tabs
from graph_al.utils.errors import UserError, reading
from graph_al.utils.messages import listed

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
    return _read(source, recognise, most_rows, style, comments, is_held=True).first


def read_pieces(
    source: Any,
    recognise: Recognise,
    most_rows: limits.Limit,
    style: Sources,
    comments: bool = False,
) -> Pieces:
    """As `read_table`, for a table that need not be held as a whole."""
    return _read(source, recognise, most_rows, style, comments, is_held=False)


def count_rows(path: Path, most_rows: limits.Limit, style: Sources, is_held: bool) -> int:
    """The least that a text or Parquet file has. It is checked against the limits, not parsed."""
    if files.stated_kind(path) in _PARQUET:
        return count_parquet_rows(path, most_rows, is_held)
    return count_text_rows(path, most_rows, style, is_held)


def _read(
    source: Any,
    recognise: Recognise,
    most_rows: limits.Limit,
    style: Sources,
    comments: bool,
    is_held: bool,
) -> Pieces:
    if not isinstance(source, Path):
        return frame_pieces(source, "the frame", most_rows, is_held)
    if (kind := files.stated_kind(source)) in WORKBOOKS:
        table = _best_tab(source, recognise, most_rows)
        return Pieces(table, iter(()), len(table))
    if kind == ".json":
        raise UserError(f"{source} is JSON, not a table. Save it as CSV or Parquet.")
    with _blaming(source):
        if kind in _PARQUET:
            pieces = read_parquet(source, most_rows, is_held)
        else:
            pieces, named = read_delimited(source, recognise, most_rows, style, comments, is_held)
            pieces = _tidied_pieces(pieces, named, most_rows, is_held)
    return pieces._replace(rest=_blamed(source, pieces.rest))


def _best_tab(path: Path, recognise: Recognise, most_rows: limits.Limit) -> Table:
    tabs = read_workbook(path, recognise, most_rows)
    best = max(tabs, key=lambda tab: recognise(list(map(plain_name, tabs[tab].header or []))))
    if others := [tab for tab in tabs if tab != best]:
        tabs[best].notes.append(f"{path.name}: read the tab {best!r}, not {listed(others)}")
    return tabs[best]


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


def _tidied_pieces(pieces: Pieces, named: bool, most_rows: limits.Limit, is_held: bool) -> Pieces:
    """Unless it `is_held`, the first piece tells which columns are in use."""
    table, rest, rows = pieces
    if is_held:
        table = replace(table, cells=joined([table.cells, *rest]))
    rest = chain(list(islice(rest, 1)), rest)  # what follows a lone piece is then checked now
    if (first := _tidied(table, named, most_rows)) is None:
        raise _empty(table.path)
    unused = _unused_columns(_filled_rows(table.cells)) if first.width < table.width else []

    def later() -> Iterator[pd.DataFrame]:
        overlooked: dict[int, int] = {}
        for cells in map(_filled_rows, rest):
            for key in unused:
                if (is_filled := cells[key] != "").any():
                    overlooked.setdefault(key, is_filled.idxmax())
            yield _without_columns(cells, unused)
        table.warnings.extend(
            f"{table.path.name}: column {key + 1} is empty down to row {row}, and is ignored. "
            "To use it, name it in a header."
            for key, row in overlooked.items()
        )

    return Pieces(first, later(), rows)


def _tidied(table: Table, named: bool, most_rows: limits.Limit) -> Table | None:
    cells = _filled_rows(table.cells)
    if cells.empty:
        return None
    if table.title.strip():
        place = f"{table.path.name}: the table starts in row {table.cells.index[0]}"
        table.notes.append(f"{place}, below a title or comments")
    table = replace(table, cells=_without_columns(cells, _unused_columns(cells)))
    table = table.with_header() if named else table
    most_rows.check(len(table), table.path)
    return table


def _filled_rows(cells: pd.DataFrame) -> pd.DataFrame:
    return without(cells, [""] * cells.shape[1])


def _unused_columns(cells: pd.DataFrame) -> list[int]:
    return [key for key, top in cells.iloc[0].items() if not top and (cells[key] == "").all()]


def _without_columns(cells: pd.DataFrame, unused: list[int]) -> pd.DataFrame:
    return cells.drop(columns=unused).set_axis(range(cells.shape[1] - len(unused)), axis=1)


def _blamed(path: Path, pieces: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    with _blaming(path):
        yield from pieces


def _blaming(path: Path) -> AbstractContextManager[None]:
    return reading(path, "Check that it is a table, and that its name ends as its format does.")


def _empty(path: Path) -> UserError:
    return UserError(f"{path} is empty. Check that it is the file that you meant.")
