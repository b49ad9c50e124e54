"""Encode one column of a node table as features, with scikit-learn's `fit` and `transform`.

An encoder holds only arrays, numbers and strings. `column` is the name of the column that it reads.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.data.blocks import Block
from graph_al.ingest.columns.column import TableColumn
from graph_al.ingest.columns.vocabulary import Vocabulary, build_vocabulary, locate_terms, term_key
from graph_al.ingest.tables.number_parsing import is_missing
from graph_al.utils.errors import UserError

_MAX_VOCABULARY = 20_000
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_TOKEN_PATTERN = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+"


@dataclass(frozen=True)
class NumberEncoder:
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
        largest = np.finfo(np.float32).max
        return column.as_numbers[0].clip(-largest, largest).astype(np.float32)


@dataclass(frozen=True)
class VectorEncoder:
    """Parses a column in which each cell is empty or lists `width` numbers."""

    column: str
    width: int

    @classmethod
    def fit(cls, column: TableColumn) -> Self:
        """Learn the length of the vectors. Raises UserError if the cells are not vectors."""
        if column.as_vectors is None:
            raise UserError(f"The column {column.name!r} of {column.table.path} has no vectors.")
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
class CategoryEncoder:
    """One-hot encodes a column, ignoring case, padding and Unicode form.

    Attributes:
        categories: the values that occurred at least twice, most frequent first.
    """

    column: str
    categories: Vocabulary

    @classmethod
    def fit(cls, column: TableColumn) -> Self:
        """Learn the categories."""
        codes, values = column.as_categories
        counts = np.bincount(codes[codes >= 0])
        size = min(np.count_nonzero(counts > 1), _MAX_VOCABULARY)
        return cls(column.name, build_vocabulary(values[np.argsort(-counts, kind="stable")[:size]]))

    def transform(self, column: TableColumn) -> sp.csc_array:
        """Return (rows, categories) indicators. A missing or unseen value gives zeros."""
        codes, values = column.as_categories
        features = np.append(locate_terms(self.categories, values), -1)[codes]  # -1 stays -1
        rows = np.flatnonzero(features >= 0)
        entries = np.ones(len(rows), np.float32), (rows, features[rows])
        return sp.csc_array(entries, (len(codes), len(self.categories)))


@dataclass(frozen=True, eq=False)
class TextEncoder:
    """Encodes a column as a binary bag of words.

    Attributes:
        vocabulary: the most frequent words that occurred in at least two rows, sorted.
        token_pattern, lowercase: how text is split into words, as in `CountVectorizer`.
    """

    column: str
    vocabulary: Vocabulary
    token_pattern: str = _TOKEN_PATTERN
    lowercase: bool = True

    @classmethod
    def fit(cls, column: TableColumn) -> Self:
        """Learn the vocabulary, which is empty if no word occurs in two rows."""
        return cls.fit_transform(column)[0]

    @classmethod
    def fit_transform(cls, column: TableColumn) -> tuple[Self, Block]:
        """Return the fitted encoder and the column's block, tokenising the text only once."""
        counter = _vectoriser(token_pattern=_TOKEN_PATTERN, min_df=2, max_features=_MAX_VOCABULARY)
        try:
            counts, words = counter.fit_transform(column.cells), counter.get_feature_names_out()
        except ValueError:  # no word occurs twice
            counts, words = sp.csr_array((len(column.table), 0)), []
        return cls(column.name, build_vocabulary(words)), Block(column.name, "counts", counts)

    def transform(self, column: TableColumn) -> Block:
        """Return a (rows, words) block of 0 and 1. Unseen words are dropped."""
        counts = sp.csr_array((len(column.table), 0))
        if len(self.vocabulary):
            tokeniser = _vectoriser(token_pattern=self.token_pattern, lowercase=self.lowercase)
            tokenise = tokeniser.build_analyzer()
            counts = _vectoriser(
                analyzer=lambda text: map(term_key, tokenise(text)),
                vocabulary=self.vocabulary.tolist(),
            ).transform(column.cells)
        return Block(self.column, "counts", counts)


@dataclass(frozen=True)
class SentenceEncoder:
    """Embeds a column of text with `model`, a sentence model's name on the hub or its folder."""

    column: str
    model: str

    @classmethod
    def fit(cls, column: TableColumn, model: str | None = None) -> Self:
        """Record the model, or the default one. Raises UserError if the column has no text."""
        from graph_al.ingest.sentences import DEFAULT_MODEL  # `Graph.from_pandas` does without it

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


def _vectoriser(**settings: Any) -> Any:
    """Return a binary `CountVectorizer`. scikit-learn is slow to import, so that waits till now."""
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(binary=True, dtype=np.float32, **settings)
