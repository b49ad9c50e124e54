"""Read a dense matrix from its .npy file in chunks, without loading all of it."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.data.task import Floats

_WINDOW_SIZE = 4_000_000  # values that are mapped at a time: mapped pages count as memory
_WINDOWS_PER_PASS = 16  # windows' worth of selected rows that one pass over the file collects


class ValueScan(NamedTuple):
    """Holds what a pass over a matrix found. The pass stops at a value that is not finite."""

    num_nonzero: int
    non_finite: tuple[int, int] | None  # the row and column of that value


class DiskRows:
    """Stands for the rows of a .npy file, as float32: all of them, or those `selected`.

    Indexing selects rows and reads nothing. A one-dimensional file is a single column.
    """

    def __init__(self, path: Path, selected: NDArray[np.intp] | None = None) -> None:
        self._path, self._selected = path, selected
        self._file_rows, width = self._open().shape
        self.shape = (self._file_rows if selected is None else len(selected), width)
        self.size = self.shape[0] * width
        self._step = max(_WINDOW_SIZE // max(width, 1), 1)

    def __getitem__(self, rows: NDArray[Any]) -> "DiskRows":
        selected = np.arange(self._file_rows) if self._selected is None else self._selected
        return DiskRows(self._path, selected[rows])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        values = self._open() if self._selected is None else self._gather(self._selected)
        return np.array(values, dtype or np.float32, copy=copy or None)

    def iter_chunks(self) -> Iterator[Floats]:
        """Yield the rows in order, a chunk at a time."""
        if self._selected is None:
            for start in range(0, self._file_rows, self._step):
                yield _to_float32(self._open()[start : start + self._step])
        else:
            for start in range(0, len(self._selected), self._step * _WINDOWS_PER_PASS):
                yield self._gather(self._selected[start : start + self._step * _WINDOWS_PER_PASS])

    @cached_property
    def scan(self) -> ValueScan:
        """The number of non-zeros and the first value that is not finite, found in one pass."""
        nonzero = start = 0
        for chunk in self.iter_chunks():
            if not (is_finite := np.isfinite(chunk)).all():
                row, column = np.argwhere(~is_finite)[0].tolist()
                return ValueScan(nonzero, (start + row, column))
            nonzero, start = nonzero + int(np.count_nonzero(chunk != 0)), start + len(chunk)
        return ValueScan(nonzero, None)

    def _gather(self, rows: NDArray[np.intp]) -> Floats:
        """Read these rows of the file, mapping one window of it at a time."""
        order, values = np.argsort(rows), np.empty((len(rows), self.shape[1]), np.float32)
        cuts = np.searchsorted(rows[order], np.arange(self._step, self._file_rows, self._step))
        for indices in filter(len, np.split(order, cuts)):
            values[indices] = _to_float32(self._open()[rows[indices]])
        return values

    def _open(self) -> NDArray[Any]:
        """Map the file anew, so that its pages are released together with the result."""
        array = np.asarray(np.load(self._path, "r"))
        return array[:, None] if array.ndim == 1 else array


def _to_float32(values: NDArray[Any]) -> Floats:
    with np.errstate(over="ignore"):  # `scan` reports what overflows
        return np.ascontiguousarray(values, np.float32)
