"""Guesses a table's delimiter, and the row in which it starts, from a sample of its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from graph_al.ingest.tables.column_names import normalise_name

Row = Sequence[str]
# Takes a row's cells as normalised names, and returns how many are names that the caller expects.
HeaderScorer = Callable[[list[str]], int]

SPACES = " "  # the delimiter that stands for any run of spaces and tabs
SAMPLE_ROWS = 200  # how many lines are sniffed
KONECT_HEADER = re.compile(r"%\s*(sym|asym|bip)\b")  # starts the KONECT collection's edge lists
_DELIMITERS = "\t;,|"  # on a tie the first wins: a semicolon file may have decimal commas
_COMMENT = re.compile(rf"[#%]+(\s|$)|%%|//(\s|$)|sep=|{KONECT_HEADER.pattern}")
_MAX_TITLE_ROWS = 30
_MAX_WIDE_ROWS = 3  # rows of a title that fill as many cells as the header


class Dialect(NamedTuple):
    """Describes how the cells of a text table are separated."""

    delimiter: str
    padded: bool = False  # spaces after a delimiter are skipped

    def split(self, lines: Sequence[str]) -> list[list[str]]:
        """Split a sample of lines into rows of cells."""
        if self.delimiter == SPACES:
            lines = [line.replace("\t", " ").strip() for line in lines]
        csv.field_size_limit(2**31 - 1)
        return list(csv.reader(lines, delimiter=self.delimiter, skipinitialspace=self.padded))


def is_comment(row: Row) -> bool:
    """Return whether a row starts like a comment, with `# `, `% ` or `// `, or is a directive."""
    return bool(row and _COMMENT.match(row[0]))


def sniff_dialect(lines: Sequence[str], scorer: HeaderScorer, delimiter: str | None) -> Dialect:
    """Choose the delimiter that reveals the expected header, else the one with the evenest rows.

    The user's `delimiter` takes precedence if it occurs in the lines.
    """
    body = [line for line in lines if line.strip() and not _COMMENT.match(line)]
    if delimiter and any(delimiter in line for line in body):
        return Dialect(delimiter, delimiter == SPACES)

    def score(dialect: Dialect) -> tuple[bool, float]:
        """Return whether a header is found, and the share of rows with the commonest width."""
        rows = dialect.split(body)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        has_header = any(_score_row(row, scorer) > 1 for row in rows[:_MAX_TITLE_ROWS])
        return has_header, max(widths.values(), default=0) / max(len(rows), 1)

    scores = {candidate: score(Dialect(candidate)) for candidate in _DELIMITERS}
    best = max(scores, key=scores.__getitem__)
    has_header, share = scores[best]
    # Text is full of spaces, so they separate cells only where nothing else does.
    is_one_column = bool(body) and " " not in body[0].strip() and _score_row(body[:1], scorer)
    if not has_header and share < 0.5 and not is_one_column:
        spaced = Dialect(SPACES, padded=True)
        if score(spaced) > (False, 0.6):
            return spaced
    later_cells = [cell for row in Dialect(best).split(body) for cell in row[1:] if cell]
    return Dialect(best, bool(later_cells) and all(cell[0] == " " for cell in later_cells[-20:]))


def find_table_start(rows: Sequence[Row], scorer: HeaderScorer) -> tuple[int, bool]:
    """Find the first row below any title and comments.

    Returns:
        That row's index, or `len(rows)` if there is none, and whether it is the expected header.
    """
    for number, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        score = _score_row(row, scorer)
        # Expected names could also be data, unless the rows above them look like a title.
        if score and _is_title(rows[:number], _count_filled(row), _MAX_WIDE_ROWS * (score > 1)):
            return number, True
    body = [row for row in rows if _count_filled(row) and not is_comment(row)]
    if not body:
        return len(rows), False
    # Later rows win a tie, as titles come first.
    width = Counter(map(len, reversed(body))).most_common(1)[0][0]
    filled = min(2, Counter(map(_count_filled, reversed(body))).most_common(1)[0][0])
    typical = (row for row in body if len(row) >= width and _count_filled(row) >= filled)
    first = next(typical, body[0])
    start = rows.index(first)
    # A title of many words is wider than the table, and has a blank row below it.
    blanks = [number for number in range(start, len(rows)) if not _count_filled(rows[number])]
    if blanks and blanks[0] == start + 1 and len(first) > width:
        start = rows.index(body[body.index(first) + 1])
    return start, False


def _score_row(row: Row, scorer: HeaderScorer) -> int:
    """Count the expected column names in a row."""
    return scorer([normalise_name(cell) for cell in row])


def _is_title(rows: Sequence[Row], table_width: int, max_wide: int) -> bool:
    """Return whether few enough rows are as wide as the table. A blank last row allows more."""
    num_wide = sum(_count_filled(row) >= table_width and not is_comment(row) for row in rows)
    ends_blank = bool(rows) and not _count_filled(rows[-1])
    return num_wide <= max_wide + ends_blank * _MAX_WIDE_ROWS


def _count_filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)
