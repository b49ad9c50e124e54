"""Read the known labels in a node table, and the classes that they name."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import tee

import numpy as np
import pandas as pd

from graph_al.ingest import limits
from graph_al.ingest.classes import (
    LOOKS_MISSING,
    NO_CLASS,
    SEPARATOR,
    SKIP,
    Answer,
    Classes,
    split_labels,
)
from graph_al.ingest.ids import find_joined_value
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables.number_parsing import could_be_ids, parse_numbers, parse_vectors
from graph_al.ingest.tables.spreadsheet_text import match_key
from graph_al.ingest.tables.table import TEXT, Table
from graph_al.utils.errors import UserError

_MAX_NUMERIC_CLASSES = 10  # any more distinct numbers may be measurements
_YES, _NO = ("1", "true", "yes", "x"), ("0", "false", "no", "")


def read_labels(
    table: Table, columns: Sequence[int], options: Sources, earlier: Classes
) -> tuple[Classes, dict[int, Answer]]:
    """Return the classes, and the label of each labelled row by the row's position.

    Several columns are the 0/1 indicators of a multi-label task. The `earlier` classes are extended
    by those in the table, unless the user has named the classes.

    Raises:
        UserError: if a cell names an unknown class, there are too many classes, or the labels
            are measurements.
    """
    if len(columns) > 1:
        return _read_indicators(table, columns, options, earlier)
    if earlier.multilabel and (indicators := _as_indicator_columns(table, columns[0])):
        return _read_indicators(indicators, range(indicators.width), options, earlier)
    if not (earlier.names or earlier.multilabel):
        _refuse_measurements(table, columns[0], options)
    cells = _read_cells(table, columns[0], options, earlier.multilabel)
    distinct, classes = _distinct_labels(cells, options), earlier
    if not options.classes:
        distinct, again = tee(distinct)
        new = (cell for cell in again if not earlier.names or not earlier.can_read(cell))
        classes = earlier.extended(_infer_classes(table, new, earlier.multilabel).names)
    limits.check_classes(len(classes.names), len(table))
    answers = {}
    for cell in distinct:
        try:
            answers[cell] = classes.read(cell)
        except UserError as error:
            raise UserError(
                f"{table.path}, row {cells.index[cells == cell].min()}: {error} "
                "Mend or empty the cell, extend `classes`, or name it as a `missing_label`."
                + " If it lists several classes, give `list_separator`."
                * classes.multilabel
            ) from None
    return classes, {
        row: answers[cell] for row, cell in enumerate(cells.tolist()) if cell in answers
    }


def check_label_column(start: Table, options: Sources, num_rows: int) -> None:
    """Refuse too many classes early, from the `start` of a table with `num_rows` rows."""
    column = start.find_optional(options.label_column[0])
    if column is None or start.header is None or options.classes or options.only or options.target:
        return
    if not options.multilabel:
        _refuse_measurements(start, column, options)
    if not options.multilabel or not _as_indicator_columns(start, column):
        cells = _read_cells(start, column, options, options.multilabel)
        names = _class_names(start, _distinct_labels(cells, options), options.multilabel) - {SKIP}
        source = f"{start.path}, with {len(names):,} classes in its first rows,"
        limits.PREDICTIONS.check(len(names) * num_rows, source)


def _refuse_measurements(table: Table, column: int, options: Sources) -> None:
    """Raise a UserError if the labels are many different numbers, unless they are called classes.

    Whole numbers are classes if they repeat, or if they count up from 0 or 1.
    """
    name, cells = table.names[column], table.text(column)
    stated = {table.find_optional(key): value for key, value in options.column_types.items()}
    if stated.get(column) == "category" or cells.nunique() <= _MAX_NUMERIC_CLASSES:
        return
    values, invalid = parse_numbers(table, column)
    known = values[~np.isnan(values)]
    if len(distinct := np.unique(known)) <= _MAX_NUMERIC_CLASSES or 10 * len(invalid) > len(known):
        return
    is_numbering = distinct[0] >= -1 and distinct[-1] <= 1.5 * len(distinct)
    if (distinct % 1).any() or (2 * len(distinct) > len(known) and not is_numbering):
        raise UserError(
            f"{table.path}: the label column {name!r} holds {len(distinct):,} different numbers "
            f"from {distinct[0]:g} to {distinct[-1]:g}. These look like measurements, not classes. "
            f"Group them into ranges or, if each is a class, give `column_type` '{name}=category'."
        )
    if not is_numbering and len(distinct) > 2 * _MAX_NUMERIC_CLASSES:
        table.warnings.append(
            f"Each of the {len(distinct):,} numbers in the label column {name!r} is a class. If "
            "they are measurements, group them into ranges."
        )


def _read_cells(table: Table, column: int, options: Sources, multilabel: bool) -> pd.Series:
    """Return the label cells, with semicolons in place of the user's `list_separator`."""
    cells, separator = table.text(column), options.list_separator
    if not (multilabel and separator and cells.str.contains(separator, regex=False).any()):
        return cells
    cells = cells.str.replace(separator, SEPARATOR, regex=False)
    # A final semicolon keeps a lone name from being split at its commas.
    cells = cells.mask(cells.str.fullmatch(r"[^;]*[,|\n][^;]*"), cells + SEPARATOR)
    return cells.mask(table.text(column).str.match(r"\s*\["), table.text(column))


def _distinct_labels(cells: pd.Series, options: Sources) -> Iterator[str]:
    """Yield the distinct cells that hold a label, lazily: a wrong column may hold millions."""
    missing = {"", r"\n", *map(match_key, options.missing_label)}  # SQL dumps write NULL as \N
    return (cell for cell in cells.unique() if match_key(cell) not in missing)


def _class_names(table: Table, cells: Iterable[str], multilabel: bool) -> set[str]:
    """Return the class names in the cells, stopping with an error as soon as there are too many."""
    names: set[str] = set()
    for cell in cells:
        if not multilabel:
            names.add(cell.strip())
        elif match_key(cell) != NO_CLASS:
            names.update(split_labels(cell))
        limits.CLASSES.check(len(names), f"The label column of {table.path}")
    return names


def _as_indicator_columns(table: Table, column: int) -> Table | None:
    """Return one column for each class, if each cell lists 0s and 1s (as DGL's do)."""
    parsed = parse_vectors(table, column)
    if not parsed or not np.isin(parsed[0], (0, 1)).all() or could_be_ids(parsed[0]):
        return None
    cells = np.full((len(table), parsed[0].shape[1]), "")
    cells[parsed[1]] = parsed[0].astype(int).astype(str)
    names = list(map(str, range(cells.shape[1])))
    return Table(table.path, pd.DataFrame(cells, table.cells.index, dtype=TEXT), names)


def _infer_classes(table: Table, cells: Iterable[str], multilabel: bool) -> Classes:
    """Return the classes in the cells, warning of names that may mean no label or several."""
    names = _class_names(table, cells, multilabel)
    classes = Classes(sorted(names - {SKIP}, key=_natural_key), multilabel)
    hashed = ((name, "#") for name in classes.names if multilabel and "#" in name.strip("#"))
    joined = find_joined_value(classes.names) or next(hashed, None)
    if joined and (multilabel or joined[1] in ";,|#"):
        remedies = [] if multilabel else ["set `multilabel`"]
        remedies += [] if joined[1] in ";,|" else [f"give `list_separator` {joined[1]!r}"]
        table.warnings.append(
            f"{joined[0]!r} is one class. If it lists several, "
            f"{' and '.join(remedies) or 'separate them all alike'}."
        )
    for name in classes.names:
        if match_key(name) in LOOKS_MISSING and (name != "-1" or set(classes.names) != {"-1", "1"}):
            table.warnings.append(
                f"{name!r} is a class. If it means that a node has no label yet, name it as a "
                "`missing_label`."
            )
        if variants := classes.spelling_variants(name):
            raise UserError(
                f"{table.path} has the labels {name!r} and {variants[0]!r}. "
                "Say with `classes` whether they are one class or two."
            )
    return classes


def _natural_key(name: str) -> tuple[int, str]:
    return len(name) if name.isdecimal() else 0, name


def _read_indicators(
    table: Table, columns: Sequence[int], options: Sources, earlier: Classes
) -> tuple[Classes, dict[int, Answer]]:
    """Read multi-label answers from one 0/1 column for each class. A blank row has no label."""
    limits.check_classes(len(columns), len(table))
    names, missing = options.classes, set(map(match_key, options.missing_label))
    if names and len(names) != len(columns):
        raise UserError(f"Give {len(columns)} `classes`, one for each label column, or none.")
    header = table.names
    stated = Classes(names or [header[column] for column in columns], multilabel=True).names
    # In an update, a column may stand for a class that has been renamed or merged since.
    current = [name if name in earlier.names else earlier.former.get(name, name) for name in stated]
    classes = Classes(list(dict.fromkeys([*earlier.names, *current])), True, earlier.former)
    indicators, answered = (
        np.zeros((len(table), len(classes.names)), bool),
        np.zeros(len(table), bool),
    )
    for name, column in zip(current, columns, strict=True):
        cells = table.text(column)
        cells = cells.map(
            {cell: "" if match_key(cell) in missing else match_key(cell) for cell in cells.unique()}
        )
        if (is_invalid := ~cells.isin(_YES + _NO)).any():
            raise UserError(
                f"{table.path}, row {is_invalid.idxmax()}: column {header[column]!r} must hold 0 "
                "or 1, as each of several label columns stands for one class."
            )
        indicators[:, classes.names.index(name)] |= cells.isin(_YES).to_numpy(bool)
        answered |= (cells != "").to_numpy(bool)
    return classes, {
        row: tuple(classes.names[column] for column in np.flatnonzero(indicators[row]))
        for row in np.flatnonzero(answered).tolist()
    }
