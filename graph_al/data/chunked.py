"""Tall matrices that are made and read by blocks of rows, and so never need to be whole."""

import mmap
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from graph_al.data.task import Floats

Result = TypeVar("Result")
Some = slice | NDArray[np.int64]  # rows

_MOST_THREADS = 8  # more would only wait for the memory
_BLOCK = 2048  # rows, which then stay in the processor's cache from one operation to the next


class Rows(Protocol):
    """An array, or anything else that gives some of its rows as one."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: Any, /) -> Any: ...


class Table(Rows, Protocol):
    """Rows that can be written too."""

    def __setitem__(self, rows: slice, values: Any, /) -> None: ...


Filled = TypeVar("Filled", bound=Table)


@dataclass(frozen=True)
class Computed:
    """Rows that are worked out anew whenever they are read."""

    shape: tuple[int, ...]
    compute: Callable[[Any], Any]

    def __getitem__(self, rows: Some) -> Any:
        return self.compute(rows)


@dataclass(frozen=True)
class BFloat16Matrix:
    """Floats that are kept as the upper halves of float32 (bfloat16), to within 0.4%.

    Attributes:
        words: uint16, perhaps with spare columns after the first `width`.
    """

    words: Any
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.words.shape[0], self.width

    def __getitem__(self, rows: Some) -> Floats:
        return widened(self.words[rows][:, : self.width])

    def __setitem__(self, rows: slice, values: Floats) -> None:
        bits = values.astype(np.float32, copy=False).view(np.uint32) + np.uint32(0x8000)
        words = np.right_shift(bits, 16, out=bits).astype(np.uint16)
        self.words[rows if self.width == self.words.shape[1] else np.s_[rows, : self.width]] = words


def widened(words: NDArray[np.uint16]) -> Floats:
    """The floats of which these are the upper halves."""
    return np.left_shift(words, 16, dtype=np.uint32).view(np.float32)


def mapped(change: Callable[[Any], Any], rows: Rows, width: int | None = None) -> Computed:
    """Each row after a `change`, which may give it another `width`."""
    shape = rows.shape[0], rows.shape[1] if width is None else width
    return Computed(shape, lambda some: change(rows[some]))


def side_by_side(parts: Sequence[Rows]) -> Computed:
    shape = parts[0].shape[0], sum(part.shape[1] for part in parts)
    return Computed(shape, lambda some: np.hstack([part[some] for part in parts]))


def filled(table: Filled, rows: Rows) -> Filled:
    def fill(block: slice) -> None:
        table[block] = rows[block]

    list(in_parallel(fill, blocks_of(rows.shape[0])))
    return table


def whole(rows: Rows) -> Floats:
    return filled(np.empty(rows.shape, np.float32), rows)


def blocks_of(count: int) -> list[slice]:
    return [slice(first, min(first + _BLOCK, count)) for first in range(0, count, _BLOCK)]


def in_parallel(work: Callable[[slice], Result], blocks: list[slice]) -> Iterator[Result]:
    """In order, on the threads that numpy may use. No result depends on how many those are."""
    threads = min([len(blocks), *(own.num_threads for own in _blas().lib_controllers)])
    if threads < 2:
        yield from map(work, blocks)
        return
    with _blas().limit(limits=1), ThreadPoolExecutor(min(threads, _MOST_THREADS)) as pool:
        yield from pool.map(work, blocks)


def release_mmap(array: Any) -> None:
    """If it is mapped from a file, its pages stop counting as this process's memory."""
    while isinstance(array, np.ndarray) and isinstance(array.base, np.ndarray):
        array = array.base
    if isinstance(array, np.memmap) and array.mode == "r" and hasattr(mmap, "MADV_DONTNEED"):
        array.base.madvise(mmap.MADV_DONTNEED)  # type: ignore[union-attr]


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
