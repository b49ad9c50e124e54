"""A node table's columns as blocks of features: numbers, vectors, categories and text."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.data.blocks import Block
from graph_al.ingest.tables.names import is_id_name, plain_name
from graph_al.ingest.tables.numbers import could_be_ids, is_missing, numbers, vectors
from graph_al.ingest.tables.table import TEXT, Table
from graph_al.utils.messages import counted, listed

_NUMERIC_SHARE = 0.9  # of the filled cells; the others then count as missing
_VOCABULARY = 20_000
_SAMPLE = 5_000
_SHOWN = 12
_LABEL_NAMES = ("label", "labels", "class", "y", "target")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    rf"(\d{{1,4}}([-/.]\d{{1,2}}[-/.]|[- ]{_MONTH}[-, ]+)\d{{1,4}}|{_MONTH} \d{{1,2}},? \d{{4}})"
    r"([t ,]+\d{1,2}:\d\d.*)?"
)

_NUMBERS, _VECTORS = "Numeric columns", "Columns of vectors"
_CATEGORIES, _TEXT = "Categorical columns", "Text columns"
_CONSTANT, _UNIQUE = "Ignored, as all rows are alike", "Ignored, as values hardly repeat"
_IDS, _DATES = "Ignored, as ids", "Ignored, as dates"
_CLASSES = "Ignored, as they hold the classes (see `label_column`)"


@dataclass
class Encoded:
    blocks: list[Block] = field(default_factory=list)  # their nodes are the table's rows
    readable: list[int] = field(default_factory=list)  # the columns that tell a person something
    shown: list[int] = field(default_factory=list)  # those of them that a sheet repeats
    prose: list[int] = field(default_factory=list)  # those read as words


def encode(
    table: Table, columns: Sequence[int], text: Collection[int], classes: Collection[str]
) -> Encoded:
    """`text` are the columns to read as words, whatever they look like. Notes go to the table."""
    names = table.names
    uses: dict[str, dict[int, Any]] = defaultdict(dict)
    for column in columns:
        read_as_text = column in text
        use, values = (
            _words(table.text(column))
            if read_as_text
            else _encode(table, column, names[column], classes)
        )
        uses[use][column] = values
    for use, own in uses.items():
        table.notes.append(f"{use}: {listed([names[column] for column in own], 8)}")
    for column in uses[_CATEGORIES] | uses[_NUMBERS]:
        if plain_name(names[column]) in _LABEL_NAMES and (
            plain_name(names[column]) != "y" or "x" not in names
        ):
            table.warnings.append(
                f"The column {names[column]!r} is a feature. If it holds known labels, name it as "
                "`label_column`."
            )

    blocks = _numeric_blocks(uses[_NUMBERS].values(), uses[_CATEGORIES].values())
    blocks += [Block(names[column], "counts", words) for column, words in uses[_TEXT].items()]
    blocks += [Block(names[column], "matrix", *found) for column, found in uses[_VECTORS].items()]

    # Many numbers are a feature vector, which tells a person nothing.
    hidden = {*uses[_CLASSES], *uses[_VECTORS]}
    hidden.update(uses[_NUMBERS] if len(uses[_NUMBERS]) > _SHOWN else [])
    hidden.update(uses[_CONSTANT] if len(columns) > 4 * _SHOWN else [])
    readable = sorted(set(columns) - hidden)
    telling = sorted(readable, key=lambda own: (own not in text, own in uses[_NUMBERS]))
    return Encoded(blocks, readable, sorted(telling[:_SHOWN]), list(uses[_TEXT]))


def names_rows(name: str, values: NDArray[np.float64]) -> bool:
    """Whether a column of numbers merely names its rows."""
    return (not name or is_id_name(name)) and len(np.unique(values)) > _NUMERIC_SHARE * len(values)


def _numeric_blocks(columns: Collection[Any], categories: Collection[sp.sparray]) -> list[Block]:
    """Many columns that are mostly zero are counts, as of words, and are kept sparse."""
    are_rare = [bool(own.min() >= 0) and 2 * np.count_nonzero(own) <= len(own) for own in columns]
    has_counts = sum(are_rare) > _SHOWN
    counts, measured = [], []
    for own, is_rare in zip(columns, are_rare, strict=True):
        if has_counts and (is_rare or np.isin(own, (0, 1)).all()):
            counts.append(sp.csc_array(own[:, None]))
        else:
            measured.append(own)
    blocks = [Block("numbers", "measurements", np.column_stack(measured))] if measured else []
    blocks += [Block("counts", "counts", sp.hstack(counts))] if counts else []
    return blocks + (
        [Block("categories", "categories", sp.hstack([*categories]))] if categories else []
    )


def _encode(table: Table, column: int, name: str, classes: Collection[str]) -> tuple[str, Any]:
    if found := vectors(table, column):
        if table.cells[column].dtype != TEXT or not could_be_ids(found[0]):
            return _VECTORS, found
        table.warnings.append(
            f"The lists in column {name!r} are read as tags. If they are vectors, give each of "
            "their numbers a column."
        )
    values, strays = numbers(table, column)
    known = values[~np.isnan(values)]
    if len(known) >= _NUMERIC_SHARE * (len(known) + len(strays)):
        if len(strays):
            table.notes.append(
                f"In column {name!r}, {counted(len(strays), 'cell')} without a number taken as "
                f"missing, such as {strays.iloc[0]!r} in row {strays.index[0]}"
            )
        if not len(known) or known.min() == known.max():
            return _CONSTANT, None
        if names_rows(table.header[column] if table.header else name, known):
            return _IDS, None
        most = np.finfo(np.float32).max
        return _NUMBERS, values.clip(-most, most).astype(np.float32)

    cells = table.text(column)
    if not cells.str.fullmatch(r"[\x00-\x7f]*").all():
        cells = cells.str.normalize("NFKC")
    cells = cells.str.strip().str.lower()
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
    is_list = sample.str.contains(r"[;|]|^\[.*,").mean() > 0.2
    if words >= 4 or (words > 1.2 and not repeats) or is_list:
        return _words(table.text(column))
    return _categories(codes)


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
