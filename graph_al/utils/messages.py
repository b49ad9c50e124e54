"""Formats counts and lists of names for messages."""

from collections.abc import Collection
from itertools import islice


def format_count(count: int, noun: str) -> str:
    """Format a count with its noun, in the plural if necessary: "1 class", "1,200 classes"."""
    plural = "es" if noun.endswith(("s", "ch")) else "s"
    return f"{count:,} {noun}{plural if count != 1 else ''}"


def format_names(names: Collection[object], limit: int = 5) -> str:
    """Join the first `limit` names with commas, and say how many more there are.

    Names are quoted, so that spaces show and control characters do not reach the terminal.
    """
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(repr(name) for name in islice(names, limit)) + rest
