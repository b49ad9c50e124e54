"""Reads a table in any supported format, and counts each row as data, a header or set aside."""

import io
import json
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from graph_al.ingest import limits
from graph_al.ingest.report import RowCounts
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import delimited, files, sniffing
from graph_al.ingest.tables.parquet_and_frames import chunk_frame, chunk_parquet, open_parquet
from graph_al.ingest.tables.sniffing import SAMPLE_ROWS, HeaderScorer, Row, count_filled, is_comment
from graph_al.ingest.tables.table import TEXT, Table, as_text, table_from_records
from graph_al.utils.errors import UserError, wrap_read_errors
from graph_al.utils.messages import format_names

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET_SUFFIXES = (".parquet", ".pq")
_REMEDY = "Check that it is a table, and that its name ends as its format does."
_MAX_CHECKED_COLUMNS = 50
# networkx's write_edgelist ends each line with the edge's attributes.
_ATTRIBUTES = re.compile(
    rb"(?<![^\r\n])([^{\r\n]++)(?<=[ ,;\t])\{(?=\}|'[^'\r\n]*+':)([^\r\n]*+)(?<=\})"
)
_TUPLE = re.compile(rb"(?<!\S)\([^(),\"\r\n]*+,[^()\"\r\n]*+\)(?!\S)")
_LINE = re.compile(rb"(?!\Z)[^\r\n]*+\r?\n?")
_WEIGHT = re.compile(rb"'weight': (?:np\.\w++\()?([-+.\de]++)")
_TRAILING_COMMENT = re.compile(rb"(?<![^\r\n])(\d++(?:[ \t]++[-+.\d]++)++)[ \t]++#[^\r\n]*+")


def read_table(
    source: Any, scorer: HeaderScorer, row_limit: limits.Limit, options: Sources
) -> Table:
    """Read a whole table into memory.

    Args:
        source: a pandas frame, or the `Path` of a text, JSON Lines or Parquet file or a workbook.
            Of a workbook, the tab with most of the expected names is read, else the first.
        scorer: counts the expected column names in a row. A text file or a tab gets a header
            only if it starts with such a row.
        row_limit: the limit on the number of rows.
        options: the user's options, of which `encoding` and `delimiter` are used.

    Returns:
        The table, without its title, its blank rows and its blank unnamed columns.

    Raises:
        UserError: if the file is empty, malformed, not a table, or past a limit.
    """
    return next(read_chunks(source, scorer, row_limit, options, is_held=True))


def read_chunks(
    source: Any,
    scorer: HeaderScorer,
    row_limit: limits.Limit,
    options: Sources,
    of_edges: bool = False,
    is_held: bool = False,
) -> Iterator[Table]:
    """Yield a table in chunks. See `read_table` for the arguments and the errors.

    Only the first chunk has the header and the counts of rows: pass the others to its `with_chunk`.
    A workbook, JSON Lines, and any table that `is_held` come as one chunk.
    """
    if not isinstance(source, Path):
        yield from chunk_frame(source, "the frame", row_limit, is_held)
        return
    if (suffix := files.detect_format(source)) == ".json":
        raise UserError(f"{source} is JSON, not a table. Save it as CSV, JSON Lines or Parquet.")
    with wrap_read_errors(source, _REMEDY):
        if suffix in _PARQUET_SUFFIXES:
            yield from chunk_parquet(source, row_limit, is_held)
        elif suffix in WORKBOOK_SUFFIXES:
            yield _read_best_tab(source, scorer, row_limit)
        elif suffix == ".jsonl":
            yield _read_json_lines(source, row_limit, options.encoding)
        else:
            yield from _chunk_text(source, scorer, row_limit, options, of_edges, is_held)


def count_rows(path: Path, row_limit: limits.Limit, options: Sources, is_held: bool) -> int:
    """Return a lower bound on the rows of a text or Parquet file, without parsing it.

    Raises:
        UserError: if the file is past a limit.
    """
    if files.detect_format(path) in _PARQUET_SUFFIXES:
        return open_parquet(path, row_limit, is_held).metadata.num_rows
    num_rows = delimited.count_rows(path, row_limit, is_held)
    if is_held and files.detect_format(path) != ".jsonl":
        *_, rows = _sniff_text(path, lambda _: 0, options, of_edges=False)
        limits.check_table(path, num_rows, len(rows[len(rows) // 2]), row_limit, is_held)
    return num_rows


def read_workbook(path: Path, scorer: HeaderScorer, row_limit: limits.Limit) -> dict[str, Table]:
    """Read each tab that is not empty, by its name. See `read_table` for arguments and errors."""
    from python_calamine import CalamineWorkbook

    tables = {}
    with wrap_read_errors(path, _REMEDY):
        data = io.BytesIO(files.read_bytes(path, limits.DOCUMENT_BYTES))
        if zipfile.is_zipfile(data):
            unpacked = sum(member.file_size for member in zipfile.ZipFile(data).infolist())
            limits.DOCUMENT_BYTES.check(unpacked, f"{path}, unpacked,")
        data.seek(0)
        book = CalamineWorkbook.from_filelike(data)
        for tab in book.sheet_names:
            grid = book.get_sheet_by_name(tab).to_python(skip_empty_area=False)
            rows = [list(map(as_text, row)) for row in grid]
            start, has_header = sniffing.find_start(rows[:SAMPLE_ROWS], scorer, False)
            if any(map(count_filled, rows[start:])):
                cells = pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype=TEXT)
                tables[tab], _ = _build_table(Table(path, cells), rows[: start + 1], has_header)
                limits.check_table(path, len(tables[tab]), tables[tab].width, row_limit, True)
    if not tables:
        raise empty_file_error(path)
    return tables


def empty_file_error(path: Path) -> UserError:
    """Return the error for a file that holds no rows."""
    return UserError(f"{path} is empty. Check that it is the file that you meant.")


def _read_best_tab(path: Path, scorer: HeaderScorer, row_limit: limits.Limit) -> Table:
    """Read the tab whose header has most of the expected names, and note that others were not."""
    tabs = read_workbook(path, scorer, row_limit)
    best = max(tabs, key=lambda tab: scorer(tabs[tab].normalised_header))
    if others := [tab for tab in tabs if tab != best]:
        tabs[best].notes.append(f"{path.name}: read the tab {best!r}, not {format_names(others)}")
    return tabs[best]


def _read_json_lines(path: Path, row_limit: limits.Limit, encoding: str | None) -> Table:
    """Read a file with a JSON object in each line, whose keys are the columns."""
    records, text = [], files.read_text(path, limits.DOCUMENT_BYTES, encoding)
    for number, line in enumerate(io.StringIO(text), 1):
        with wrap_read_errors(f"{path}, row {number}", "Each line must hold one JSON object."):
            records.append({**json.loads(line.strip() or "{}")})
    if not any(records):
        raise empty_file_error(path)
    limits.check_table(path, len(records), len(set().union(*records)), row_limit, in_memory=True)
    return table_from_records(path, records).drop_non_data()


def _chunk_text(
    path: Path,
    scorer: HeaderScorer,
    row_limit: limits.Limit,
    options: Sources,
    of_edges: bool,
    is_held: bool,
) -> Iterator[Table]:
    """Yield delimited text in chunks, with the layout that its first rows show.

    Text that is `of_edges` may have comments anywhere, rows of several lengths, and networkx's edge
    attributes, which become weights.
    """
    num_rows = delimited.count_rows(path, row_limit, is_held)
    chunks, dialect, rows = _sniff_text(path, scorer, options, of_edges)
    start, has_header = sniffing.find_start(rows, scorer, may_be_ragged=of_edges)
    if start == len(rows):
        raise empty_file_error(path)
    if dialect.delimiter == delimited.SPACES and not rows[start][0].strip("#%"):
        del rows[start][0]  # a header within a comment
    if _has_row_names(rows[start], rows[start + 1 :]):
        rows[start].insert(0, "")
    limits.check_table(path, num_rows, len(rows[start]), row_limit, is_held)

    usual_width = len(rows[-1]) if count_filled(rows[-1]) > 1 else len(rows[start])
    frames = delimited.read_cells(path, chunks, dialect, usual_width)
    first = [next(frames)]
    while (is_held or first[-1].index[-1] <= start) and (more := next(frames, None)) is not None:
        first.append(more)
    # Reading one chunk ahead finds an unclosed quote in a short file now.
    frames = chain(list(islice(frames, 1)), frames)
    table = Table(path, pd.concat(first), delimiter=dialect.delimiter, has_comments=of_edges)
    table, columns = _build_table(table, rows[: start + 1], has_header)
    row_limit.check(len(table), path)
    table.warnings.extend(_check_multiline_cells(table))
    yield replace(table, expected_rows=num_rows)
    yield from (Table(path, _select_columns(table, cells, columns)) for cells in frames)


def _sniff_text(
    path: Path, scorer: HeaderScorer, options: Sources, of_edges: bool
) -> tuple[Iterator[bytes], delimited.Dialect, list[list[str]]]:
    """Return a text file's chunks in UTF-8, its dialect, and the cells of its first rows."""
    chunks: Iterator[bytes] = map(str.encode, files.decode_chunks(path, options.encoding))
    chunks = _strip_networkx_syntax(chunks) if of_edges else chunks
    head: list[bytes] = []
    lines: list[bytes] = []
    while len(lines) < SAMPLE_ROWS and (chunk := next(chunks, b"")):
        head.append(chunk)
        lines += [line[0] for line in islice(_LINE.finditer(chunk), SAMPLE_ROWS - len(lines))]
    dialect = sniffing.sniff_dialect(lines, scorer, options.delimiter, of_edges)
    return chain(iter(head), chunks), dialect, delimited.split_rows(b"".join(lines), dialect)


def _check_multiline_cells(table: Table) -> list[str]:
    """Return a warning if two stray quotes seem to have made one cell of several rows."""
    for _, cells in table.cells.iloc[:, :_MAX_CHECKED_COLUMNS].items():
        for row, cell in cells[cells.str.contains("[\r\n]")].items():
            if {line.count(table.delimiter) for line in cell.splitlines()[1:]} == {table.width - 1}:
                return [
                    f"{table.path.name}, row {row}: a quoted cell holds lines that look like rows."
                ]
    return []


def quote_tuples(text: bytes) -> bytes:
    """Put quotes around ids such as (0, 1), if a line starts with one, as networkx writes grids."""
    if b"(" not in text or not _TUPLE.match(text, text.find(b"\n(") + 1):
        return text
    return _TUPLE.sub(rb'"\g<0>"', text)


def _strip_networkx_syntax(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Reduce each edge's attribute dictionary to its weight, and drop comments after an edge."""

    def keep_weight(row: re.Match[bytes]) -> bytes:
        weight = _WEIGHT.search(row[2])
        return row[1] + (weight[1] if weight else b"1" * has_weights)

    has_attributes = has_weights = False
    for number, chunk in enumerate(map(quote_tuples, chunks)):
        if not number and _ATTRIBUTES.match(chunk):
            has_attributes, has_weights = True, b"'weight'" in chunk
        if has_attributes:
            chunk = _ATTRIBUTES.sub(keep_weight, chunk)
        has_remarks = b"#" in chunk and (b" #" in chunk or b"\t#" in chunk)
        yield _TRAILING_COMMENT.sub(rb"\1", chunk) if has_remarks else chunk


def _has_row_names(header: Row, body: Sequence[Row]) -> bool:
    """Return whether the rows start with 1, 2, ... or the header's names, under no column name.

    R's write.table writes tables and matrices so.
    """
    body = [row for row in body if count_filled(row)]
    if len(body) < 2 or any(len(row) != len(header) + 1 or not row[-1] for row in body):
        return False
    names = [row[0] for row in body]
    are_numbers = names == [str(n + 1) for n in range(len(body))] and not header[0].isdecimal()
    return are_numbers or (len(header) > 2 and names == list(header[: len(names)]))


def _build_table(table: Table, top: Sequence[Row], has_header: bool) -> tuple[Table, list[int]]:
    """Take the title and the header off a file's cells, and drop blank rows and columns.

    Args:
        top: the rows of the title, and then the table's first row.

    Returns:
        The table, and which of the file's columns it kept.
    """
    (*title, first_row), cells = top, table.cells.iloc[len(top) :]
    first = pd.DataFrame([first_row], index=[len(top)], dtype=TEXT)
    cells = pd.concat([first, cells])
    counts = RowCounts(table.path.name, total=len(title) + len(cells), data=len(cells))
    for number, row in enumerate(title, 1):
        reason = "comment" if is_comment(row) else "title" if count_filled(row) else "blank"
        counts.add_set_aside([number], reason)
        if reason == "title" and count_filled(row) >= (
            count_filled(first_row) if has_header else 2
        ):
            table.warnings.append(
                f"{table.path.name}: row {number}, {format_names(row)}, is read as a title. If it "
                "is data, move it further down."
            )
    is_filled = {i: bool(cell.strip()) for i, cell in enumerate(first_row)}
    may_grow = table.has_comments and not has_header
    columns = [
        i
        for i in cells
        if is_filled.get(i) or ((may_grow or i in is_filled) and _holds_text(cells[i]).any())
    ]
    text = "\n".join(" ".join(row).strip() for row in title)
    table = replace(table, title=text, rows=counts, is_ragged=columns[-1] >= len(first_row))
    table = replace(table, cells=_select_columns(table, cells, columns)).drop_non_data()
    return table.with_header() if has_header and len(table) else table, columns


def _select_columns(table: Table, cells: pd.DataFrame, columns: list[int]) -> pd.DataFrame:
    """Return these columns, numbered from 0, or raise UserError if another one holds a value."""
    for column in cells.columns.difference(columns):
        if (is_filled := _holds_text(cells[column])).any():
            raise UserError(
                f"{table.path}, row {is_filled.idxmax()}: there are more cells than in the first "
                f"row. Put quotes around a value that holds {table.delimiter!r}, and write a quote "
                'within it as "", not with a backslash. Or name every column in a header.'
            )
    kept = {new: cells[old].fillna("") if old in cells else "" for new, old in enumerate(columns)}
    return pd.DataFrame(kept, cells.index, dtype=TEXT, copy=False)


def _holds_text(cells: pd.Series) -> pd.Series:
    return cells.fillna("").str.strip() != ""
