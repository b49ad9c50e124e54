"""Runs a job's MLflow calls in a separate process, so that MLflow's slow import is in parallel."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from graph_al.experiment.mlflow_store import load_mlflow
from graph_al.utils.processes import can_fork, forked_pool

_processes: list[Executor] = []


@contextmanager
def start_mlflow_process() -> Iterator[None]:
    """Fork a process that imports MLflow, and that serves `call_mlflow` until the context ends.

    Where this process cannot fork, nothing is started.
    """
    if not can_fork():
        yield
        return
    with forked_pool(1) as process:
        process.submit(load_mlflow)
        _processes.append(process)
        try:
            yield
        finally:
            _processes.remove(process)


def call_mlflow(function: Callable[..., Any], *arguments: Any) -> Any:
    """Return `function(*arguments)`, called in the MLflow process if there is one, else here."""
    if not _processes:
        return function(*arguments)
    call = _processes[-1].submit(_call_in, Path.cwd(), dict(os.environ), function, *arguments)
    return call.result()


def _call_in(
    folder: Path, environment: dict[str, str], function: Callable[..., Any], *arguments: Any
) -> Any:
    """Call `function` in the job's folder and environment, which Hydra may set after the fork."""
    os.chdir(folder)
    os.environ.update(environment)
    return function(*arguments)
