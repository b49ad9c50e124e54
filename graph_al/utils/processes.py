"""Starts forked worker processes that never outlive their parent."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_inherited: list[Callable[[Any], Any]] = []  # in a forked worker, the function that it maps


def can_fork() -> bool:
    """Return whether this process can safely fork workers.

    A child would hang in the threads of torch or DGL, macOS's libraries may crash in one, and a
    daemon process may not have children.
    """
    may_have_children = not multiprocessing.current_process().daemon
    return sys.platform == "linux" and "torch" not in sys.modules and may_have_children


@contextmanager
def forked_mapper(
    function: Callable[[Item], Result], count: int
) -> Iterator[Callable[[Iterable[Item]], Iterator[Result]]]:
    """Yield a reusable function that maps `function` over items, in order, in `count` forks.

    The forks inherit `function`, so only the items and results are pickled.
    """

    def mapper(items: Iterable[Item]) -> Iterator[Result]:
        futures = [pool.submit(_call_inherited, item) for item in items]
        return (future.result() for future in futures)

    with forked_pool(count, function) as pool:
        yield mapper


def forked_map(
    function: Callable[[Item], Result], items: Iterable[Item], count: int
) -> Iterator[Result]:
    """Map `function` over `items` in `count` forked processes, yielding the results in order."""
    with forked_mapper(function, count) as mapper:
        yield from mapper(items)


@contextmanager
def forked_pool(count: int, *inherited: Callable[[Any], Any]) -> Iterator[Executor]:
    """Yield a pool of `count` forks, which are killed on exit even if they are still busy.

    A function given as `inherited` reaches the forks without being pickled.
    """
    existing = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _init_worker, inherited)
    pool.submit(int)  # starts the workers
    workers = set(multiprocessing.active_children()) - existing
    try:
        yield pool
    finally:
        for worker in workers:
            worker.kill()
        pool.shutdown()


def _init_worker(*inherited: Callable[[Any], Any]) -> None:
    _inherited[:] = inherited
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # only the parent handles Ctrl-C
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """Wait for the parent process to end, then exit.

    An orphan would wait for work for ever, and keep the locks that it inherited.
    """
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(1)


def _call_inherited(item: Any) -> Any:
    return _inherited[0](item)
