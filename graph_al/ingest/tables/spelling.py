"""What spreadsheet programs do to text: run it as a formula, or rewrite it as a number."""

import re
import unicodedata
from decimal import Decimal

# Text that already starts with apostrophes gets one more, so that no two ids look the same.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
_NEGATIVE = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")
_SHOWN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)([.,][0-9]*[1-9]|([.,][0-9]+)?[eE][+-][0-9]+)?")
_SHORT_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,10}")
_DATE_OR_TIME = re.compile(r"[0-9]+([-/:.][0-9]+)+")
_KEPT_DIGITS = 15


def escaped(text: str) -> str:
    """For a CSV cell: the text itself, after an apostrophe if it would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE.fullmatch(text) else text


def unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def loose(text: str) -> str:
    """Equal for spellings that differ in case, padding or the way a number is written."""
    text = unicodedata.normalize("NFKC", text).strip()
    if (number := as_number(text)) is not None:
        return str(number.normalize()) if _digits(number) <= _KEPT_DIGITS else text
    if _DATE_OR_TIME.fullmatch(text):
        return re.sub(r"\b0+(?=[0-9])", "", text)
    return " ".join(text.casefold().split())


def is_fragile(text: str) -> bool:
    """Whether a spreadsheet may save this CSV cell under another spelling."""
    if _SHORT_INTEGER.fullmatch(text):
        return False
    text = text.strip()
    return as_number(text) is not None or _is_date_or_truth(text)


def may_be_rewritten(cell: str) -> bool:
    """Whether a spreadsheet could have made this cell of other text. It never makes `007`."""
    if (number := as_number(cell)) is not None:
        return bool(_SHOWN_NUMBER.fullmatch(cell)) and _digits(number) <= _KEPT_DIGITS
    return _is_date_or_truth(cell)


def may_become(text: str, cell: str) -> bool:
    """Whether `text`, written to a sheet, could come back as `cell`."""
    if loose(text) in (loose(cell), loose(unescaped(cell))):
        return True
    written, shown = as_number(text.strip()), as_number(cell.strip())
    if written is None or shown is None:
        return False
    is_cut = "e" in cell.lower() or _digits(written) > _KEPT_DIGITS
    return is_cut and abs(written - shown) < rounding_of(cell)


def rounding_of(cell: str) -> Decimal:
    """How far a number may be from one that a spreadsheet shows so: it rounds or cuts off."""
    shown = as_number(cell.strip())
    if shown is None or ("e" not in cell.lower() and _digits(shown) > _KEPT_DIGITS):
        return Decimal(0)
    digits = (
        min(len(shown.as_tuple().digits), _KEPT_DIGITS) if "e" in cell.lower() else _KEPT_DIGITS
    )
    return Decimal(10) ** (shown.adjusted() - digits + 1)


def as_number(text: str) -> Decimal | None:
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def _digits(number: Decimal) -> int:
    return len("".join(map(str, number.as_tuple().digits)).rstrip("0"))


def _is_date_or_truth(text: str) -> bool:
    return bool(_DATE_OR_TIME.fullmatch(text)) or text.upper() in ("TRUE", "FALSE")
