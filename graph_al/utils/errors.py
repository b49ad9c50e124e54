"""Defines the errors that a user can fix, as opposed to bugs in the program."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class UserError(ValueError):
    """Signals a mistake in the user's input, settings or files.

    The message names the cause and the remedy. Commands print it without a traceback.
    """


def unknown_name(kind: str, name: object, known: Iterable[object]) -> UserError:
    """Return the error for a name that is not in `known`, with the nearest match or the choices."""
    choices = sorted(map(str, known))
    nearest = difflib.get_close_matches(str(name), choices, n=1)
    if nearest:
        return UserError(f"Unknown {kind} {name!r}. Did you mean {nearest[0]!r}?")
    listing = ", ".join(choices[:30]) + (", ..." if len(choices) > 30 else "")
    return UserError(f"Unknown {kind} {name!r}. Choose from: {listing}.")


@contextmanager
def wrap_read_errors(source: object, remedy: str, limit: int | None = 200) -> Iterator[None]:
    """Turn any exception raised while `source` is parsed into a UserError that names it.

    Damaged files make zipfile, zlib, pickle and numpy raise almost any type, so everything is
    caught but MemoryError and UserError.

    Args:
        source: the file or store that is being read.
        remedy: what the user should do, which ends the message.
        limit: the length to which the original message is cut, since it may quote a whole file.
            None keeps all of it.
    """
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:limit] or type(error).__name__
        raise UserError(f"Cannot read {source}: {cause}\n{remedy}") from error
