"""Infer whether a column holds numbers, dates, vectors, categories, lists, text or the classes."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from graph_al.ingest.classes import LOOKS_MISSING, Answer, split_labels
from graph_al.ingest.columns.column import SAMPLE_SIZE, TableColumn, split_cells
from graph_al.ingest.columns.dates import numbers_are_dates
from graph_al.ingest.ids import find_joined_value
from graph_al.ingest.tables.column_names import is_id_name
from graph_al.ingest.tables.number_parsing import could_be_ids
from graph_al.ingest.tables.spreadsheet_text import match_key, parse_decimal
from graph_al.ingest.tables.table import TEXT

_MIN_SHARE = 0.9  # of the filled cells that must be numbers, or distinct ids
_MIN_DATE_SHARE = _MIN_CLASS_SHARE = 0.75  # of the filled cells that are dates, or class names
_MIN_COPIED_LABELS = 20  # fewer could equal a column of small numbers by chance
_MAX_COMPARED = 1_000  # distinct values that are compared with class names
_MIN_SENTENCE_WORDS = 4
_QUANTITY = r"[+-]?[\d.,]+ [^\d\s]{1,6}"  # a number with its unit


class ColumnType(Enum):
    """Says what a column holds. The value is the heading under which the report lists it."""

    NUMBER = "Numeric columns"
    DATE = "Date columns"
    VECTOR = "Columns of vectors"
    CATEGORY = "Categorical columns"
    LIST = "List columns"
    TEXT = "Text columns"
    CONSTANT = "Ignored, as all rows are alike"
    UNIQUE = "Ignored, as values hardly repeat"
    ID = "Ignored, as ids"
    AMBIGUOUS = "Ignored, as day and month cannot be told apart"
    CLASS = "Ignored, as they hold the classes (see `label_column` and `column_type`)"


@dataclass
class TypeInferrer:
    """Infers the types of a table's columns. Notes and warnings go to the table.

    Attributes:
        classes: the names of the task's classes.
        answers: the known labels, by row.
        separator: the option `list_separator`.
    """

    classes: Collection[str] = ()
    answers: Mapping[int, Answer] = field(default_factory=dict)
    separator: str | None = None

    def __post_init__(self) -> None:
        numbers = {name: parse_decimal(name) for name in self.classes}
        self._class_words = {match_key(name) for name in numbers if numbers[name] is None}
        values = {(name,): float(number) for name, number in numbers.items() if number is not None}
        self._rows = np.array([row for row in self.answers if self.answers[row] in values], int)
        self._labels = np.array(
            [values[label] for label in self.answers.values() if label in values]
        )

    def infer(self, column: TableColumn) -> ColumnType:
        """Return the type that suits the column's cells."""
        table = column.table
        if column.as_vectors:
            if table.cells[column.position].dtype != TEXT or not could_be_ids(column.as_vectors[0]):
                return ColumnType.VECTOR
            table.warnings.append(
                f"The lists in column {column.name!r} are read as tags. If they are vectors, give "
                f"`column_type` '{column.name}=number'."
            )
            return ColumnType.LIST
        scalar = infer_scalar_type(column)
        if scalar is ColumnType.DATE:
            return scalar
        may_be_lists = scalar is None or len(column.as_numbers[1]) or self.separator
        if may_be_lists and self._lists_integers(column, scalar):
            return ColumnType.LIST
        if scalar is not None:
            return ColumnType.CLASS if self._copies_labels(column) else scalar
        if self._holds_classes(column):
            return ColumnType.CLASS
        (codes, distinct), sample = column.as_categories, column.sample
        if len(distinct) == 1 and codes.min() == 0:
            return ColumnType.CONSTANT
        if separator := self.find_separator(column):
            items = split_cells(sample, separator)[1]
            is_short = items.str.count(r"\s+").mean() + 1 < _MIN_SENTENCE_WORDS
            return (
                ColumnType.LIST
                if is_short and _repeat(items.nunique(), len(items))
                else ColumnType.TEXT
            )
        words = sample.str.count(r"[\s;|]+").mean() + 1
        repeats = _repeat(len(distinct), column.normalised.count())
        if not repeats and sample.str.fullmatch(_QUANTITY).sum() > _MIN_SHARE * len(sample):
            table.warnings.append(
                f"Column {column.name!r} is read as words, as it holds cells like "
                f"{sample.iloc[0]!r}. If these are measurements, leave only the numbers."
            )
        if words >= _MIN_SENTENCE_WORDS or (words > 1.2 and not repeats):
            return ColumnType.TEXT
        example = find_joined_value(distinct[:_MAX_COMPARED].tolist())
        if example and sample.str.contains(example[1], regex=False).mean() > 0.1:
            table.warnings.append(
                f"In column {column.name!r}, {example[0]!r} is one category. If it lists several, "
                f"give `list_separator` {example[1]!r}."
            )
        return ColumnType.CATEGORY

    def find_separator(self, column: TableColumn, is_list: bool = False) -> str:
        """Return what separates the items in the column's cells, or "" if they seem to be no lists.

        If the column `is_list` for sure, commas and spaces count too.
        """
        if self.separator and column.cells.str.contains(self.separator, regex=False).any():
            return self.separator
        sample = column.sample
        is_bracketed = sample.str.match(r"[\[{]").any() and sample.str.match(r"[\[{]").all()
        for separator in ";|, " if is_list or is_bracketed else ";|":
            if sample.str.contains(separator, regex=False).mean() > (0 if is_list else 0.2):
                return separator
        return self.separator or ";" if is_list else ""

    def _lists_integers(self, column: TableColumn, scalar: ColumnType | None) -> bool:
        """Return whether the cells are like `9,13,12`, and are not all numbers such as `9,13`."""
        is_numeric = scalar is not None and not len(column.as_numbers[1])
        marks = re.escape((self.separator or "") + "," * (not is_numeric)).replace(".", "")
        if not marks.strip("\\") or not column.sample.str.fullmatch(rf"\[?[\d {marks}]*\]?").all():
            return False
        return bool(column.cells.str.contains(rf"\d[{marks}] *\d").any())

    def _holds_classes(self, column: TableColumn) -> bool:
        """Return whether nearly all cells that hold anything name classes, and not just one."""
        if not self._class_words:
            return False
        named, matches, total = set[str](), 0, len(column.sample)
        for cell, count in column.sample.value_counts().iloc[:_MAX_COMPARED].items():
            parts = split_labels(cell.replace(self.separator or ";", ";"))
            is_name = match_key(cell) in self._class_words
            keys = {match_key(cell)} if is_name else set(map(match_key, parts))
            if keys and keys <= self._class_words:
                named, matches = named | keys, matches + count
            elif keys <= LOOKS_MISSING:
                total -= count
        return len(named) > 1 and matches >= _MIN_CLASS_SHARE * total

    def _copies_labels(self, column: TableColumn) -> bool:
        """Return whether a numeric column equals the known labels wherever it holds a class.

        Names that are numbers prove nothing alone, as any column of 0 and 1 could hold them.
        """
        values = column.as_numbers[0][self._rows]
        is_equal = values == self._labels
        if is_equal.sum() < max(_MIN_COPIED_LABELS, _MIN_CLASS_SHARE * np.isfinite(values).sum()):
            return False
        counts = np.unique(values[is_equal], return_counts=True)[1]
        return (counts > 2).sum() > 1 and not np.isin(values[~is_equal], self._labels).any()


def infer_scalar_type(column: TableColumn) -> ColumnType | None:
    """Return the type of a column of numbers or dates, or None if it holds anything else."""
    values, invalid = (column.thinned() if len(column.table) > SAMPLE_SIZE else column).as_numbers
    if invalid.nunique() < 2 or not np.isnan(values).all():  # else spare the slow parse of words
        values, invalid = column.as_numbers
    known = values[~np.isnan(values)]
    if len(invalid) > (1 - _MIN_SHARE) * (len(known) + len(invalid)) + 1e-9:
        if column.date_share > _MIN_DATE_SHARE:
            return ColumnType.DATE
        # One word among many different numbers marks a gap, whatever the word is.
        if invalid.nunique() > 1 or len(np.unique(known)) <= 5:
            return None
    if not len(known) or known.min() == known.max():
        return ColumnType.CONSTANT
    header = column.table.header
    if is_id_column(header[column.position] if header else column.name, known):
        return ColumnType.ID
    return ColumnType.DATE if numbers_are_dates(column.name, known) else ColumnType.NUMBER


def is_id_column(name: str, values: NDArray[np.float64]) -> bool:
    """Return whether a numeric column is unnamed or named like an id, and hardly repeats."""
    return (not name or is_id_name(name)) and len(np.unique(values)) > _MIN_SHARE * len(values)


def _repeat(distinct: int, count: int) -> bool:
    return 2 * distinct <= count
