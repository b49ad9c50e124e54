"""Reads CSV, TSV and other delimited text files in chunks."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from graph_al.ingest import limits
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import line_filters, sniffing, text_chunks
from graph_al.ingest.tables.csv_parsers import parse_later_chunk, parse_with_pandas
from graph_al.ingest.tables.sniffing import Dialect, HeaderScorer, is_comment
from graph_al.ingest.tables.table import TEXT, ChunkedTable, Table
from graph_al.utils.errors import UserError
from graph_al.utils.messages import format_count


@dataclass
class _TextFile:
    """Reads a text file as often as needed, with syntax that is not CSV's stripped."""

    path: Path
    encoding: str
    allows_comments: bool  # and networkx's edge attributes, as in an edge list

    def read_chunks(self, comment_counts: list[int] | None = None) -> Iterator[bytes]:
        """Yield UTF-8 chunks of lines. With `comment_counts`, blank out and count comment lines."""
        chunks = text_chunks.read_utf8(self.path, self.encoding)
        if self.allows_comments:
            chunks = line_filters.strip_networkx_syntax(chunks)
        chunks = line_filters.strip_markdown(chunks)
        if self.allows_comments and comment_counts is not None:
            return line_filters.strip_comments(chunks, comment_counts)
        return chunks


@dataclass
class _TextLayout:
    """Holds what was sniffed from the first lines of a text file."""

    dialect: Dialect
    title_rows: list[list[str]]  # all rows above the table
    first_row: list[str]
    has_header: bool  # whether the first row is the expected header
    width: int  # of the widest row in the sample
    num_comments: int  # down to and including the first row


def read_delimited(
    path: Path,
    scorer: HeaderScorer,
    row_limit: limits.Limit,
    options: Sources,
    comments: bool,
    is_held: bool,
) -> tuple[ChunkedTable, bool]:
    """Start reading a text file. The arguments are those of `reader.read_table`.

    Returns:
        The table, and whether its first row, which is left among the cells, is the expected
        header. The table's notes and warnings are complete once its last chunk has been read.
    """
    num_rows, file, layout = _inspect(path, scorer, row_limit, options, comments, is_held)
    if layout is None:
        return ChunkedTable(Table(path, pd.DataFrame()), iter(()), 0), False
    title = "\n".join(" ".join(row).strip() for row in layout.title_rows)
    table = Table(path, pd.DataFrame(), None, layout.dialect.delimiter, title)
    chunks = _parse_chunks(file, layout, table)
    return ChunkedTable(replace(table, cells=next(chunks)), chunks, num_rows), layout.has_header


def count_text_rows(path: Path, row_limit: limits.Limit, options: Sources, is_held: bool) -> int:
    """Return a lower bound on a text file's rows, and check its limits, without parsing it."""
    # A table that is not held is an edge list, which may have comments.
    return _inspect(path, lambda _: 0, row_limit, options, not is_held, is_held)[0]


def _inspect(
    path: Path,
    scorer: HeaderScorer,
    row_limit: limits.Limit,
    options: Sources,
    comments: bool,
    is_held: bool,
) -> tuple[int, _TextFile, _TextLayout | None]:
    """Estimate a file's rows, detect its encoding and layout, and check it against the limits."""
    byte_limit = limits.TEXT_BYTES if is_held else limits.EDGE_BYTES
    num_rows = text_chunks.estimate_rows(path, row_limit, byte_limit)
    file = _TextFile(path, options.encoding or text_chunks.detect_encoding(path), comments)
    if layout := _sniff_layout(file, scorer, options.delimiter):
        limits.check_table(path, num_rows, layout.width, row_limit, is_held)
    return num_rows, file, layout


def _sniff_layout(
    file: _TextFile, scorer: HeaderScorer, delimiter: str | None
) -> _TextLayout | None:
    """Guess the layout from the first lines, or return None if they hold no table."""
    sample = list(islice(_decode_lines(file.read_chunks()), sniffing.SAMPLE_ROWS))
    if any("\0" in line for line in sample):
        raise ValueError("it is not text")
    dialect = sniffing.sniff_dialect(sample, scorer, delimiter)
    rows = dialect.split(sample)
    start, has_header = sniffing.find_table_start(rows, scorer)
    if start == len(rows):
        return None
    first_row = rows[start]
    if dialect.delimiter == sniffing.SPACES and not first_row[0].strip("#%"):
        first_row = first_row[1:]  # a header within a comment
    body = [row for row in rows[start + 1 :] if not (file.allows_comments and is_comment(row))]
    if has_header and _has_row_names(first_row, body):
        first_row = ["", *first_row]
    width = max(map(len, [first_row, *body]))
    num_comments = sum(map(is_comment, rows[: start + 1]))
    return _TextLayout(dialect, rows[:start], first_row, has_header, width, num_comments)


def _parse_chunks(file: _TextFile, layout: _TextLayout, table: Table) -> Iterator[pd.DataFrame]:
    """Yield the cells of each chunk, and after the last add notes and warnings to `table`."""
    path, dialect, width, first_row = file.path, layout.dialect, layout.width, layout.first_row
    comment_counts: list[int] = []
    chunks = text_chunks.align_to_rows(file.read_chunks(comment_counts), dialect)
    offset, multiline = len(layout.title_rows), []
    for number, chunk in enumerate(chunks):
        if number:
            cells = parse_later_chunk(chunk, dialect, width, offset)
        else:
            header = pd.DataFrame([first_row + [""] * (width - len(first_row))], dtype=TEXT)
            cells = parse_with_pandas(chunk, dialect, width, offset + layout.has_header)
            cells = pd.concat([header, cells]) if layout.has_header else cells
        cells.index = pd.RangeIndex(offset + 1, offset + 1 + len(cells))
        offset += len(cells)
        _check_width(path, cells, layout)
        if b'"' in chunk:
            multiline += [column[_is_multiline(column)] for _, column in cells.items()]
        yield cells
    if (count := sum(comment_counts) - layout.num_comments) > 0:
        table.notes.insert(
            0, f"{path.name}: skipped {format_count(count, 'comment')} within the table"
        )
    if any(map(len, multiline)):
        table.warnings.extend(_check_quotes(file, layout, pd.concat(multiline).sort_index()))


def _check_width(path: Path, cells: pd.DataFrame, layout: _TextLayout) -> None:
    """Raise UserError if a row has a value beyond the last column of the first row."""
    for column in range(len(layout.first_row), layout.width):
        if (is_filled := cells[column].str.strip() != "").any():
            raise UserError(
                f"{path}, row {is_filled.idxmax()}: there are more cells than in row "
                f"{len(layout.title_rows) + 1}. Put quotes around a value that holds "
                f"{layout.dialect.delimiter!r}."
            )


def _decode_lines(chunks: Iterable[bytes]) -> Iterator[str]:
    return chain.from_iterable(io.TextIOWrapper(io.BytesIO(chunk), "utf-8") for chunk in chunks)


def _is_multiline(cells: pd.Series) -> pd.Series:
    return cells.str.contains("\n", regex=False) | cells.str.contains("\r", regex=False)


def _has_row_names(header: list[str], body: list[list[str]]) -> bool:
    """Return whether rows start with 1, 2, ... under no column name, as R's write.table writes."""
    rows = enumerate(filter(None, body), 1)
    return len(body) > 1 and all(
        (row[0], len(row)) == (str(n), len(header) + 1) and row[-1] for n, row in rows
    )


def _check_quotes(file: _TextFile, layout: _TextLayout, multiline: pd.Series) -> list[str]:
    """Look for an unclosed quote, which swallows the rows below it down to the next quote.

    Args:
        multiline: the cells that span several lines, indexed and sorted by row.

    Returns:
        A warning if such a cell is validly quoted but seems to contain rows, or else [].

    Raises:
        UserError: if the row of such a cell is not valid CSV.
    """
    delimiter, padded = layout.dialect
    lines = _decode_lines(file.read_chunks(comment_counts=[]))
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded, strict=True)
    for row in range(1, multiline.index[-1] + 1):
        try:
            next(rows, None)
        except csv.Error:
            if row in multiline.index:
                raise UserError(
                    f"{file.path}, row {row}: a quote is opened and not closed, so the next rows "
                    "run into this one. Remove it, or close it."
                ) from None
    for row, cell in multiline.items():
        if all(line.count(delimiter) == layout.width - 1 for line in cell.splitlines()[1:]):
            return [f"{file.path.name}, row {row}: a quoted cell holds lines that look like rows."]
    return []
