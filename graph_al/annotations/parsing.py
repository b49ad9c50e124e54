"""Parse the answers that programs pass to `tell`: lists, arrays, series and mappings."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

from graph_al.utils.errors import UserError, unknown_name

if TYPE_CHECKING:
    from graph_al.data.task import Targets

_TOLERANCE = 0.02  # on the sum of a row of probabilities, which may have been rounded


def as_list(values: Any, what: str) -> list[Any]:
    """Convert a collection to a list of Python values, as a tensor's elements hash by identity.

    Raises:
        UserError: for a single value. The message calls the values `what`.
    """
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise UserError(f"Give {what} as a list, not as the single value {values!r}.")
    return values.tolist() if hasattr(values, "tolist") else list(values)


def in_order_of(nodes: Sequence[Hashable], answers: Any) -> list[Any]:
    """Return the answers as a list in the order of `nodes`. A frame's rows become mappings.

    A series or frame whose index holds just these nodes is read by that, unless it is the default.
    """
    if isinstance(answers, set | frozenset) and len(answers) > 1:
        raise UserError(
            "A set has no order. Give the answers as a list, or as a mapping from nodes."
        )
    if hasattr(answers, "iloc") and len(answers) == len(nodes):
        index = answers.index.tolist()
        holds_ids = answers.index.name is not None or index != list(range(len(index)))
        if holds_ids and answers.index.is_unique and set(index) == set(nodes):
            answers = answers.iloc[answers.index.get_indexer(nodes)]
    if hasattr(answers, "columns"):
        return answers.to_dict("records")
    if not isinstance(answers, Mapping):
        return as_list(answers, "answers")
    if missing := [node for node in nodes if node not in answers]:
        raise UserError(f"The mapping of answers has no key {missing[0]!r}.")
    return [answers[node] for node in nodes]


def classes_in(answer: Any, classes: Sequence[Hashable]) -> list[Any]:
    """Return the classes that a multi-label answer names, or marks with ones."""
    if isinstance(answer, Mapping):
        if not all(mark in (0, 1) for mark in answer.values()):
            raise UserError(f"In the answer {answer!r}, each class needs a 0 or a 1.")
        return [name for name, mark in answer.items() if mark]
    items = as_list(answer, "each answer")
    if len(items) != len(classes) or not all(item in (0, 1) for item in items):
        return items
    # Such a row marks the classes, unless it names the classes 0 and 1 once each.
    could_name = len(set(items)) == len(items) and all(item in classes for item in items)
    if could_name and isinstance(items[0], bool) == isinstance(classes[0], bool):
        return items
    return [name for name, mark in zip(classes, items, strict=True) if mark]


def encode(answers: list[Any], column_of: Mapping[Hashable, int], multilabel: bool) -> "Targets":
    """Convert the answers to (n, C) booleans, or to floats if they are rows of probabilities.

    Raises:
        UserError: if a class is unknown, or such a row is no distribution.
    """
    import numpy as np

    from graph_al.data.task import cast_hard_labels

    classes = list(column_of)
    rows = [row.tolist() if isinstance(row, np.ndarray) else row for row in answers]
    if _are_indicators(rows, classes, multilabel):  # as in a simulation, which tells at every step
        return np.array(rows, bool)
    if _is_matrix(rows, len(classes), multilabel):
        if problem := find_invalid_row(matrix := np.array(rows, float), multilabel):
            raise UserError(f"The answer {answers[problem[0]]!r} {problem[1]}.")
        if not multilabel:
            matrix /= matrix.sum(axis=1, keepdims=True)
        return cast_hard_labels(matrix)
    indicators = np.zeros((len(answers), len(classes)), bool)
    for row, answer in zip(indicators, answers, strict=True):
        for name in classes_in(answer, classes) if multilabel else [answer]:
            if not isinstance(name, Hashable):
                raise UserError(f"{name!r} is not one class; for several, set multilabel=True.")
            if name not in column_of:
                raise unknown_name("class", name, classes)
            row[column_of[name]] = True
    return indicators


def find_invalid_row(rows: "Targets", multilabel: bool) -> tuple[int, str] | None:
    """Return the index of the first row that holds no probabilities, with the reason, or None."""
    if (is_outside := ~((rows >= 0) & (rows <= 1)).all(axis=1)).any():
        return int(is_outside.argmax()), "has a value that is no probability from 0 to 1"
    if not multilabel and (is_off := abs(rows.sum(axis=1) - 1) > _TOLERANCE).any():
        return int(is_off.argmax()), "does not add up to 1, though a node has exactly one class"
    return None


def _are_indicators(answers: list[Any], classes: list[Hashable], multilabel: bool) -> bool:
    """Return whether the answers are valid rows of booleans, which cannot be classes' names."""
    if not answers or isinstance(classes[0], bool):
        return False
    return all(
        type(row) is list
        and len(row) == len(classes)
        and set(map(type, row)) == {bool}
        and (multilabel or sum(row) == 1)
        for row in answers
    )


def _is_matrix(answers: list[Any], width: int, multilabel: bool) -> bool:
    """Return whether answers are rows of numbers rather than lists of classes.

    [0, 1] could be either, but not beside [1, 1].
    """
    if not answers or not all(isinstance(row, list) and len(row) == width for row in answers):
        return False
    values = [value for row in answers for value in row]
    if not all(isinstance(value, Real) for value in values):
        return False
    if not multilabel or any(isinstance(value, float) and 0 < value < 1 for value in values):
        return True
    return set(values) <= {0, 1} and any(len(set(row)) < width for row in answers)
