"""Columns of numbers, however they are spelled."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graph_al.ingest import limits
from graph_al.ingest.tables.table import TEXT, Table
from graph_al.utils.errors import UserError

_MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"]
_DECORATION = r"[\s'’$€£¥%]"
_WITH_POINT = r"[+-]?(\d{1,3}(,\d{3})+|\d*)(\.\d*)?([eE][+-]?\d+)?"
_WITH_COMMA = r"[+-]?(\d{1,3}(\.\d{3})+|\d*)(,\d*)?([eE][+-]?\d+)?"
_SPACED = r"[+-]?\d{1,3}( \d{3})+([.,]\d+)?"
_ITEM = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_VECTOR = rf"\s*[\[({{]?\s*{_ITEM}([\s,;|]+{_ITEM})+\s*[\])}}]?\s*"
_SAMPLE = 100


def is_missing(cells: pd.Series) -> pd.Series:
    return cells.str.strip().str.lower().isin(_MISSING)


def numbers(table: Table, column: int) -> tuple[NDArray[np.float64], pd.Series]:
    """The values, with NaN for missing ones, and the cells that are neither numbers nor missing."""
    cells = table.cells[column]
    try:
        values = pa.array(cells).cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        return np.where(np.isfinite(values), values, np.nan), cells.iloc[:0].astype(TEXT)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        cells = table.text(column)
    if (plain := _plain_with_gaps(cells)) is not None:
        return plain, cells.iloc[:0]
    bare = (
        cells.str.normalize("NFKC").str.replace(_DECORATION, "", regex=True).str.replace("−", "-")
    )
    bare = bare.str.replace(r"^\((.*)\)$|^(.+)-$", r"-\1\2", regex=True)  # as accountants write
    point, comma = bare.str.fullmatch(_WITH_POINT), bare.str.fullmatch(_WITH_COMMA)
    if _has_decimal_comma(table, column, bare, point, comma):
        bare = bare.where(comma, "").str.replace(".", "").str.replace(",", ".")
    else:
        bare = bare.where(point, "").str.replace(",", "")
    values = pd.to_numeric(bare, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    values = np.where(np.isfinite(values), values, np.nan)
    return values, cells[np.isnan(values) & ~is_missing(cells).to_numpy(bool)]


def vectors(table: Table, column: int) -> tuple[NDArray[np.float32], NDArray[np.intp]] | None:
    """For a column in which each cell lists as many numbers: those, and the rows that have them."""
    cells = table.cells[column]
    if cells.dtype == TEXT:
        sample = cells[cells != ""].iloc[:_SAMPLE]
        if sample.empty or not sample.str.fullmatch(_VECTOR).all():
            return None
        if any(sample.str.fullmatch(own).all() for own in (_WITH_POINT, _WITH_COMMA, _SPACED)):
            return None
        inner = cells.str.strip("[](){} \n").mask(is_missing(cells))
        lists = pc.split_pattern_regex(pa.array(inner), r"[\s,;|]+")
    elif not pa.types.is_nested((lists := pa.array(cells)).type):
        return None
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy(zero_copy_only=False)
    rows = np.flatnonzero(lengths)
    if not len(rows) or np.ptp(lengths[rows]):
        return None
    limits.HELD_VALUES.check(int(lengths.sum()), table.path)
    try:
        flat = pc.list_flatten(lists).cast(pa.float32(), safe=False)
    except pa.ArrowInvalid:
        return None
    return flat.to_numpy(zero_copy_only=False).reshape(len(rows), -1), rows


def could_be_ids(rows: NDArray[np.float32]) -> bool:
    """Whether lists of one length could name features: whole numbers, none twice in a list."""
    return bool((rows >= 0).all() and (rows % 1 == 0).all() and np.diff(np.sort(rows)).all())


def strict_numbers(table: Table, column: int) -> NDArray[np.float64]:
    values, _ = numbers(table, column)
    if len(broken := np.flatnonzero(np.isnan(values))):
        row, cell = table.cells.index[broken[0]], table.text(column).iloc[broken[0]]
        raise UserError(
            f"{table.path}, row {row}: {cell!r} in column {table.names[column]!r} is not a number. "
            "Mend it, or give a table with text or gaps as `nodes`."
        )
    return values


def _plain_with_gaps(cells: pd.Series) -> NDArray[np.float64] | None:
    """Many times as fast as the search for other spellings."""
    if not cells.iloc[:_SAMPLE].str.fullmatch(rf"({_ITEM})?|[nN]\w+").all():
        return None
    is_gap = is_missing(cells).to_numpy(bool)
    try:
        values = pa.array(cells.mask(is_gap)).cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return values.copy() if np.isfinite(values[~is_gap]).all() else None


def _has_decimal_comma(
    table: Table, column: int, bare: pd.Series, point: pd.Series, comma: pd.Series
) -> bool:
    if point.sum() != comma.sum():
        table.decimal_commas[column] = bool(comma.sum() > point.sum())
    if column in table.decimal_commas:  # perhaps from an earlier piece of the table
        return table.decimal_commas[column]
    either = point & comma & bare.str.contains(",", regex=False)
    # Where commas separate cells they are no decimal marks; elsewhere 1,234 could be both.
    if either.any() and table.delimiter != ",":
        is_decimal = table.delimiter == ";"
        table.warnings.append(
            f"{table.path.name}: in column {table.names[column]!r}, {bare[either].iloc[0]} is read "
            f"with a {'decimal comma' if is_decimal else 'thousands separator'}; "
            "write numbers as 1234.5 if that is wrong."
        )
        return is_decimal
    return False
