"""A node table's columns as features: numbers, categories and text."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.label.inputs.numbers import is_missing, numbers
from graph_al.label.inputs.tables import Table
from graph_al.label.wording import counted, listed

_NUMERIC_SHARE = 0.9  # of the filled cells; the others then count as missing
_VOCABULARY = 20_000
_SAMPLE = 5_000
_SHOWN = 12
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|index|unnamed)([\W_]|$))|[a-z]I[dD]$")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    rf"(\d{{1,4}}([-/.]\d{{1,2}}[-/.]|[- ]{_MONTH}[-, ]+)\d{{1,4}}|{_MONTH} \d{{1,2}},? \d{{4}})"
    r"([t ,]+\d{1,2}:\d\d.*)?"
)


@dataclass
class Encoded:
    blocks: list[sp.csr_array] = field(default_factory=list)  # each has a row for each table row
    shown: list[int] = field(default_factory=list)  # the columns that a sheet repeats
    notes: list[str] = field(default_factory=list)


def encode(
    table: Table, columns: Sequence[int], text: Collection[int], classes: Collection[str]
) -> Encoded:
    """`text` are the columns to read as words, whatever they look like."""
    names, encoded = table.names, Encoded()
    uses: dict[str, list[int]] = defaultdict(list)
    parts: dict[str, list[sp.sparray]] = defaultdict(list)
    for column in columns:
        if column in text:
            use, block = _words(table.text(column))
        else:
            use, block = _encode(table, column, names[column], classes, encoded.notes)
        uses[use].append(column)
        if block is not None:
            parts[f"{use} {column}" if use == _TEXT else use].append(block)
    for blocks in parts.values():
        encoded.blocks.append(sp.csr_array(sp.hstack(blocks), dtype=np.float32))
    for use, own in uses.items():
        encoded.notes.append(f"{use}: {listed([names[column] for column in own], 8)}")

    # Many numbers are a feature vector, which tells a person nothing.
    hidden = {*uses[_CLASSES], *(uses[_NUMBERS] if len(uses[_NUMBERS]) > _SHOWN else [])}
    if len(columns) > 4 * _SHOWN:
        hidden.update(uses[_CONSTANT])
    telling = sorted(
        set(columns) - hidden, key=lambda own: (own not in text, own in uses[_NUMBERS])
    )
    encoded.shown = sorted(telling[:_SHOWN])
    return encoded


_NUMBERS, _CATEGORIES, _TEXT = "Numeric columns", "Categorical columns", "Text columns"
_CONSTANT, _UNIQUE = "Ignored, as all rows are alike", "Ignored, as values hardly repeat"
_IDS, _DATES = "Ignored, as ids", "Ignored, as dates"
_CLASSES = "Ignored, as they hold the classes (see --label-column)"


def _encode(
    table: Table, column: int, name: str, classes: Collection[str], notes: list[str]
) -> tuple[str, sp.sparray | None]:
    values, strays = numbers(table, column)
    known = values[~np.isnan(values)]
    if len(known) >= _NUMERIC_SHARE * (len(known) + len(strays)):
        if len(strays):
            notes.append(
                f"In column {name!r}, {counted(len(strays), 'cell')} without a number taken as "
                f"missing, such as {strays.iloc[0]!r} in row {strays.index[0]}"
            )
        if not len(known) or known.min() == known.max():
            return _CONSTANT, None
        is_named_id = _ID_NAME.search(name) or (table.header and not table.header[column])
        if is_named_id and len(np.unique(known)) > _NUMERIC_SHARE * len(known):
            return _IDS, None
        return _NUMBERS, sp.csc_array(_scaled(values, known)[:, None])

    cells = table.text(column).str.strip().str.lower()
    cells = cells.mask(is_missing(cells))
    sample = cells.dropna().iloc[:_SAMPLE]
    if sample.str.fullmatch(_DATE).mean() >= _NUMERIC_SHARE:
        return _DATES, None
    codes, kinds = pd.factorize(cells)
    if len(kinds) > 1 and set(kinds) <= {name.lower() for name in classes}:
        return _CLASSES, None
    if len(kinds) == 1 and codes.min() == 0:
        return _CONSTANT, None
    words = sample.str.count(r"[\s;|]+").mean() + 1
    repeats = 2 * len(kinds) <= np.count_nonzero(codes >= 0)
    if words >= 4 or (words > 1.2 and not repeats) or sample.str.contains("[;|]").mean() > 0.2:
        return _words(table.text(column))
    return _categories(codes)


def _scaled(values: NDArray[np.float64], known: NDArray[np.float64]) -> NDArray[np.float32]:
    """Of about unit size. Mostly-zero columns stay sparse, and a missing value is a typical one."""
    if known.min() >= 0 and known.max() > 10 * max(np.median(known), 1):  # a long tail
        values, known = np.log1p(values), np.log1p(known)
    largest = np.abs(known).max()
    values, known = values / largest, known / largest
    if 2 * np.count_nonzero(known) > len(known):
        values = (values - known.mean()) / known.std()
    return np.nan_to_num(values).astype(np.float32)


def _categories(codes: NDArray[np.intp]) -> tuple[str, sp.sparray | None]:
    counts = np.bincount(codes[codes >= 0])
    common = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts > 1), _VOCABULARY)]
    if 4 * counts[common].sum() < counts.sum():
        return _UNIQUE, None
    rows = np.flatnonzero(codes >= 0)
    marks = sp.csc_array(
        (np.ones(len(rows), np.float32), (rows, codes[rows])), (len(codes), len(counts))
    )
    return _CATEGORIES, marks[:, common]


def _words(cells: pd.Series) -> tuple[str, sp.sparray | None]:
    from sklearn.feature_extraction.text import CountVectorizer

    # Chinese and Japanese have no spaces, so each of their characters counts as a word.
    pattern = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+"
    counter = CountVectorizer(
        token_pattern=pattern, min_df=2, max_features=_VOCABULARY, binary=True, dtype=np.float32
    )
    try:
        return _TEXT, sp.csr_array(counter.fit_transform(cells))
    except ValueError:  # no word comes twice
        return _UNIQUE, None
