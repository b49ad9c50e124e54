"""The classes of a new project, and the labels that its node table already has."""

from collections.abc import Sequence

import numpy as np

from graph_al.errors import UserError
from graph_al.label import limits
from graph_al.label.classes import NO_CLASS, SKIP, Answer, Classes, parts
from graph_al.label.inputs.tables import Table
from graph_al.label.spelling import loose

_YES, _NO = ("1", "true", "yes", "x"), ("0", "false", "no", "")


def read_labels(
    table: Table, columns: Sequence[int], names: Sequence[str], multilabel: bool
) -> tuple[Classes, dict[int, Answer]]:
    """Answers by the row's place. Several columns are the 0/1 indicators of a multi-label task."""
    if len(columns) > 1:
        return _indicators(table, columns, names)
    cells = table.text(columns[0])
    distinct = [cell for cell in cells.unique() if cell.strip()]
    classes = Classes(names, multilabel) if names else _found(table, distinct, multilabel)
    meanings = {}
    for cell in distinct:
        try:
            meanings[cell] = classes.read(cell)
        except UserError as error:
            raise UserError(
                f"{table.path}, row {(cells == cell).idxmax()}: {error} "
                "Mend or empty the cell, or extend --classes."
            ) from None
    return classes, {
        place: meanings[cell] for place, cell in enumerate(cells.tolist()) if cell in meanings
    }


def _found(table: Table, cells: list[str], multilabel: bool) -> Classes:
    if multilabel:
        names = {name for cell in cells if loose(cell) != NO_CLASS for name in parts(cell)}
    else:
        names = {cell.strip() for cell in cells}
    limits.CLASSES.check(len(names), f"The label column of {table.path}")
    classes = Classes(sorted(names - {SKIP}, key=_natural), multilabel)
    for name in classes.names:
        if twins := classes.twins(name):
            raise UserError(
                f"{table.path} has the labels {name!r} and {twins[0]!r}. "
                "Say with --classes whether they are one class or two."
            )
    return classes


def _natural(name: str) -> tuple[int, str]:
    return len(name) if name.isdecimal() else 0, name


def _indicators(
    table: Table, columns: Sequence[int], names: Sequence[str]
) -> tuple[Classes, dict[int, Answer]]:
    limits.check_classes(len(columns), len(table))
    if names and len(names) != len(columns):
        raise UserError(f"Give {len(columns)} --classes, one for each label column, or none.")
    own = table.names
    classes = Classes(names or [own[column] for column in columns], multilabel=True)
    marks, answered = np.zeros((len(table), len(columns)), bool), np.zeros(len(table), bool)
    for place, column in enumerate(columns):
        cells = table.text(column)
        cells = cells.map({cell: loose(cell) for cell in cells.unique()})
        if (odd := ~cells.isin(_YES + _NO)).any():
            raise UserError(
                f"{table.path}, row {odd.idxmax()}: column {own[column]!r} must hold 0 or 1, "
                "as each of several label columns stands for one class."
            )
        marks[:, place] = cells.isin(_YES)
        answered |= (cells != "").to_numpy(bool)
    return classes, {
        place: tuple(classes.names[column] for column in np.flatnonzero(marks[place]))
        for place in np.flatnonzero(answered).tolist()
    }
