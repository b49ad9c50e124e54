"""Progress bars for the steps that take long only on large graphs."""

from typing import Any

_PATIENCE = 2  # seconds


def progress_bar(description: str, total: int, unit: str) -> Any:
    """A bar that shows only once its step has taken a while."""
    from graph_al.utils.parallel import progress

    return progress(None, description, total=total, unit=unit, unit_scale=True, delay=_PATIENCE)
