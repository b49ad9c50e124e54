"""Encode one column of a node table as features, with scikit-learn's `fit` and `transform`.

An encoder holds only arrays, numbers and strings. `column` is the name of the column that it reads.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.data.blocks import Block
from graph_al.data.fitted import Fitted
from graph_al.ingest.columns import dates
from graph_al.ingest.columns.column import TableColumn
from graph_al.ingest.columns.vocabulary import Vocabulary, build_vocabulary, locate_terms
from graph_al.ingest.tables.number_parsing import is_missing
from graph_al.ingest.tables.table import TEXT
from graph_al.utils.errors import UserError

_MAX_VOCABULARY = 20_000
_WEEK = 7 * dates.DAY
_PERIODS = dates.DAY, _WEEK, 365.2425 * dates.DAY
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_TOKEN_PATTERN = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+"


@dataclass(frozen=True)
class NumberEncoder(Fitted):
    """Parses a numeric column. Scaling is left to the model's preprocessing.

    Attributes:
        decimal_comma: whether the fitted column had decimal commas; None if it did not show.
            It settles cells such as `1,234` when the new rows do not show it either.
    """

    column: str
    decimal_comma: bool | None

    @classmethod
    def fit(cls, column: TableColumn) -> Self:
        """Learn the column's decimal mark."""
        _ = column.as_numbers  # parsing records the mark in the table
        return cls(column.name, column.table.decimal_commas.get(column.position))

    def transform(self, column: TableColumn) -> NDArray[np.float32]:
        """Return (rows,) values, clipped to float32's range, with NaN where there is no number."""
        if self.decimal_comma is not None:
            column.table.decimal_commas.setdefault(column.position, self.decimal_comma)
        values, invalid = column.as_numbers
        column.note_invalid(invalid, "number")
        return to_float32(values)


@dataclass(frozen=True)
class DateEncoder(Fitted):
    """Encodes dates and times as elapsed time, and as positions in the day, the week and the year.

    Attributes:
        spelling: one of `dates.SPELLINGS`, which also settles how new rows are read.
        origin: the median, in seconds since 1970. Times near it stay exact as float32.
        periods: the cycles, in seconds, that the fitted times vary in and run through twice.
    """

    column: str
    spelling: str
    origin: float
    periods: Sequence[float]

    @classmethod
    def fit(cls, column: TableColumn, spelling: str = "") -> Self | None:
        """Learn the spelling, unless it is given. Returns None if day and month are ambiguous.

        Raises:
            UserError: if no cell holds a date.
        """
        readings = column.as_dates(spelling)
        chosen = dates.choose_spelling(dates.count_failures(readings))
        if chosen is None:
            return None
        known = readings[chosen][~np.isnan(readings[chosen])]
        if not len(known):
            raise no_values_error(column, "date")
        # Dates on the first of January, or of the month, only stand for a year or a month.
        days = known.astype("M8[s]")
        is_coarse = (days == days.astype("M8[M]")).all()
        periods = [p for p in _PERIODS if np.ptp(known) > 2 * p and np.ptp(known % p)]
        return cls(column.name, chosen, float(np.median(known)), () if is_coarse else (*periods,))

    def transform(self, column: TableColumn) -> NDArray[np.float32]:
        """Return (rows, 1 + periods) days since the origin and shares of each cycle, or NaN.

        Raises:
            UserError: if day and month are ambiguous, and the fitted column had no such order.
        """
        readings = column.as_dates(self.spelling)
        chosen = dates.choose_spelling(dates.count_failures(readings))
        if chosen is None:
            raise UserError(
                f"{column.table.path}: day and month cannot be told apart in column "
                f"{self.column!r}. Write the dates as 2024-12-31."
            )
        seconds = readings[chosen]
        if column.date_share:
            column.note_invalid(column.cells[np.isnan(seconds) & column.normalised.notna()], "date")
        else:
            column.note_invalid(column.as_numbers[1], "date")
        # The first of January 1970 was a Thursday, and weeks are to start on Monday.
        shares = [(seconds + 3 * dates.DAY * (p == _WEEK)) % p / p for p in self.periods]
        return to_float32(np.column_stack([(seconds - self.origin) / dates.DAY, *shares]))


@dataclass(frozen=True)
class VectorEncoder(Fitted):
    """Parses a column in which each cell is empty or lists `width` numbers."""

    column: str
    width: int

    @classmethod
    def fit(cls, column: TableColumn) -> Self:
        """Learn the length of the vectors, which the column must hold."""
        assert column.as_vectors is not None
        return cls(column.name, column.as_vectors[0].shape[1])

    def transform(self, column: TableColumn) -> Block:
        """Return a block for the rows that have a vector. Raises UserError on another length."""
        vectors = column.as_vectors
        if vectors is None and is_missing(column.cells).all():
            vectors = np.empty((0, self.width), np.float32), np.empty(0, np.intp)
        if vectors is None or vectors[0].shape[1] != self.width:
            raise UserError(
                f"Each cell in the column {self.column!r} of {column.table.path} must be empty or "
                f"list {self.width} numbers, as when the features were fitted."
            )
        return Block(self.column, "matrix", *vectors)


@dataclass(frozen=True, eq=False)
class CategoryEncoder(Fitted):
    """One-hot encodes a column, or the items of its lists, ignoring case, padding and Unicode form.

    Attributes:
        categories: the values that occurred at least twice, most frequent first.
        separator: what stands between the items of a list; "" if each cell is one value.
    """

    column: str
    categories: Vocabulary
    separator: str = ""

    @classmethod
    def fit(cls, column: TableColumn, separator: str = "") -> Self:
        """Learn the categories."""
        _, codes, values = column.as_items(separator)
        counts = np.bincount(codes)
        size = min(np.count_nonzero(counts > 1), _MAX_VOCABULARY)
        frequent = values[np.argsort(-counts, kind="stable")[:size]]
        return cls(column.name, build_vocabulary(frequent), separator)

    def transform(self, column: TableColumn) -> Block:
        """Return a (rows, categories) block of 0 and 1. A missing or unseen value gives zeros."""
        indicators = _mark_terms(
            self.categories, len(column.table), *column.as_items(self.separator)
        )
        return Block(self.column, "counts" if self.separator else "categories", indicators)


@dataclass(frozen=True, eq=False)
class TextEncoder(Fitted):
    """Encodes a column as a binary bag of words.

    Attributes:
        vocabulary: the most frequent words that occurred in at least two rows, sorted.
    """

    column: str
    vocabulary: Vocabulary

    @classmethod
    def fit_transform(cls, column: TableColumn) -> tuple[Self, Block]:
        """Return the fitted encoder and the column's block, tokenising the text only once."""
        from sklearn.feature_extraction.text import CountVectorizer  # it is slow to import

        counter = CountVectorizer(
            token_pattern=_TOKEN_PATTERN,
            min_df=2,
            max_features=_MAX_VOCABULARY,
            binary=True,
            dtype=np.float32,
        )
        try:
            counts, words = counter.fit_transform(column.cells), counter.get_feature_names_out()
        except ValueError:  # no word occurs twice
            counts, words = sp.csr_array((len(column.table), 0)), []
        return cls(column.name, build_vocabulary(words)), Block(column.name, "counts", counts)

    def transform(self, column: TableColumn) -> Block:
        """Return a (rows, words) block of 0 and 1. Unseen words are dropped."""
        texts = [*map(re.compile(_TOKEN_PATTERN).findall, map(str.lower, column.cells.tolist()))]
        rows = np.repeat(np.arange(len(texts)), [*map(len, texts)])
        codes, words = pd.factorize(pd.Index([*chain.from_iterable(texts)], dtype=TEXT))
        counts = _mark_terms(self.vocabulary, len(texts), rows, codes, words)
        return Block(self.column, "counts", counts)


@dataclass(frozen=True)
class SentenceEncoder(Fitted):
    """Embeds a column of text with `model`, a sentence model's name on the hub or its folder."""

    column: str
    model: str

    @classmethod
    def fit(cls, column: TableColumn, model: str | None = None) -> Self:
        """Record the model, or the default one. Raises UserError if the column has no text."""
        from graph_al.ingest.sentences.models import DEFAULT_MODEL  # only `embed` needs it

        if is_missing(column.cells).all():
            raise UserError(
                f"The column {column.name!r} of {column.table.path} has no text to `embed`."
            )
        return cls(column.name, model or DEFAULT_MODEL)

    def transform(self, column: TableColumn) -> Block:
        """Return a block of unit vectors for the rows that have a text."""
        from graph_al.ingest.sentences import embedded

        cells = column.cells.str.strip()
        rows = np.flatnonzero(~is_missing(cells).to_numpy(bool))
        # With no text at all, an empty one gives the block its width.
        vectors = embedded(cells.iloc[rows].tolist() or [""], self.model)[: len(rows)]
        nodes = None if len(rows) == len(cells) else rows
        return Block(f"{self.column} (embedded)", "embedding", vectors, nodes)


def to_float32(values: NDArray[np.float64]) -> NDArray[np.float32]:
    """Convert values to float32, clipping them to its range."""
    largest = np.finfo(np.float32).max
    return values.clip(-largest, largest).astype(np.float32)


def no_values_error(column: TableColumn, noun: str) -> UserError:
    """Return the error for a column in which no cell has the type that the user stated."""
    example = f", but cells such as {column.sample.iloc[0]!r}" if len(column.sample) else ""
    return UserError(
        f"The column {column.name!r} of {column.table.path} holds no {noun}{example}. "
        "Give it another `column_type`."
    )


def _mark_terms(
    vocabulary: Vocabulary,
    num_rows: int,
    rows: NDArray[np.intp],
    codes: NDArray[np.intp],
    terms: pd.Index,
) -> sp.csr_array:
    """Mark each row's terms in the vocabulary, where `rows[i]` has the term `terms[codes[i]]`."""
    features = locate_terms(vocabulary, terms)[codes]
    is_seen = features >= 0
    entries = np.ones(is_seen.sum(), bool), (rows[is_seen], features[is_seen])
    return sp.csr_array(entries, (num_rows, len(vocabulary)))
