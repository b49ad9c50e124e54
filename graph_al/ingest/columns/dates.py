"""Parse dates and times, from text or from numbers, as seconds since 1970 in UTC."""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graph_al.ingest.tables.id_codes import to_arrow

Seconds = NDArray[np.float64]

DAY = 86_400
# Each way of reading a column, with what the report calls it. Most text needs none.
SPELLINGS = {
    "": "",
    "dmy": "day first",
    "mdy": "month first",
    "year": "years",
    "yyyymmdd": "YYYYMMDD",
    "serial": "a spreadsheet's serial numbers",
    "s": "Unix seconds",
    "ms": "Unix milliseconds",
    "us": "Unix microseconds",
    "ns": "Unix nanoseconds",
}
_UNITS = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
_SERIAL_OF_1970 = 25_569
_DATE_NAME = re.compile(r"(?i:(\b|_)date(\b|_))|Date")
_TIME_NAME = re.compile(r"(?i)time|date|stamp|epoch|creat|updat|seen|born|birth|(\b|_)(ts|at|on)$")

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_CLOCK = (
    r"(?:^|[t ,:_])(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?(?:,\d+)? ?"
    r"(?:(?P<half>[ap])\.?m\.?)? ?(?:z|utc|gmt)? ?"
    r"(?:(?P<offset>[+-]\d\d?):?(?P<offset_minute>\d\d)?)?(?: ?(?:utc|[a-z]{1,2}[sde]t)\b)?"
)
_FILLER = r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|of|at)\b|(\d)(?:st|nd|rd|th)\b"
_DAY_FIRST = rf"(?P<day>\d\d?)[-/.] ?(?P<month>\d\d?)[-/.] ?{_YEAR}"
_FORMS = (
    _DAY_FIRST,
    rf"(?P<year>\d{{4}})[-/.年] ?(?P<month>\d\d?|{_MONTH})(?:[-/.月] ?(?P<day>\d\d?)日?)?",
    rf"(?P<day>\d\d?)[-/. ]*(?P<month>{_MONTH})[-/., ]*{_YEAR}",
    rf"(?P<month>{_MONTH})[-/. ]+(?P<day>\d\d?)[-/, ]+{_YEAR}",
    rf"(?P<month>\d\d?|{_MONTH})[-/ ](?P<year>\d{{4}})",
)


def parse_date_text(cells: pd.Series) -> dict[str, Seconds]:
    """Parse lower-case text. A time without a date counts from midnight, and other text is NaN.

    Returns:
        The values under the spelling "" or, if day and month could be swapped in some cell, under
        both "dmy" and "mdy".
    """
    text = to_arrow(cells).combine_chunks()
    for unit, zone in product(("us", "ns"), (None, "UTC")):  # ISO 8601 is cast many times as fast
        with suppress(pa.ArrowInvalid):
            stamps = pc.ascii_upper(text).cast(pa.timestamp(unit, zone)).cast(pa.int64())
            return {"": stamps.to_numpy(zero_copy_only=False) / _UNITS[unit]}
    clock = _extract(text, _CLOCK)
    hours = np.where(np.isnan(clock["half"]), clock["hour"], clock["hour"] % 12 + clock["half"])
    times = np.nan_to_num([hours, clock["minute"], clock["second"]]).T @ [3600, 60, 1]
    times[(clock["hour"] > 24) | (clock["minute"] > 59)] = np.nan
    offsets = np.abs(clock["offset"]) * 3600 + np.nan_to_num(clock["offset_minute"]) * 60
    times -= np.nan_to_num(np.copysign(offsets, clock["offset"]))

    # Without their times, few dates are distinct.
    encoded = pc.replace_substring_regex(text.fill_null(""), _CLOCK, " ").dictionary_encode()
    dates = pc.utf8_trim(pc.replace_substring_regex(encoded.dictionary, _FILLER, r"\1"), " ,.")
    codes, days = encoded.indices.to_numpy(), np.full((2, len(dates)), np.nan)
    for form in _FORMS:
        fields = _extract(dates, f"^{form}$")
        year, month, day = fields["year"], fields["month"], fields.get("day", np.nan)
        year += np.select([year < 69, year < 100], [2000, 1900])  # as in POSIX
        pair = month, np.where(np.isnan(day), 1, day)
        days[0] = np.fmax(days[0], _count_days(year, *pair))
        days[1] = np.fmax(days[1], _count_days(year, *(pair[::-1] if form == _DAY_FIRST else pair)))
    is_time = (dates.to_numpy(zero_copy_only=False) == "")[codes] & ~np.isnan(hours)
    dmy, mdy = np.where(is_time, 0, days[:, codes] * DAY) + times
    return (
        {"": dmy} if np.array_equal(days[0], days[1], equal_nan=True) else {"dmy": dmy, "mdy": mdy}
    )


def count_failures(readings: Mapping[str, Seconds]) -> dict[str, int]:
    """Count, for each spelling, the cells that are dates only under another one."""
    is_gap = np.isnan([*readings.values()])
    return dict(zip(readings, (is_gap & ~is_gap.all(axis=0)).sum(axis=1).tolist(), strict=True))


def choose_spelling(failures: Mapping[str, int]) -> str | None:
    """Return the spelling with far fewer failures than the others, or None if there is none."""
    best, *others = sorted(failures, key=failures.__getitem__)
    return best if all(10 * failures[best] < failures[other] for other in others) else None


def parse_date_numbers(values: NDArray[np.float64], spelling: str) -> Seconds:
    """Convert numbers in this spelling. A value of 0 or -1 is the usual mark of a missing time."""
    values = np.where(np.isin(values, (0, -1)), np.nan, values)
    if spelling in _UNITS:
        return values / _UNITS[spelling]
    if spelling == "serial":
        return (values - _SERIAL_OF_1970) * DAY
    digits = values * 10_000 + 101 if spelling == "year" else values
    return _count_days(digits // 10_000, digits // 100 % 100, digits % 100) * DAY


def guess_number_spelling(values: NDArray[np.float64]) -> str:
    """Return the spelling that suits the size of numbers, if they are dates."""
    sizes = np.abs(values[np.abs(values) > 1])
    size = np.median(sizes) if len(sizes) else 0
    if 1_000 < size < 100_000:
        return "year" if size < 2_200 else "serial"
    if 1e7 < size < 2.2e7 and not np.isnan(parse_date_numbers(sizes, "yyyymmdd")).any():
        return "yyyymmdd"
    return next((unit for unit, factor in _UNITS.items() if size < 1e10 * factor), "ns")


def numbers_are_dates(name: str, values: NDArray[np.float64]) -> bool:
    """Guess whether numbers are dates, allowing a wider range under a name such as `time`."""
    if values.max() < 1e7:  # serial numbers look like any others, so they need a plainer name
        return bool(_DATE_NAME.search(name)) and values.min() > 20_000 and values.max() < 60_000
    if (spelling := guess_number_spelling(values)) == "yyyymmdd":
        return True
    has_name = _TIME_NAME.search(name)
    seconds = parse_date_numbers(values, spelling)
    earliest, latest = (1e8, 4.2e9) if has_name else (9e8, 2.2e9)  # 1973-2103, and 1998-2039
    return bool(earliest < np.nanmin(seconds) and np.nanmax(seconds) < latest)


def _extract(text: pa.Array, pattern: str) -> dict[str, Any]:
    """Return the number in each named group, or NaN. `pm` gives 12, and a month its number."""
    groups, numbers = pc.extract_regex(text, pattern), {}
    words = {"": np.nan, "a": 0, "p": 12} | {name: i for i, name in enumerate(_MONTHS, 1)}
    for field, cells in zip(groups.type, groups.flatten(), strict=True):
        encoded = cells.fill_null("").dictionary_encode()
        values = [float(words.get(cell[:3], cell)) for cell in encoded.dictionary.to_pylist()]
        numbers[field.name] = np.array(values)[encoded.indices.to_numpy()]
    return numbers


def _count_days(year: Any, month: Any, day: Any) -> NDArray[np.float64]:
    """Return the days since 1970, or NaN for a date that does not exist."""
    is_valid = (year > 0) & (year < 10_000) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(is_valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64)
    start, end = ((months + i).astype("M8[M]").astype("M8[D]").astype(np.int64) for i in (0, 1))
    return np.where(is_valid & (day <= end - start), start + day - 1, np.nan)
