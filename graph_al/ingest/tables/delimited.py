"""Splits delimited text into rows of cells, with Arrow's CSV parser.

Arrow takes standard CSV with equally long rows. So padding, comments and backslashes are rewritten
first, and rows of each other length are parsed by a further call. No step adds or removes a row.
The quantifiers in the patterns are possessive, so that they cannot backtrack.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from graph_al.ingest import limits
from graph_al.ingest.tables import files
from graph_al.ingest.tables.table import COMMENT_ROW, TEXT
from graph_al.utils.errors import UserError

SPACES = " "  # the delimiter that stands for any run of spaces and tabs
_MAX_TITLE_LINES = 200
_MAX_ROW_BYTES = 2**26
_PLACEHOLDER = b"\xff"  # occurs nowhere in UTF-8


class Dialect(NamedTuple):
    """Describes the syntax of a text table.

    Attributes:
        padded: whether spaces around a delimiter are dropped.
        comment: a pattern for the start of a comment line, or b"" if there are no comments.
    """

    delimiter: str
    padded: bool = False
    comment: bytes = b""

    def patterns(self) -> tuple[bytes, bytes, bytes]:
        """Return patterns for a standard quoted cell, for any quoted cell, and for a comment."""
        ends = re.escape(self.delimiter.encode()) + b"\t" * (self.delimiter == SPACES) + rb"\r\n"
        start = rb'(?<![^%s])%s"' % (ends, b" *+" * (self.padded and self.delimiter != SPACES))
        end = rb'"(?=[%s]| ++[%s]|\Z)' % (ends, ends)
        standard = rb'%s(?:[^"]++|"")*+%s' % (start, end)
        # The others have backslashes before their quotes, or text after the closing one.
        quoted = rb'%s|%s(?:(?:[^"\\]++|\\.)*+%s|[^"\r\n]*+")' % (standard, start, end)
        return standard, quoted, rb"(?<![^\r\n])(?:%s)[^\r\n]*+" % (self.comment or b"(?!)")


def read_cells(
    path: Path, chunks: Iterable[bytes], dialect: Dialect, width: int
) -> Iterator[pd.DataFrame]:
    """Parse chunks of whole lines into frames of text, indexed by row number from 1.

    A frame has at least `width` columns, and NA where a row has no cell. A comment becomes a row
    that holds only `COMMENT_ROW`.

    Raises:
        UserError: if a quote is not closed.
    """
    num_rows, rest = 0, b""
    for chunk in chunks:
        chunk, rest = _cut_after_rows(rest + chunk, dialect)
        if len(rest) > _MAX_ROW_BYTES and not chunk:
            break
        if chunk:
            numbers, groups = zip(*_parse(chunk, dialect, width), strict=True)
            widest = max(group.num_columns for group in groups)
            if widest > width:  # one long row would give every row as many cells
                name = f"{path}, with a row of {widest:,} cells,"
                limits.check_table(name, sum(map(len, groups)), widest, limits.EDGES, True)
            table = pa.concat_tables(groups, promote_options="default")
            table = table.take(np.argsort(np.concatenate(numbers))) if groups[1:] else table
            columns = {i: pd.array(cells, TEXT) for i, cells in enumerate(table.columns)}
            yield pd.DataFrame(columns, pd.RangeIndex(len(table)) + num_rows + 1, copy=False)
            num_rows += len(table)
    if rest:
        raise _open_quote_error(path, num_rows + 1)


def split_rows(text: bytes, dialect: Dialect, path: Path | None = None) -> list[list[str]]:
    """Parse text into a list of cells for each row.

    With a `path`, the text is that whole file, and is read as `read_cells` would. Without one, it
    is a sample that may end within quotes, and its comments are split like other rows.
    """
    text, rest = _cut_after_rows(text, dialect) if path else (text, b"")
    rows: dict[int, list[str]] = {}
    for numbers, group in _parse(text, dialect, 1, keep_comments=not path):
        cells = zip(*(column.to_pylist() for column in group.columns), strict=True)
        rows.update(zip(numbers, map(list, cells), strict=True))
    if rest:
        raise _open_quote_error(path, len(rows) + 1 if text else 1)
    return [rows[number] for number in sorted(rows)]


def count_rows(path: Path, row_limit: limits.Limit, is_held: bool) -> int:
    """Return a lower bound on the rows, from the line ends outside quotes, and check the limits."""
    num_rows, num_quotes = -_MAX_TITLE_LINES, 0
    for chunk in files.read_chunks(path, limits.TEXT_BYTES if is_held else limits.EDGE_BYTES):
        codes = np.frombuffer(chunk, np.uint8)
        is_end = codes == ord("\n" if b"\n" in chunk else "\r")
        if num_quotes % 2 or (b'"' in chunk and re.search(rb'"(?<![^\s,;|]")', chunk)):
            is_quote = codes == ord('"')
            is_end &= np.logical_xor.accumulate(is_quote) == num_quotes % 2
            num_quotes += int(np.count_nonzero(is_quote))
        row_limit.check(num_rows := num_rows + int(np.count_nonzero(is_end)), path)
    return max(num_rows, 0)


def _open_quote_error(path: Path | None, row: int) -> UserError:
    return UserError(
        f"{path}, row {row}: a quote is opened and not closed, so the next rows run into this one. "
        "Remove it, or close it."
    )


def _cut_after_rows(text: bytes, dialect: Dialect) -> tuple[bytes, bytes]:
    """Cut whole lines before the first row in which a quote is not closed."""
    if b'"' not in text:
        return text, b""
    _, quoted, comment = dialect.patterns()
    marks = re.escape(dialect.delimiter.encode()) + b"\t" * (dialect.delimiter == SPACES)
    unquoted = rb'(?!%s")[^\r\n%s]++' % (b" *+" * dialect.padded, marks)
    rows = rb"(?:(?:[%s]|%s|%s|%s)*+(?:[\r\n]++|\Z))*+" % (marks, comment, quoted, unquoted)
    end = re.match(rows, text).end()  # type: ignore[union-attr]
    return text[:end], text[end:]


def _parse(
    text: bytes, dialect: Dialect, width: int, keep_comments: bool = False
) -> list[tuple[Any, pa.Table]]:
    """Return the numbers and the cells of the rows of each length, starting with `width`."""
    others: dict[int, dict[int, str]] = defaultdict(dict)

    def collect(row: Any) -> str:
        others[row.actual_columns][row.number] = row.text
        return "skip"

    def read(data: bytes, count: int) -> pa.Table:
        names = list(map(str, range(count)))
        return pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data), column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter, ignore_empty_lines=False, invalid_row_handler=collect
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )

    text = _standardise(text, dialect, keep_comments)
    table = read(text if text.endswith((b"\r", b"\n")) else text + b"\n", width)
    taken = [number - 1 for rows in others.values() for number in rows]
    numbers = np.delete(np.arange(1, len(table) + len(taken) + 1, dtype=np.int32), taken)
    return [(numbers, table)] + [
        (list(rows), read("\n".join([*rows.values(), ""]).encode(), count))
        for count, rows in list(others.items())
    ]


def _standardise(text: bytes, dialect: Dialect, keep_comments: bool) -> bytes:
    """Rewrite comments, backslashes before quotes, and padding, as standard CSV."""
    standard, quoted, comment = dialect.patterns()

    def rewrite(match: re.Match[bytes]) -> bytes:
        if match[1]:
            return match[1].replace(b'"', b"") if keep_comments else COMMENT_ROW.encode()
        if b'\\"' not in match[0] or re.fullmatch(standard, match[0]):
            return match[0]
        return re.sub(rb'\\(["\\])', lambda pair: pair[1].replace(b'"', b'""'), match[0])

    if b'\\"' in text or (dialect.comment and (b"#" in text or b"%" in text)):
        # The look-ahead lets the search skip quickly to the next candidate.
        text = re.sub(rb'(?=[#%%" ])(?:(%s)|%s)' % (comment, quoted), rewrite, text)
    if not dialect.padded:
        return text
    parts = re.split(b"(%s)" % quoted, text) if b'"' in text else [text]
    bare, delimiter = _PLACEHOLDER.join(parts[::2]), dialect.delimiter.encode()
    bare = b"\n" + (bare.replace(b"\t", b" ") if dialect.delimiter == SPACES else bare) + b"\n"
    for mark in (delimiter, b"\r", b"\n"):
        if b" " + mark in bare or mark + b" " in bare:
            pattern = f" *{re.escape(mark.decode())} *"
            bare = pc.replace_substring_regex(pa.array([bare]), pattern, mark)[0].as_py()
    parts[::2] = bare[1:-1].split(_PLACEHOLDER)
    parts[1::2] = [cell.lstrip() for cell in parts[1::2]]
    return b"".join(parts)
