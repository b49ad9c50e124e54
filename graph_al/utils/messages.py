"""Counts and lists in messages."""

from collections.abc import Collection
from itertools import islice


def counted(count: int, noun: str) -> str:
    plural = "es" if noun.endswith(("s", "ch")) else "s"
    return f"{count:,} {noun}{plural if count != 1 else ''}"


def listed(names: Collection[str], most: int = 5) -> str:
    """Quoted, so that spaces show and control characters do not reach the terminal."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name) for name in islice(names, most)) + rest
