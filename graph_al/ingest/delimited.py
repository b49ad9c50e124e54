"""Tables in text files."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pandas as pd

from graph_al.errors import UserError
from graph_al.ingest import files, limits
from graph_al.ingest.layout import SPACES, Dialect, Recognise, find_dialect, find_start, is_comment
from graph_al.ingest.sources import Sources
from graph_al.ingest.table import TEXT, Table
from graph_al.wording import counted

SAMPLE_ROWS = 200
_SAMPLE_BYTES = 10_000
_CHUNK_CELLS = 2_000_000
# networkx's write_edgelist ends each line with the edge's attributes.
_ATTRIBUTES = re.compile(
    rb"(?m)^([^\s,;]+([ ,;\t])[^\s,;]+)\2\{(?:.*'weight': (?:np\.\w+\()?([-+.\de]+))?.*\}(?=\r?$)"
)
_REMARK = re.compile(rb"(?m)^(\d+[ \t][-+.\d \t]*?)[ \t]+#.*?(?=\r|$)")  # after an edge's numbers
_MARKDOWN_RULE = re.compile(rb"(?m)^\|?(?: *:?-{2,}:? *\|)+(?: *:?-{2,}:? *)?(?=\r?$)")
_COMMENT_LINE = re.compile(rb"(?m)^(?:[#%]+(?:[ \t][^\r\n]*)?|%%[^\r\n]*)(?=\r|$)")


def read_delimited(
    path: Path, recognise: Recognise, most_rows: limits.Limit, style: Sources, comments: bool
) -> tuple[Table, bool]:
    """The table, and whether its first row is the expected header.

    With `comments`, lines that start with # or % and a space are left out wherever they stand.
    """
    data = _as_utf8(path, most_rows, style.encoding)
    data = _without_extras(data) if comments else data
    if rule := _MARKDOWN_RULE.search(data, 0, _SAMPLE_BYTES):
        data = re.sub(rb" *\| *", b"|", data[: rule.start()] + data[rule.end() :])
    lines = list(islice(io.TextIOWrapper(io.BytesIO(data), "utf-8"), SAMPLE_ROWS))
    if any("\0" in line for line in lines):
        raise ValueError("it is not text")
    dialect = find_dialect(lines, recognise, style.delimiter)
    rows = dialect.split(lines)
    start, named = find_start(rows, recognise)
    if start == len(rows):
        return Table(path, pd.DataFrame()), False

    top = rows[start]
    if dialect.delimiter == SPACES and not top[0].strip("#%"):  # a header within a comment
        top = top[1:]
    below = [row for row in rows[start + 1 :] if not (comments and is_comment(row))]
    if named and _has_row_names(top, below):
        top = ["", *top]
    width = max(map(len, [top, *below]))
    limits.COLUMNS.check(width, path)
    notes = []
    if comments and (b"\n#" in data or b"\n%" in data):
        data, count = _COMMENT_LINE.subn(b"", data)
        if (count := count - sum(map(is_comment, rows[: start + 1]))) > 0:
            notes.append(f"{path.name}: skipped {counted(count, 'comment')} within the table")

    header = [pd.DataFrame([top + [""] * (width - len(top))], dtype=TEXT)] * named
    body = _chunks(path, data, dialect, start + named, width, most_rows)
    cells = pd.concat([*header, *body], ignore_index=True)
    cells.index += start + 1
    for column in range(len(top), width):
        if (spilled := cells[column].str.strip() != "").any():
            raise UserError(
                f"{path}, row {spilled.idxmax()}: there are more cells than in row {start + 1}. "
                f"Put quotes around a value that holds {dialect.delimiter!r}."
            )
    title = "\n".join(" ".join(row).strip() for row in rows[:start])
    warnings = _stray_quotes(path, data, dialect, cells) if b'"' in data else []
    return Table(path, cells, None, dialect.delimiter, title, notes=notes, warnings=warnings), named


def _without_extras(data: bytes) -> bytes:
    """An edge list without the attributes and remarks that networkx allows after an edge."""
    if _ATTRIBUTES.match(data):
        usual = b"1" * (b"'weight'" in data)
        data = _ATTRIBUTES.sub(lambda row: row[1] + row[2] + (row[3] or usual), data)
    if b"#" not in data:
        return data
    if b" #" in data or b"\t#" in data:
        data = _REMARK.sub(rb"\1", data)
    # Elsewhere an id may be a hashtag, but not among numbers.
    starts = {line[:1] for line in data[:_SAMPLE_BYTES].splitlines()[1:]} - {b"#", b""}
    return re.sub(rb"\n#(?=\w)", b"\n# ", data) if b"".join(starts).isdigit() else data


def _has_row_names(top: list[str], below: list[list[str]]) -> bool:
    """R's write.table numbers the rows, and puts nothing above those numbers."""
    rows = enumerate(filter(None, below), 1)
    return len(below) > 1 and all(
        (row[0], len(row)) == (str(n), len(top) + 1) and row[-1] for n, row in rows
    )


def _as_utf8(path: Path, most_rows: limits.Limit, chosen: str | None) -> bytes:
    data = files.content(path, limits.TEXT_BYTES)
    if b'"' not in data:  # then lines are rows, and counting them takes no time
        most_rows.check(data.count(b"\n") - SAMPLE_ROWS, path)
    encoding = chosen or files.encoding(data, path)
    if encoding not in ("ascii", "utf_8"):
        data = data.decode(encoding).encode()
    return data.removeprefix(b"\xef\xbb\xbf")


def _chunks(
    path: Path, data: bytes, dialect: Dialect, start: int, width: int, most_rows: limits.Limit
) -> Iterator[pd.DataFrame]:
    count = 0
    for chunk in pd.read_csv(
        io.BytesIO(data),
        sep=r"\s+" if dialect.delimiter == SPACES else dialect.delimiter,
        skipinitialspace=dialect.padded,
        names=range(width),
        skiprows=start,
        skip_blank_lines=False,
        na_filter=False,
        dtype=TEXT,
        chunksize=max(_CHUNK_CELLS // width, 1),
    ):
        count += len(chunk)
        most_rows.check(count - SAMPLE_ROWS, path)
        limits.CELLS.check(count * width, path)
        yield chunk.fillna("")


def _stray_quotes(path: Path, data: bytes, dialect: Dialect, cells: pd.DataFrame) -> list[str]:
    """A quote that is never closed swallows the rows below it, down to the next quote."""
    long = pd.concat([own[own.str.contains("[\r\n]")] for _, own in cells.items()]).sort_index()
    if long.empty:
        return []
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8")
    rows = csv.reader(
        lines, delimiter=dialect.delimiter, skipinitialspace=dialect.padded, strict=True
    )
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
        if all(line.count(dialect.delimiter) == cells.shape[1] - 1 for line in swallowed):
            return [f"{path.name}, row {row}: a quoted cell holds lines that look like rows."]
    return []
