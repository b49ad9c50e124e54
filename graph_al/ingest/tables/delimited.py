"""Tables in text files."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from graph_al.ingest import limits
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import lines
from graph_al.ingest.tables.extras import without_comments, without_extras, without_markdown
from graph_al.ingest.tables.layout import (
    SAMPLE_ROWS,
    SPACES,
    Dialect,
    Recognise,
    find_dialect,
    find_start,
    is_comment,
)
from graph_al.ingest.tables.parsing import first_cells, later_cells
from graph_al.ingest.tables.table import TEXT, Pieces, Table
from graph_al.utils.errors import UserError
from graph_al.utils.messages import counted


@dataclass
class _Text:
    """A file's text, without what does not belong to its table. It can be gone through again."""

    path: Path
    encoding: str
    has_extras: bool  # as edge lists may

    def blocks(self) -> Iterator[bytes]:
        blocks = lines.utf8_lines(self.path, self.encoding)
        return without_markdown(without_extras(blocks) if self.has_extras else blocks)


@dataclass
class _Layout:
    dialect: Dialect
    above: list[list[str]]  # the rows of the title
    top: list[str]  # the first row
    named: bool  # whether that is the expected header
    width: int
    comments: int  # down to the first row


def read_delimited(
    path: Path,
    recognise: Recognise,
    most_rows: limits.Limit,
    style: Sources,
    comments: bool,
    is_held: bool,
) -> tuple[Pieces, bool]:
    """The table, and whether its first row is the expected header.

    With `comments`, lines that start with # or % and a space are left out wherever they stand.
    A table that `is_held` as a whole has tighter limits. Its notes are whole after the last piece.
    """
    rows, text, layout = _measured(path, recognise, most_rows, style, comments, is_held)
    if layout is None:
        return Pieces(Table(path, pd.DataFrame()), iter(()), 0), False
    title = "\n".join(" ".join(row).strip() for row in layout.above)
    table = Table(path, pd.DataFrame(), None, layout.dialect.delimiter, title)
    pieces = _pieces(text, layout, table)
    return Pieces(replace(table, cells=next(pieces)), pieces, rows), layout.named


def count_text_rows(path: Path, most_rows: limits.Limit, style: Sources, is_held: bool) -> int:
    """With the checks of `read_delimited` that need no parsing. Only edges are not held."""
    return _measured(path, lambda _: 0, most_rows, style, not is_held, is_held)[0]


def _measured(
    path: Path,
    recognise: Recognise,
    most_rows: limits.Limit,
    style: Sources,
    comments: bool,
    is_held: bool,
) -> tuple[int, _Text, _Layout | None]:
    rows = lines.count_rows(path, most_rows, limits.TEXT_BYTES if is_held else limits.EDGE_BYTES)
    text = _Text(path, style.encoding or lines.encoding_of(path), comments)
    if layout := _layout(text, recognise, style.delimiter):
        limits.check_table(path, rows, layout.width, most_rows, is_held)
    return rows, text, layout


def _layout(text: _Text, recognise: Recognise, delimiter: str | None) -> _Layout | None:
    """None if there is no table."""
    sample = list(islice(_lines(text.blocks()), SAMPLE_ROWS))
    if any("\0" in line for line in sample):
        raise ValueError("it is not text")
    dialect = find_dialect(sample, recognise, delimiter)
    rows = dialect.split(sample)
    start, named = find_start(rows, recognise)
    if start == len(rows):
        return None
    top = rows[start]
    if dialect.delimiter == SPACES and not top[0].strip("#%"):  # a header within a comment
        top = top[1:]
    below = [row for row in rows[start + 1 :] if not (text.has_extras and is_comment(row))]
    if named and _has_row_names(top, below):
        top = ["", *top]
    width = max(map(len, [top, *below]))
    return _Layout(
        dialect, rows[:start], top, named, width, sum(map(is_comment, rows[: start + 1]))
    )


def _pieces(text: _Text, layout: _Layout, table: Table) -> Iterator[pd.DataFrame]:
    """Notes and warnings go to `table` at the end."""
    path, dialect, width, top = text.path, layout.dialect, layout.width, layout.top
    comments: list[int] = []

    def blocks() -> Iterator[bytes]:
        return without_comments(text.blocks(), comments) if text.has_extras else text.blocks()

    above, long = len(layout.above), []
    for number, block in enumerate(lines.whole_rows(blocks(), dialect)):
        if number:
            cells = later_cells(block, dialect, width, above)
        else:
            header = [pd.DataFrame([top + [""] * (width - len(top))], dtype=TEXT)] * layout.named
            cells = pd.concat([*header, first_cells(block, dialect, width, above + layout.named)])
        cells.index = pd.RangeIndex(above + 1, above + 1 + len(cells))
        above += len(cells)
        _check_width(path, cells, layout)
        if b'"' in block:
            long += [own[_has_breaks(own)] for _, own in cells.items()]
        yield cells
    if (count := sum(comments) - layout.comments) > 0:
        table.notes.insert(0, f"{path.name}: skipped {counted(count, 'comment')} within the table")
    if any(map(len, long)):
        table.warnings.extend(_stray_quotes(path, blocks(), layout, pd.concat(long).sort_index()))


def _check_width(path: Path, cells: pd.DataFrame, layout: _Layout) -> None:
    for column in range(len(layout.top), layout.width):
        if (spilled := cells[column].str.strip() != "").any():
            raise UserError(
                f"{path}, row {spilled.idxmax()}: there are more cells than in row "
                f"{len(layout.above) + 1}. Put quotes around a value that holds "
                f"{layout.dialect.delimiter!r}."
            )


def _lines(blocks: Iterable[bytes]) -> Iterator[str]:
    return chain.from_iterable(io.TextIOWrapper(io.BytesIO(own), "utf-8") for own in blocks)


def _has_breaks(cells: pd.Series) -> pd.Series:
    return cells.str.contains("\n", regex=False) | cells.str.contains("\r", regex=False)


def _has_row_names(top: list[str], below: list[list[str]]) -> bool:
    """R's write.table numbers the rows, and puts nothing above those numbers."""
    rows = enumerate(filter(None, below), 1)
    return len(below) > 1 and all(
        (row[0], len(row)) == (str(n), len(top) + 1) and row[-1] for n, row in rows
    )


def _stray_quotes(
    path: Path, blocks: Iterable[bytes], layout: _Layout, long: pd.Series
) -> list[str]:
    """A quote that is never closed swallows the rows below it, down to the next quote.

    `long` are the cells of several lines, by their rows.
    """
    delimiter, padded = layout.dialect
    rows = csv.reader(_lines(blocks), delimiter=delimiter, skipinitialspace=padded, strict=True)
    for row in range(1, long.index[-1] + 1):
        try:
            next(rows, None)
        except csv.Error:
            if row in long.index:
                raise UserError(
                    f"{path}, row {row}: a quote is opened and not closed, so the next rows run "
                    "into this one. Remove it, or close it."
                ) from None
    for row, cell in long.items():
        swallowed = cell.splitlines()[1:]
        if all(line.count(delimiter) == layout.width - 1 for line in swallowed):
            return [f"{path.name}, row {row}: a quoted cell holds lines that look like rows."]
    return []
