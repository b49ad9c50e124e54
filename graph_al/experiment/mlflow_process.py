"""A process that speaks to MLflow for a job, since MLflow takes as long to import as all else."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from graph_al.experiment.tracking import is_sqlite, load_mlflow
from graph_al.utils.processes import can_fork, forked_pool

_clerks: list[Executor] = []


@contextmanager
def employing_a_clerk() -> Iterator[None]:
    """Start one now, where this process can fork, and have `by_clerk` use it within the block."""
    if not can_fork():
        yield
        return
    with forked_pool(1) as clerk:
        clerk.submit(_load_less_of_mlflow)
        _clerks.append(clerk)
        try:
            yield
        finally:
            _clerks.remove(clerk)


def by_clerk(function: Callable[..., Any], *arguments: Any) -> Any:
    """Return `function(*arguments)`, worked out by the clerk if there is one."""
    if not _clerks:
        return function(*arguments)
    return _clerks[-1].submit(_as_from, Path.cwd(), dict(os.environ), function, *arguments).result()


def _load_less_of_mlflow() -> None:
    """MLflow does without pandas, a fifth of its import. Another store's plugin might not."""
    if "pandas" in sys.modules or not is_sqlite():
        load_mlflow()
        return
    sys.modules["pandas"] = None  # type: ignore[assignment]  # which makes its import fail
    try:
        load_mlflow()
    finally:
        del sys.modules["pandas"]


def _as_from(
    folder: Path, environment: dict[str, str], function: Callable[..., Any], *arguments: Any
) -> Any:
    """Hydra may have changed both since the clerk started."""
    os.chdir(folder)
    os.environ.update(environment)
    return function(*arguments)
