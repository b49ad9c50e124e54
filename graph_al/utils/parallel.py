"""Spreading work over cores, with a progress bar."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

import joblib
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from graph_al.utils.processes import can_fork, forked, forked_map

Item = TypeVar("Item")
Result = TypeVar("Result")
_OPENMP = "OMP_NUM_THREADS"


class Workers:
    """Maps in order over `count` cores.

    Compiled kernels release the GIL, so threads suit them and cost nothing to start. The reference
    trainer draws from torch's global generator, so it needs `processes`.
    """

    def __init__(self, count: int, processes: bool = False) -> None:
        self.count = count
        self.processes = processes
        self._threads = ThreadPoolExecutor(count)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        if self.count == 1 or not self.processes:
            return self.share(function, items)
        with joblib.parallel_config("loky", inner_max_num_threads=1):
            pool = joblib.Parallel(self.count, return_as="generator", max_nbytes=None)
            return pool(joblib.delayed(function)(item) for item in items)

    def share(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Like `map`, but always in this process: for compiled work on large arguments."""
        return (map if self.count == 1 else self._threads.map)(function, items)

    def fork(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """Like `map`, for long work with small results, and in forks of this process if it can.

        They inherit its graphs and compiled kernels, and do not wait for each other's Python.
        """
        count = min(self.count, len(items))
        if count == 1:
            return map(function, items)
        return forked_map(function, items, count) if can_fork() else self.map(function, items)

    @contextmanager
    def teams(
        self, function: Callable[["Workers", Item], Result], most: int
    ) -> Iterator[Callable[[Iterable[Item]], Iterator[Result]]]:
        """Yield a way to map `function` many times, over forks that share out the workers.

        There are at `most` that many forks. Without any, the items take turns with all workers.
        """
        count = min(self.count, most)
        if count == 1 or not can_fork():
            yield partial(map, partial(function, self))
            return
        with forked(partial(function, Workers(self.count // count)), count) as mapped:
            yield mapped


@contextmanager
def one_thread_per_worker() -> Iterator[None]:
    """Keeps a job within its cores, and its sums independent of how many it has."""
    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        import_module("scipy.linalg")  # it brings a BLAS of its own, which has to be limited too
        stack.enter_context(threadpool_limits(1))
        # OpenMP reads this if it is loaded later, as with scikit-learn.
        before = os.environ.get(_OPENMP)
        os.environ[_OPENMP] = "1"
        try:
            yield
        finally:
            del os.environ[_OPENMP]
            os.environ.update({} if before is None else {_OPENMP: before})


def progress(items: Iterable[Item] | None, description: str, **options: Any) -> Any:
    """A bar on a terminal, and an occasional line in a log file."""
    terminal = sys.stderr.isatty()
    return tqdm(
        items, description, leave=not terminal, mininterval=0.2 if terminal else 15, **options
    )
