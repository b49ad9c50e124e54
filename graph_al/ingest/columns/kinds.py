"""Which kind of node a table or a file of features describes."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from graph_al.ingest.tables.names import plain_name
from graph_al.utils.errors import UserError
from graph_al.utils.messages import listed


def kind_of(path: Path, column: str, fits: Mapping[str, float], columns: Mapping[str, str]) -> str:
    """The kind that the name of its id `column`, else its own name, else its ids point to.

    Args:
        fits: for each kind, how well the file's ids or its length fit, from 0 to 1.
        columns: for each kind, what the edges call its column.
    """
    name, stem = plain_name(column), plain_name(path.stem)
    clues: Sequence[list[str]] = (
        list(fits),
        [kind for kind in fits if name and plain_name(columns.get(kind, "")) == name],
        [kind for kind in fits if plain_name(kind) and name.startswith(plain_name(kind))],
        [kind for kind in fits if plain_name(kind) and plain_name(kind) in stem],
        [kind for kind in fits if fits[kind] > 0],
    )
    for kinds in clues:
        if len(kinds) == 1:
            return kinds[0]
    raise UserError(
        f"{path} could describe any of the kinds {listed(fits)}. Put the kind into the file's "
        "name, name it as the `target`, or list the files in a `spec`."
    )
