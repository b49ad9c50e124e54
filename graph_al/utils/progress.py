"""Shows progress bars."""

import sys
from collections.abc import Iterable
from typing import Any

_DELAY = 2  # seconds


def show_progress(items: Iterable[Any] | None, description: str, **options: Any) -> Any:
    """Return a tqdm bar over `items`, or one that the caller updates if `items` is None.

    If stderr is not a terminal, the bar is printed only every 15 seconds, to keep logs short.
    """
    from tqdm import tqdm

    is_tty = sys.stderr.isatty()
    return tqdm(items, description, leave=not is_tty, mininterval=0.2 if is_tty else 15, **options)


def progress_bar(description: str, total: int, unit: str) -> Any:
    """Return a bar that the caller updates, and that appears only if the step proves slow."""
    return show_progress(None, description, total=total, unit=unit, unit_scale=True, delay=_DELAY)
