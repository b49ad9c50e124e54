"""Guards against what spreadsheet programs do to text: run it as a formula, or rewrite it.

Opening and saving a CSV file turns `007` into `7`, `true` into `TRUE`, and a long id into
`1.23457E+15`. These functions tell which ids are at risk, and match them when they come back.
"""

import re
import unicodedata
from decimal import Decimal

# A formula after apostrophes matches too and gets one more, so that escaping can be undone.
_FORMULA = re.compile(r"'*+(\s*+[=+\-@]|[\t\r])")
_NEGATIVE = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_NUMBER = re.compile(r"[+-]?([0-9]++[.,]?[0-9]*+|\.[0-9]++)([eE][+-]?[0-9]{1,3})?")
_SHOWN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)([.,][0-9]*[1-9]|([.,][0-9]+)?[eE][+-][0-9]+)?")
_SHORT_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,10}")
_DATE_OR_TIME = re.compile(r"[0-9]++([-/:.][0-9]++)++")
_MAX_CELL_UNITS = 32_000  # Excel holds 32,767 units of UTF-16
_NUL_SYMBOL = "\u2400"
_MAX_DIGITS = 15  # the significant digits that a spreadsheet keeps


def fit_cell(text: str) -> str:
    """Cut text that is too long for a cell, and show each NUL, at which Excel stops, as ␀."""
    text = text.replace("\0", _NUL_SYMBOL)
    if 2 * len(text) <= _MAX_CELL_UNITS:
        return text
    kept = text.encode("utf-16-le")[: 2 * _MAX_CELL_UNITS].decode("utf-16-le", "ignore")
    return text if kept == text else f"{kept[:-1]}…"


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE.fullmatch(text) else text


def unescape_formula(cell: str) -> str:
    """Remove the apostrophe that keeps a cell from running as a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def match_key(text: str) -> str:
    """Return a key that ignores case, white space and the way a number or a date is written."""
    text = unicodedata.normalize("NFKC", fit_cell(text)).strip()
    if (number := parse_decimal(text)) is not None:
        return str(number.normalize()) if _count_digits(number) <= _MAX_DIGITS else text
    if _DATE_OR_TIME.fullmatch(text):
        return re.sub(r"\b0+(?=[0-9])", "", text)
    return " ".join(text.casefold().split())


def is_rewritable(text: str) -> bool:
    """Return whether a spreadsheet may save this CSV cell under another spelling."""
    if _SHORT_INTEGER.fullmatch(text):
        return False
    text = text.strip()
    return parse_decimal(text) is not None or _is_date_or_boolean(text)


def looks_rewritten(cell: str) -> bool:
    """Return whether a spreadsheet could have made this cell from other text: `7`, not `007`."""
    if (number := parse_decimal(cell)) is not None:
        return bool(_SHOWN_NUMBER.fullmatch(cell)) and _count_digits(number) <= _MAX_DIGITS
    return _is_date_or_boolean(cell)


def may_become(text: str, cell: str) -> bool:
    """Return whether `text`, written to a sheet, could come back as `cell`."""
    if match_key(text) in (match_key(cell), match_key(unescape_formula(cell))):
        return True
    written, shown = parse_decimal(text.strip()), parse_decimal(cell.strip())
    if written is None or shown is None:
        return False
    is_rounded = "e" in cell.lower() or _count_digits(written) > _MAX_DIGITS
    return is_rounded and abs(written - shown) < max_rounding_error(cell)


def max_rounding_error(cell: str) -> Decimal:
    """Return how far a number may be from the `cell` that a spreadsheet rounded or cut it to.

    The result is 0 if the cell is not a number, or has more digits than a spreadsheet writes.
    """
    shown, has_exponent = parse_decimal(cell.strip()), "e" in cell.lower()
    if shown is None or (not has_exponent and _count_digits(shown) > _MAX_DIGITS):
        return Decimal(0)
    digits = min(len(shown.as_tuple().digits), _MAX_DIGITS) if has_exponent else _MAX_DIGITS
    return Decimal(10) ** (shown.adjusted() - digits + 1)


def parse_decimal(text: str) -> Decimal | None:
    """Parse a number with a decimal point or comma exactly, or return None if it is not one."""
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def _count_digits(number: Decimal) -> int:
    """Count the significant digits, without trailing zeros."""
    return len("".join(map(str, number.as_tuple().digits)).rstrip("0"))


def _is_date_or_boolean(text: str) -> bool:
    return bool(_DATE_OR_TIME.fullmatch(text)) or text.upper() in ("TRUE", "FALSE")
