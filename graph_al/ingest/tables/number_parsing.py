"""Parses columns of numbers and of vectors, in the spellings of many locales and programs."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graph_al.ingest import limits
from graph_al.ingest.tables.table import TEXT, Table
from graph_al.utils.errors import UserError

_MISSING = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?", "\\n", "<na>", "nat"]
_MISSING += ["(null)", "<null>", "#null!", "0000-00-00", "0000-00-00 00:00:00"]
# These may be categories, but are gaps among numbers.
_NO_NUMBER = [*_MISSING, ".", "--", "–", "—", "nil", "n.a.", "undefined", "missing", "unknown"]
_DECORATION = r"[\s'’$€£¥%]"
_DECIMAL_POINT = r"[+-]?(\d{1,3}(,\d{3})+|\d*)(\.\d*)?([eE][+-]?\d+)?"  # 1,234.5
_DECIMAL_COMMA = r"[+-]?(\d{1,3}(\.\d{3})+|\d*)(,\d*)?([eE][+-]?\d+)?"  # 1.234,5
_SPACED = r"[+-]?\d{1,3}( \d{3})+([.,]\d+)?"  # 1 234,5
_FLOAT = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_VECTOR = rf"\s*[\[({{]?\s*{_FLOAT}([\s,;|]+{_FLOAT})+\s*[\])}}]?\s*"
_SAMPLE_ROWS = 100


def is_missing(cells: pd.Series) -> pd.Series:
    """Return a mask of the cells that are blank or mark a missing value, as `NA` and `?` do."""
    return cells.str.strip().str.lower().isin(_MISSING)


def normalise_text(cells: pd.Series) -> pd.Series:
    """Return the cells stripped, in lower case and in Unicode's NFKC form."""
    is_ascii = pc.all(pc.string_is_ascii(pa.array(cells))).as_py()
    return (cells if is_ascii else cells.str.normalize("NFKC")).str.strip().str.lower()


def parse_numbers(table: Table, column: int) -> tuple[NDArray[np.float64], pd.Series]:
    """Parse a column, allowing decimal commas, thousands separators, currency and percent signs.

    This may record the column's decimal mark in the table, or add a warning that it is ambiguous.

    Returns:
        The values, with NaN wherever a cell is not a finite number, and the cells that are
        neither numbers nor missing, indexed by row.
    """
    cells = table.cells[column]
    try:
        values = pa.array(cells).cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        return np.where(np.isfinite(values), values, np.nan), cells.iloc[:0].astype(TEXT)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        cells = table.text(column)
    cells = cells[is_filled := ~cells.str.strip().str.lower().isin(_NO_NUMBER).to_numpy(bool)]
    values = np.full(len(is_filled), np.nan)
    try:
        values[is_filled] = pa.array(cells).cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        values[is_filled] = _parse_formatted(table, column, cells)
    values[np.isinf(values)] = np.nan
    return values, cells[np.isnan(values[is_filled])]


def _parse_formatted(table: Table, column: int, cells: pd.Series) -> NDArray[np.float64]:
    """Parse numbers that are formatted for people, with NaN for other text."""
    bare = normalise_text(cells).str.replace(_DECORATION, "", regex=True).str.replace("−", "-")
    bare = bare.str.replace(r"^\((.*)\)$|^(.+)-$", r"-\1\2", regex=True)  # (5) and 5- mean -5
    fits_point, fits_comma = bare.str.fullmatch(_DECIMAL_POINT), bare.str.fullmatch(_DECIMAL_COMMA)
    if _has_decimal_comma(table, column, bare, fits_point, fits_comma):
        bare = bare.where(fits_comma, "").str.replace(".", "").str.replace(",", ".")
    else:
        bare = bare.where(fits_point, "").str.replace(",", "")
    return pa.array(bare.where(bare.str.fullmatch(_FLOAT))).cast(pa.float64()).to_numpy(False)


def parse_vectors(table: Table, column: int) -> tuple[NDArray[np.float32], NDArray[np.intp]] | None:
    """Parse a column whose cells are equally long lists of numbers, such as `[0.5, 1.5]`.

    Returns:
        A matrix with a row for each cell that is not missing, and the positions of those cells;
        or None if the column holds anything else.
    """
    cells = table.cells[column]
    if cells.dtype == TEXT:
        sample = cells[cells != ""].iloc[:_SAMPLE_ROWS]
        sample = sample[~is_missing(sample)]
        if sample.empty or not sample.str.fullmatch(_VECTOR).all():
            return None
        scalars = (_DECIMAL_POINT, _DECIMAL_COMMA, _SPACED)
        if any(sample.str.fullmatch(pattern).all() for pattern in scalars):
            return None
        inner = cells.str.strip("[](){} \n").mask(is_missing(cells))
        lists = pc.split_pattern_regex(pa.array(inner), r"[\s,;|]+")
    elif not pa.types.is_nested((lists := pa.array(cells)).type):
        return None
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy(zero_copy_only=False)
    rows = np.flatnonzero(lengths)
    if not len(rows) or np.ptp(lengths[rows]):
        return None
    limits.VALUES_IN_MEMORY.check(int(lengths.sum()), table.path)
    try:
        flat = pc.list_flatten(lists).cast(pa.float32(), safe=False)
    except pa.ArrowInvalid:
        return None
    return flat.to_numpy(zero_copy_only=False).reshape(len(rows), -1), rows


def could_be_ids(rows: NDArray[np.float32]) -> bool:
    """Return whether each row could be a set of ids: non-negative integers, none repeated."""
    return bool((rows >= 0).all() and (rows % 1 == 0).all() and np.diff(np.sort(rows)).all())


def require_numbers(table: Table, column: int) -> NDArray[np.float64]:
    """Parse a column of features. Raises UserError if a cell is missing or is not a number."""
    values, _ = parse_numbers(table, column)
    if len(invalid := np.flatnonzero(np.isnan(values))):
        row, cell = table.cells.index[invalid[0]], table.text(column).iloc[invalid[0]]
        raise UserError(
            f"{table.path}, row {row}: {cell!r} in column {table.names[column]!r} is not a number. "
            "Correct it, or give a table with text or gaps as `nodes`."
        )
    return values


def _has_decimal_comma(
    table: Table, column: int, cells: pd.Series, fits_point: pd.Series, fits_comma: pd.Series
) -> bool:
    """Choose the decimal mark that more cells fit. On a tie, go by the delimiter and warn."""
    if fits_point.sum() != fits_comma.sum():
        table.decimal_commas[column] = bool(fits_comma.sum() > fits_point.sum())
    if column in table.decimal_commas:  # perhaps from an earlier chunk of the table
        return table.decimal_commas[column]
    ambiguous = fits_point & fits_comma & cells.str.contains(",", regex=False)
    # Where commas separate cells they are not decimal marks; elsewhere 1,234 could be either.
    if ambiguous.any() and table.delimiter != ",":
        is_decimal = table.delimiter == ";"
        table.warnings.append(
            f"{table.path.name}: in column {table.names[column]!r}, {cells[ambiguous].iloc[0]} is "
            f"read with a {'decimal comma' if is_decimal else 'thousands separator'}; "
            "write numbers as 1234.5 if that is wrong."
        )
        return is_decimal
    return False
