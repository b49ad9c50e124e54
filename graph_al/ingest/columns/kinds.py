"""Infer which kind of node a node table or a feature file describes."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from graph_al.ingest.tables.column_names import normalise_name
from graph_al.utils.errors import UserError
from graph_al.utils.messages import format_names


def infer_kind(
    path: Path, column: str, fits: Mapping[str, float], columns: Mapping[str, str]
) -> str:
    """Return the one kind that the id column's name, else the file's name, else its ids point to.

    Args:
        path: the file.
        column: the name of its id column, or "".
        fits: for each kind, a score that is positive if the file's ids or its length fit it.
        columns: for each kind, what the edges call its column.

    Raises:
        UserError: if no clue singles out one kind.
    """
    name, stem = normalise_name(column), normalise_name(path.stem)
    candidates: Sequence[list[str]] = (
        list(fits),
        [kind for kind in fits if name and normalise_name(columns.get(kind, "")) == name],
        [kind for kind in fits if normalise_name(kind) and name.startswith(normalise_name(kind))],
        [kind for kind in fits if normalise_name(kind) and normalise_name(kind) in stem],
        [kind for kind in fits if fits[kind] > 0],
    )
    for kinds in candidates:
        if len(kinds) == 1:
            return kinds[0]
    raise UserError(
        f"{path} could describe any of the kinds {format_names(fits)}. Put the kind into the "
        "file's name, name it as the `target`, or list the files in a `spec`."
    )
