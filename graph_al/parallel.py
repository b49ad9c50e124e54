"""Spreading work over cores, with a progress bar."""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import joblib
from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")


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


def progress(items: Iterable[Item] | None, description: str, **options: Any) -> Any:
    """A bar on a terminal, and an occasional line in a log file."""
    terminal = sys.stderr.isatty()
    return tqdm(
        items, description, leave=not terminal, mininterval=0.2 if terminal else 15, **options
    )
