"""Finds a table's delimiter, and the row in which it starts, from its first rows."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from graph_al.ingest.tables.column_names import normalise_name
from graph_al.ingest.tables.delimited import SPACES, Dialect, split_rows

Row = Sequence[str]
# Takes a row's cells as normalised names, and returns how many are names that the caller expects.
HeaderScorer = Callable[[list[str]], int]

SAMPLE_ROWS = 200
KONECT_HEADER = re.compile(r"%\s*+(sym|asym|bip)\b")  # starts the KONECT collection's edge lists
_DELIMITERS = "\t;,|"  # on a tie the first wins: a semicolon file may have decimal commas
_COMMENT = r"[#%]++(?!\S)|%%"
_PREAMBLE = re.compile(rf"{_COMMENT}|//(?!\S)|sep=|```|{KONECT_HEADER.pattern}")
_MAX_TITLE_ROWS = 30
_MAX_WIDE_ROWS = 3  # rows of a title that fill as many cells as the header


def is_comment(row: Row) -> bool:
    """Return whether a row starts like a comment, with `# `, `% ` or `// `, or is a directive."""
    return bool(_PREAMBLE.match(row[0]))


def count_filled(row: Row) -> int:
    """Count the cells that are not blank."""
    return sum(bool(cell.strip()) for cell in row)


def sniff_dialect(
    lines: Sequence[bytes], scorer: HeaderScorer, delimiter: str | None, comments: bool
) -> Dialect:
    """Choose the delimiter that reveals the expected header, else the one that splits most rows.

    The user's `delimiter` takes precedence if it occurs in the lines. With `comments`, a line such
    as `#note` is one too if the ids are numbers; among other ids it could start with a hashtag.
    """
    body = [line for line in lines if line.strip() and not is_comment([line.decode()])]
    text, comment = b"".join(body), _COMMENT.encode() * comments
    if comments and b"".join(line[:1] for line in body[1:]).replace(b"#", b"").isdigit():
        comment += b"|#"
    if delimiter and delimiter.encode() in text:
        return Dialect(delimiter, delimiter == SPACES, comment)

    def score(dialect: Dialect) -> tuple[bool, float, int]:
        """Return whether a header is found, the share of split rows, and how many are alike."""
        rows = split_rows(text, dialect)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        has_header = any(_score_row(row, scorer) > 1 for row in rows[:_MAX_TITLE_ROWS])
        most = max(widths.values(), default=0)
        # The rows of an edge list may differ in length, where weights are optional.
        return has_header, (widths.total() if comments else most) / len(rows), most

    bare = re.sub(rb'"[^"\r\n]*+"', b"", text)
    scores = {mark: score(Dialect(mark)) for mark in _DELIMITERS if mark.encode() in bare}
    best = max(scores, key=scores.__getitem__, default=",")
    has_header, share, _ = scores.get(best, (False, 0, 0))
    # Text is full of spaces, so they separate cells only where nothing else does.
    first = b"".join(body[:1]).decode().strip()
    is_one_column = " " not in first and _score_row([first], scorer)
    spaced = Dialect(SPACES, True, comment)
    if not has_header and share < 0.5 and not is_one_column and score(spaced) > (False, 0.6):
        return spaced
    later_cells = [cell for row in split_rows(text, Dialect(best)) for cell in row[1:]]
    starts = [cell[0] for cell in later_cells if cell.strip("-:")]  # less Markdown's rule
    return Dialect(best, set(starts[-20:]) == {" "}, comment)


def find_start(rows: Sequence[Row], scorer: HeaderScorer, may_be_ragged: bool) -> tuple[int, bool]:
    """Find the first row below any title and comments.

    Above an expected header, a few rows of any kind are a title. Without one, a row is a title only
    if it could not be one of the table's. Where rows `may_be_ragged`, a short one could.

    Returns:
        That row's index, or `len(rows)` if there is none, and whether it is the expected header.
    """
    filled = [0 if is_comment(row) else count_filled(row) for row in rows]
    for number, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        # Expected names could also be data, unless few rows above them are as wide.
        score, is_apart = _score_row(row, scorer), number and not count_filled(rows[number - 1])
        num_wide = sum(count >= count_filled(row) for count in filled[:number])
        if score and num_wide <= _MAX_WIDE_ROWS * ((score > 1) + is_apart):
            return number, True
    body = [number for number, count in enumerate(filled) if count]
    if not body:
        return len(rows), False
    # Later rows win a tie, as titles come first.
    width = Counter(len(rows[number]) for number in body[::-1]).most_common(1)[0][0]
    usual = Counter(filled[number] for number in body[::-1]).most_common(1)[0][0]
    left = min(next(i for i, cell in enumerate(rows[n]) if cell.strip()) for n in body)
    gap = next((n for n in range(body[0], body[-1]) if not count_filled(rows[n])), 0)
    gap = gap if gap - body[0] <= _MAX_WIDE_ROWS else 0

    def is_title(number: int) -> bool:
        row, below = rows[number], sum(filled[number + 1 : number + 2])
        # Names for groups of columns leave more cells blank than the corner of a header.
        names_groups = not count_filled(row[: left + 1]) and filled[number] < below - 1
        is_short = len(row) < width and not may_be_ragged
        is_apart = number < gap and len(row) != width
        return filled[number] < min(usual, 2) or names_groups or is_short or is_apart

    return next((number for number in body if not is_title(number)), body[0]), False


def _score_row(row: Row, scorer: HeaderScorer) -> int:
    """Count the expected column names in a row."""
    return scorer([normalise_name(cell) for cell in row])
