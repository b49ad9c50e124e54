"""Reads a table in any supported format, and drops its title, blank rows and blank columns."""

import io
import zipfile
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
from graph_al.ingest.tables.parquet_and_frames import chunk_frame, inspect_parquet, read_parquet
from graph_al.ingest.tables.sniffing import SAMPLE_ROWS, HeaderScorer, find_table_start
from graph_al.ingest.tables.table import TEXT, ChunkedTable, Table, as_text, drop_rows
from graph_al.utils.errors import UserError, wrap_read_errors
from graph_al.utils.messages import format_names

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET_SUFFIXES = (".parquet", ".pq")


def read_table(
    source: Any,
    scorer: HeaderScorer,
    row_limit: limits.Limit,
    options: Sources,
    comments: bool = False,
) -> Table:
    """Read a whole table into memory.

    Args:
        source: a pandas frame, or the `Path` of a text file, a Parquet file or a workbook. Of a
            workbook, the tab with most of the expected names is read, else the first.
        scorer: counts the expected column names in a row. A text file or a tab gets a header
            only if it starts with such a row.
        row_limit: the limit on the number of rows.
        options: the user's options, of which `encoding` and `delimiter` are used.
        comments: whether a text file may have an edge list's syntax. Lines that start with # or %
            and a space are then skipped anywhere, and networkx's edge attributes become weights.

    Returns:
        The table, without its title, its blank rows and its blank unnamed columns.

    Raises:
        UserError: if the file is empty, malformed, not a table, or past a limit.
    """
    return read_chunked(source, scorer, row_limit, options, comments, is_held=True).first


def read_chunked(
    source: Any,
    scorer: HeaderScorer,
    row_limit: limits.Limit,
    options: Sources,
    comments: bool = False,
    is_held: bool = False,
) -> ChunkedTable:
    """Start reading a table in chunks. See `read_table` for the arguments and errors.

    Returns:
        The first chunk, and an iterator that reads the others and may raise the same errors.
        A workbook, and any table that `is_held`, comes as one chunk.
    """
    if not isinstance(source, Path):
        return chunk_frame(source, "the frame", row_limit, is_held)
    if (suffix := files.detect_format(source)) in WORKBOOK_SUFFIXES:
        table = _read_best_tab(source, scorer, row_limit)
        return ChunkedTable(table, iter(()), len(table))
    if suffix == ".json":
        raise UserError(f"{source} is JSON, not a table. Save it as CSV or Parquet.")
    with _wrap_errors(source):
        if suffix in _PARQUET_SUFFIXES:
            chunks = read_parquet(source, row_limit, is_held)
        else:
            raw, has_header = read_delimited(source, scorer, row_limit, options, comments, is_held)
            chunks = _clean_chunks(raw, has_header, row_limit, is_held)
    return chunks._replace(rest=_wrap_chunk_errors(source, chunks.rest))


def count_rows(path: Path, row_limit: limits.Limit, options: Sources, is_held: bool) -> int:
    """Return a lower bound on the rows of a text or Parquet file, without parsing it.

    Raises:
        UserError: if the file is past a limit.
    """
    if files.detect_format(path) in _PARQUET_SUFFIXES:
        return inspect_parquet(path, row_limit, is_held)[1]
    return count_text_rows(path, row_limit, options, is_held)


def read_workbook(path: Path, scorer: HeaderScorer, row_limit: limits.Limit) -> dict[str, Table]:
    """Read each tab that is not empty, by its name. See `read_table` for arguments and errors."""
    tables = {}
    with _wrap_errors(path):
        for tab, rows in _read_tabs(path).items():
            start, has_header = find_table_start(rows[:SAMPLE_ROWS], scorer)
            cells = pd.DataFrame(rows[start:], index=range(start + 1, len(rows) + 1), dtype=TEXT)
            title = "\n".join(" ".join(row).strip() for row in rows[:start])
            table = _clean_table(Table(path, cells, title=title), has_header, row_limit)
            if table is not None:
                tables[tab] = table
    if not tables:
        raise empty_file_error(path)
    return tables


def empty_file_error(path: Path) -> UserError:
    """Return the error for a file that holds no rows."""
    return UserError(f"{path} is empty. Check that it is the file that you meant.")


def _read_tabs(path: Path) -> dict[str, list[list[str]]]:
    """Return the rows of each tab of a workbook, as text."""
    from python_calamine import CalamineWorkbook

    data = io.BytesIO(files.read_bytes(path, limits.DOCUMENT_BYTES))
    if zipfile.is_zipfile(data):
        unpacked = sum(member.file_size for member in zipfile.ZipFile(data).infolist())
        limits.DOCUMENT_BYTES.check(unpacked, f"{path}, unpacked,")
    data.seek(0)
    book = CalamineWorkbook.from_filelike(data)
    grids = {tab: book.get_sheet_by_name(tab) for tab in book.sheet_names}
    return {
        tab: [[as_text(value) for value in row] for row in grid.to_python(skip_empty_area=False)]
        for tab, grid in grids.items()
    }


def _read_best_tab(path: Path, scorer: HeaderScorer, row_limit: limits.Limit) -> Table:
    """Read the tab whose header has most of the expected names, and note that others were not."""
    tabs = read_workbook(path, scorer, row_limit)
    best = max(tabs, key=lambda tab: scorer(tabs[tab].normalised_header))
    if others := [tab for tab in tabs if tab != best]:
        tabs[best].notes.append(f"{path.name}: read the tab {best!r}, not {format_names(others)}")
    return tabs[best]


def _clean_chunks(
    chunks: ChunkedTable, has_header: bool, row_limit: limits.Limit, is_held: bool
) -> ChunkedTable:
    """Drop blank rows and columns from a text file's chunks, joining them first if it `is_held`.

    The first chunk decides which columns are blank. A later value in one of them gets a warning.
    """
    table, rest, num_rows = chunks
    if is_held:
        table = replace(table, cells=_concat(table.cells, *rest))
    # Reading one chunk ahead runs a short file's end-of-file checks now.
    rest = chain(list(islice(rest, 1)), rest)
    if (first := _clean_table(table, has_header, row_limit)) is None:
        raise empty_file_error(table.path)
    blank = _find_blank_columns(_drop_blank_rows(table.cells)) if first.width < table.width else []

    def clean_rest() -> Iterator[pd.DataFrame]:
        first_filled_row: dict[int, int] = {}
        for cells in map(_drop_blank_rows, rest):
            for column in blank:
                if (is_filled := cells[column] != "").any():
                    first_filled_row.setdefault(column, is_filled.idxmax())
            yield _drop_columns(cells, blank)
        table.warnings.extend(
            f"{table.path.name}: column {column + 1} is empty down to row {row}, and is ignored. "
            "To use it, name it in a header."
            for column, row in first_filled_row.items()
        )

    return ChunkedTable(first, clean_rest(), num_rows)


def _clean_table(table: Table, has_header: bool, row_limit: limits.Limit) -> Table | None:
    """Drop blank rows and columns and split off any header. Return None if all is blank."""
    cells = _drop_blank_rows(table.cells)
    if cells.empty:
        return None
    if table.title.strip():
        start = f"{table.path.name}: the table starts in row {table.cells.index[0]}"
        table.notes.append(f"{start}, below a title or comments")
    table = replace(table, cells=_drop_columns(cells, _find_blank_columns(cells)))
    table = table.with_header() if has_header else table
    row_limit.check(len(table), table.path)
    return table


def _concat(first: pd.DataFrame, *rest: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([first, *rest]) if rest else first


def _drop_blank_rows(cells: pd.DataFrame) -> pd.DataFrame:
    return drop_rows(cells, [""] * cells.shape[1])


def _find_blank_columns(cells: pd.DataFrame) -> list[int]:
    return [i for i, first in cells.iloc[0].items() if not first and (cells[i] == "").all()]


def _drop_columns(cells: pd.DataFrame, columns: list[int]) -> pd.DataFrame:
    """Drop columns, and renumber the others from 0."""
    return cells.drop(columns=columns).set_axis(range(cells.shape[1] - len(columns)), axis=1)


def _wrap_chunk_errors(path: Path, chunks: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Yield the chunks, turning any parser's exception into a UserError that names the file."""
    with _wrap_errors(path):
        yield from chunks


def _wrap_errors(path: Path) -> AbstractContextManager[None]:
    """Return a context that turns any parser's exception into a UserError that names the file."""
    return wrap_read_errors(
        path, "Check that it is a table, and that its name ends as its format does."
    )
