"""Worker processes that never outlive this one."""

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
    """A child would hang in the threads of torch or DGL, and macOS's libraries may crash in one."""
    may_have_children = not multiprocessing.current_process().daemon
    return sys.platform == "linux" and "torch" not in sys.modules and may_have_children


@contextmanager
def forked(
    function: Callable[[Item], Result], count: int
) -> Iterator[Callable[[Iterable[Item]], Iterator[Result]]]:
    """Yield a way to map `function` in order over `count` forks of this process, again and again.

    Only items and results are pickled.
    """

    def mapped(items: Iterable[Item]) -> Iterator[Result]:
        futures = [pool.submit(_call_inherited, item) for item in items]
        return (future.result() for future in futures)

    with forked_pool(count, function) as pool:
        yield mapped


def forked_map(
    function: Callable[[Item], Result], items: Iterable[Item], count: int
) -> Iterator[Result]:
    with forked(function, count) as mapped:
        yield from mapped(items)


@contextmanager
def forked_pool(count: int, *inherited: Callable[[Any], Any]) -> Iterator[Executor]:
    """Forks of this process, which are killed at the end, whatever they are doing."""
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _begin, inherited)
    pool.submit(int)  # starts the workers
    workers = set(multiprocessing.active_children()) - others
    try:
        yield pool
    finally:
        for worker in workers:
            worker.kill()
        pool.shutdown()


def _begin(*inherited: Callable[[Any], Any]) -> None:
    _inherited[:] = inherited
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C ends
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """An orphan would wait for work for ever, and keep the locks that it inherited."""
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(1)


def _call_inherited(item: Any) -> Any:
    return _inherited[0](item)
