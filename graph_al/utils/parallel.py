"""Spreads work over cores, with threads or processes."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from typing import TypeVar

import joblib
from threadpoolctl import threadpool_limits

from graph_al.utils.processes import can_fork, forked_map, forked_mapper

Item = TypeVar("Item")
Result = TypeVar("Result")
_OPENMP_VARIABLE = "OMP_NUM_THREADS"


class Workers:
    """Maps functions over items on `count` cores, and yields the results in order.

    Compiled kernels release the GIL, so threads suit them, and cost nothing to start. The torch
    trainer draws from torch's global random generator, so it needs `processes=True`.
    """

    def __init__(self, count: int, processes: bool = False) -> None:
        self.count = count
        self.processes = processes
        self._threads = ThreadPoolExecutor(count)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Apply `function` to each item. The workers are threads, unless `processes` is set."""
        if self.count == 1 or not self.processes:
            return self.thread_map(function, items)
        with joblib.parallel_config("loky", inner_max_num_threads=1):
            pool = joblib.Parallel(self.count, return_as="generator", max_nbytes=None)
            return pool(joblib.delayed(function)(item) for item in items)

    def thread_map(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """Map in threads, whatever `processes` says: for compiled work on large arguments."""
        return (map if self.count == 1 else self._threads.map)(function, items)

    def fork(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """Map in forks of this process, for long tasks with small results.

        Forks inherit the graphs and compiled kernels, and do not compete for the GIL. Where forking
        is unsafe, this falls back on `map`.
        """
        count = min(self.count, len(items))
        if count == 1:
            return map(function, items)
        return forked_map(function, items, count) if can_fork() else self.map(function, items)

    @contextmanager
    def fork_pool(
        self, function: Callable[["Workers", Item], Result], max_forks: int
    ) -> Iterator[Callable[[Iterable[Item]], Iterator[Result]]]:
        """Yield a reusable function that maps `function(workers, item)` over items in forks.

        The cores are divided among up to `max_forks` forks, and each passes its share as `workers`.
        Where forking is unsafe, the items run one after another, each with all the cores.
        """
        count = min(self.count, max_forks)
        if count == 1 or not can_fork():
            yield partial(map, partial(function, self))
            return
        with forked_mapper(partial(function, Workers(self.count // count)), count) as mapper:
            yield mapper


@contextmanager
def one_thread_per_worker() -> Iterator[None]:
    """Limit torch, BLAS and OpenMP to one thread inside the `with` body.

    This keeps a job within its cores, and makes its floating-point sums independent of their
    number.
    """
    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        import_module("scipy.linalg")  # it loads a second BLAS, which has to be limited too
        stack.enter_context(threadpool_limits(1))
        # OpenMP reads this if it is loaded later, as with scikit-learn.
        previous = os.environ.get(_OPENMP_VARIABLE)
        os.environ[_OPENMP_VARIABLE] = "1"
        try:
            yield
        finally:
            del os.environ[_OPENMP_VARIABLE]
            os.environ.update({} if previous is None else {_OPENMP_VARIABLE: previous})
