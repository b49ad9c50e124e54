"""Mistakes that a user can mend, as opposed to faults of the program."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class UserError(ValueError):
    """Its message names the cause and the remedy; commands print it without a traceback."""


def unknown(kind: str, name: object, known: Iterable[object]) -> UserError:
    """The error for a name that is not among `known`, with the nearest match or the choices."""
    choices = sorted(map(str, known))
    nearest = difflib.get_close_matches(str(name), choices, n=1)
    if nearest:
        return UserError(f"Unknown {kind} {name!r}. Did you mean {nearest[0]!r}?")
    listed = ", ".join(choices[:30]) + (", ..." if len(choices) > 30 else "")
    return UserError(f"Unknown {kind} {name!r}. Choose from: {listed}.")


@contextmanager
def reading(source: object, remedy: str, most: int | None = 200) -> Iterator[None]:
    """Blame `source` for whatever goes wrong while it is parsed.

    Damaged files make zipfile, zlib, pickle and numpy raise almost any type, hence the wide net.
    Their messages may quote whole files, so at `most` that many characters are passed on.
    """
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:most] or type(error).__name__
        raise UserError(f"Cannot read {source}: {cause}\n{remedy}") from error
