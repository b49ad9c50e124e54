"""Compute and read tall matrices in chunks of rows, so that they need not fit in memory."""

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
RowIndex = slice | NDArray[np.int64]  # selects rows

_MAX_THREADS = 8  # more would be limited by memory bandwidth
_CHUNK_SIZE = 2048  # rows; few enough to stay in the processor's cache between operations


class Rows(Protocol):
    """A matrix, in memory or not, that returns an array when it is indexed by rows."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, index: Any, /) -> Any: ...


class WritableRows(Rows, Protocol):
    """A matrix whose rows can also be written, a slice at a time."""

    def __setitem__(self, index: slice, values: Any, /) -> None: ...


Writable = TypeVar("Writable", bound=WritableRows)


@dataclass(frozen=True)
class LazyRows:
    """A matrix whose rows are computed, by `compute(index)`, each time they are read."""

    shape: tuple[int, ...]
    compute: Callable[[Any], Any]

    def __getitem__(self, index: RowIndex) -> Any:
        return self.compute(index)


@dataclass(frozen=True)
class BFloat16Matrix:
    """A matrix that is read and written as float32 but stored as bfloat16, to within 0.4%.

    Attributes:
        bits: the upper 16 bits of each float32, as uint16. Columns after `width` are padding.
    """

    bits: Any
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        """The shape without the padding."""
        return self.bits.shape[0], self.width

    def __getitem__(self, index: RowIndex) -> Floats:
        return decode_bfloat16(self.bits[index][:, : self.width])

    def __setitem__(self, index: RowIndex, values: Floats) -> None:
        rounded = values.astype(np.float32, copy=False).view(np.uint32) + np.uint32(0x8000)
        bits = np.right_shift(rounded, 16, out=rounded).astype(np.uint16)
        self.bits[index if self.width == self.bits.shape[1] else np.s_[index, : self.width]] = bits


def decode_bfloat16(bits: NDArray[np.uint16]) -> Floats:
    """Convert bfloat16 bit patterns to float32."""
    return np.left_shift(bits, 16, dtype=np.uint32).view(np.float32)


def map_rows(function: Callable[[Any], Any], rows: Rows, width: int | None = None) -> LazyRows:
    """Apply `function` lazily to each chunk that is read. `width` is the width of its output."""
    shape = rows.shape[0], rows.shape[1] if width is None else width
    return LazyRows(shape, lambda index: function(rows[index]))


def hstack_rows(parts: Sequence[Rows]) -> LazyRows:
    """Join matrices side by side, lazily."""
    shape = parts[0].shape[0], sum(part.shape[1] for part in parts)
    return LazyRows(shape, lambda index: np.hstack([part[index] for part in parts]))


def copy_into(target: Writable, rows: Rows) -> Writable:
    """Copy `rows` into `target`, a chunk at a time, and return `target`."""

    def copy(chunk: slice) -> None:
        target[chunk] = rows[chunk]

    list(map_chunks(copy, row_chunks(rows.shape[0])))
    return target


def to_array(rows: Rows) -> Floats:
    """Read all rows into one float32 array."""
    return copy_into(np.empty(rows.shape, np.float32), rows)


def row_chunks(count: int) -> list[slice]:
    """Split `count` rows into consecutive chunks."""
    starts = range(0, count, _CHUNK_SIZE)
    return [slice(start, min(start + _CHUNK_SIZE, count)) for start in starts]


def map_chunks(function: Callable[[slice], Result], chunks: list[slice]) -> Iterator[Result]:
    """Yield `function(chunk)` in order, computed on as many threads as BLAS may use.

    No result depends on the number of threads.
    """
    threads = min([len(chunks), *(library.num_threads for library in _blas().lib_controllers)])
    if threads < 2:
        yield from map(function, chunks)
        return
    with _blas().limit(limits=1), ThreadPoolExecutor(min(threads, _MAX_THREADS)) as pool:
        yield from pool.map(function, chunks)


def release_mmap(array: Any) -> None:
    """Drop a read-only memory map's pages from this process's memory. Ignore other arrays."""
    while isinstance(array, np.ndarray) and isinstance(array.base, np.ndarray):
        array = array.base
    if isinstance(array, np.memmap) and array.mode == "r" and hasattr(mmap, "MADV_DONTNEED"):
        array.base.madvise(mmap.MADV_DONTNEED)  # type: ignore[union-attr]


@cache
def _blas() -> ThreadpoolController:
    """Return the controller of the BLAS libraries' threads."""
    return ThreadpoolController().select(user_api="blas")
