"""The classes of a new project, and the labels that its node table already has."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import tee

import numpy as np
import pandas as pd

from graph_al.ingest import limits
from graph_al.ingest.classes import NO_CLASS, SKIP, Answer, Classes, parts
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables.numbers import could_be_ids, vectors
from graph_al.ingest.tables.spelling import loose
from graph_al.ingest.tables.table import TEXT, Table
from graph_al.utils.errors import UserError

_LOOKS_MISSING = {"na", "n/a", "#n/a", "nan", "null", "none", "-", "-1", "unknown", "missing"}
_LOOKS_MISSING |= {"unlabeled", "unlabelled", "tbd", "<na>", "todo", "undefined", "unclassified"}
_LOOKS_MISSING |= set(map(loose, ("-99", "-100", "-999", "-9999")))
_YES, _NO = ("1", "true", "yes", "x"), ("0", "false", "no", "")


def read_labels(
    table: Table, columns: Sequence[int], options: Sources, earlier: Classes
) -> tuple[Classes, dict[int, Answer]]:
    """Answers by the row's place. Several columns are the 0/1 indicators of a multi-label task.

    The `earlier` classes are extended by those found, unless the user has named the classes.
    """
    if len(columns) > 1:
        return _indicators(table, columns, options, earlier)
    if earlier.multilabel and (marks := _as_indicator_columns(table, columns[0])):
        return _indicators(marks, range(marks.width), options, earlier)
    cells = table.text(columns[0])
    distinct, classes = _labels(cells, options), earlier
    if not options.classes:
        distinct, again = tee(distinct)
        new = (cell for cell in again if not earlier.names or not earlier.can_read(cell))
        classes = earlier.extended(_found(table, new, earlier.multilabel).names)
    limits.check_classes(len(classes.names), len(table))
    meanings = {}
    for cell in distinct:
        try:
            meanings[cell] = classes.read(cell)
        except UserError as error:
            raise UserError(
                f"{table.path}, row {(cells == cell).idxmax()}: {error} "
                "Mend or empty the cell, extend `classes`, or name it as a `missing_label`."
            ) from None
    return classes, {
        place: meanings[cell] for place, cell in enumerate(cells.tolist()) if cell in meanings
    }


def check_label_column(start: Table, options: Sources, rows: int) -> None:
    """Refuse too many classes by the `start` of a table that has so many `rows`."""
    column = start.seek(options.label_column[0])
    if column is None or start.header is None or options.classes or options.only or options.target:
        return
    if not options.multilabel or not _as_indicator_columns(start, column):
        names = _names(start, _labels(start.text(column), options), options.multilabel) - {SKIP}
        source = f"{start.path}, with {len(names):,} classes in its first rows,"
        limits.PREDICTIONS.check(len(names) * rows, source)


def _labels(cells: pd.Series, options: Sources) -> Iterator[str]:
    """Each once. They come one by one, as a wrong column may hold millions."""
    missing = {"", *map(loose, options.missing_label)}
    return (cell for cell in cells.unique() if loose(cell) not in missing)


def _names(table: Table, cells: Iterable[str], multilabel: bool) -> set[str]:
    names: set[str] = set()
    for cell in cells:
        if not multilabel:
            names.add(cell.strip())
        elif loose(cell) != NO_CLASS:
            names.update(parts(cell))
        limits.CLASSES.check(len(names), f"The label column of {table.path}")
    return names


def _as_indicator_columns(table: Table, column: int) -> Table | None:
    """If each cell is a row of 0 and 1, as in DGL's files: a table with a column for each class."""
    found = vectors(table, column)
    if not found or not np.isin(found[0], (0, 1)).all() or could_be_ids(found[0]):
        return None
    cells = np.full((len(table), found[0].shape[1]), "")
    cells[found[1]] = found[0].astype(int).astype(str)
    names = list(map(str, range(cells.shape[1])))
    return Table(table.path, pd.DataFrame(cells, table.cells.index, dtype=TEXT), names)


def _found(table: Table, cells: Iterable[str], multilabel: bool) -> Classes:
    names = _names(table, cells, multilabel)
    classes = Classes(sorted(names - {SKIP}, key=_natural), multilabel)
    joined = (name for name in classes.names if len(parts(name)) > 1 and names & set(parts(name)))
    if not multilabel and (example := next(joined, None)):
        table.warnings.append(
            f"{example!r} is one class. If a node may have several, set `multilabel`."
        )
    for name in classes.names:
        if loose(name) in _LOOKS_MISSING and (name != "-1" or set(classes.names) != {"-1", "1"}):
            table.warnings.append(
                f"{name!r} is a class. If it means that a node has no label yet, name it as a "
                "`missing_label`."
            )
        if twins := classes.twins(name):
            raise UserError(
                f"{table.path} has the labels {name!r} and {twins[0]!r}. "
                "Say with `classes` whether they are one class or two."
            )
    return classes


def _natural(name: str) -> tuple[int, str]:
    return len(name) if name.isdecimal() else 0, name


def _indicators(
    table: Table, columns: Sequence[int], options: Sources, earlier: Classes
) -> tuple[Classes, dict[int, Answer]]:
    limits.check_classes(len(columns), len(table))
    names, missing = options.classes, set(map(loose, options.missing_label))
    if names and len(names) != len(columns):
        raise UserError(f"Give {len(columns)} `classes`, one for each label column, or none.")
    own = table.names
    given = Classes(names or [own[column] for column in columns], multilabel=True).names
    # In an update, a column may stand for a class that has been renamed or merged since.
    meant = [name if name in earlier.names else earlier.former.get(name, name) for name in given]
    classes = Classes(list(dict.fromkeys([*earlier.names, *meant])), True, earlier.former)
    marks, answered = np.zeros((len(table), len(classes.names)), bool), np.zeros(len(table), bool)
    for name, column in zip(meant, columns, strict=True):
        cells = table.text(column)
        cells = cells.map(
            {cell: "" if loose(cell) in missing else loose(cell) for cell in cells.unique()}
        )
        if (odd := ~cells.isin(_YES + _NO)).any():
            raise UserError(
                f"{table.path}, row {odd.idxmax()}: column {own[column]!r} must hold 0 or 1, "
                "as each of several label columns stands for one class."
            )
        marks[:, classes.names.index(name)] |= cells.isin(_YES).to_numpy(bool)
        answered |= (cells != "").to_numpy(bool)
    return classes, {
        place: tuple(classes.names[column] for column in np.flatnonzero(marks[place]))
        for place in np.flatnonzero(answered).tolist()
    }
