"""Where a table starts in a file, and what separates its cells."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from graph_al.ingest.tables.names import plain_name

Row = Sequence[str]
# How many of the expected column names a row holds. It is given the row's `plain_name`s.
Recognise = Callable[[list[str]], int]

SPACES = " "
SAMPLE_ROWS = 200  # from which the layout is guessed
_DELIMITERS = "\t;,|"  # on a tie the first wins: a semicolon file may have decimal commas
KONECT_HEADER = re.compile(r"%\s*(sym|asym|bip)\b")
_COMMENT = re.compile(rf"[#%]+(\s|$)|%%|//(\s|$)|sep=|{KONECT_HEADER.pattern}")
_TITLE_ROWS, _FULL_TITLE_ROWS = 30, 3


class Dialect(NamedTuple):
    delimiter: str
    padded: bool = False  # a space follows each delimiter

    def split(self, lines: Sequence[str]) -> list[list[str]]:
        if self.delimiter == SPACES:
            lines = [line.replace("\t", " ").strip() for line in lines]
        csv.field_size_limit(2**31 - 1)
        return list(csv.reader(lines, delimiter=self.delimiter, skipinitialspace=self.padded))


def is_comment(row: Row) -> bool:
    return bool(row and _COMMENT.match(row[0]))


def find_dialect(lines: Sequence[str], recognise: Recognise, chosen: str | None) -> Dialect:
    """The delimiter that shows the expected header, else the one that gives most rows one width.

    The user's `chosen` one goes first, in a file that has it.
    """
    body = [line for line in lines if line.strip() and not _COMMENT.match(line)]
    if chosen and any(chosen in line for line in body):
        return Dialect(chosen, chosen == SPACES)

    def fit(dialect: Dialect) -> tuple[bool, float]:
        rows = dialect.split(body)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        named = any(_known_names(row, recognise) > 1 for row in rows[:_TITLE_ROWS])
        return named, max(widths.values(), default=0) / max(len(rows), 1)

    fits = {delimiter: fit(Dialect(delimiter)) for delimiter in _DELIMITERS}
    best = max(fits, key=fits.__getitem__)
    named, share = fits[best]
    # Text is full of spaces, so they separate cells only where nothing else does.
    is_one_column = bool(body) and " " not in body[0].strip() and _known_names(body[:1], recognise)
    if not named and share < 0.5 and not is_one_column:
        spaced = Dialect(SPACES, padded=True)
        if fit(spaced) > (False, 0.6):
            return spaced
    later_cells = [cell for row in Dialect(best).split(body) for cell in row[1:] if cell]
    return Dialect(best, bool(later_cells) and all(cell[0] == " " for cell in later_cells[-20:]))


def find_start(rows: Sequence[Row], recognise: Recognise) -> tuple[int, bool]:
    """The first row below any title and comments, and whether it is the expected header."""
    for number, row in enumerate(rows[:_TITLE_ROWS]):
        known = _known_names(row, recognise)
        # Familiar words could be data, unless what stands above them looks like a title.
        if known and _is_title(rows[:number], _filled(row), _FULL_TITLE_ROWS * (known > 1)):
            return number, True
    body = [row for row in rows if _filled(row) and not is_comment(row)]
    if not body:
        return len(rows), False
    # Later rows win a tie, as titles come first.
    width = Counter(map(len, reversed(body))).most_common(1)[0][0]
    filled = min(2, Counter(map(_filled, reversed(body))).most_common(1)[0][0])
    first = next((row for row in body if len(row) >= width and _filled(row) >= filled), body[0])
    start = rows.index(first)
    # A title of many words is wider than the table, and has a gap below it.
    gaps = [number for number in range(start, len(rows)) if not _filled(rows[number])]
    if gaps and gaps[0] == start + 1 and len(first) > width:
        start = rows.index(body[body.index(first) + 1])
    return start, False


def _known_names(row: Row, recognise: Recognise) -> int:
    return recognise([plain_name(cell) for cell in row])


def _is_title(rows: Sequence[Row], table_width: int, most_full_rows: int) -> bool:
    full = sum(_filled(row) >= table_width and not is_comment(row) for row in rows)
    has_gap = bool(rows) and not _filled(rows[-1])
    return full <= most_full_rows + has_gap * _FULL_TITLE_ROWS


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)
