"""A table in a file, of which only the rows that are asked for are read, and checked."""

import math
import os
import threading
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graph_al.data.chunked import Some

_GAP = 2048  # bytes between two rows, up to which one read takes both

Words = NDArray[np.uint16]


class DamagedError(ValueError):
    """A file does not hold what was written to it."""


class RowFile:
    """Each row is followed by a checksum of its content and its number.

    The file is never mapped, so that what was read does not stay in this process's memory.
    Any number of threads may read and write.

    Args:
        file: open in binary mode, and best with a tiny buffer. It is closed when the table goes.
    """

    def __init__(self, file: Any, shape: tuple[int, int], dtype: Any) -> None:
        self.shape, self.dtype = shape, np.dtype(dtype)
        self._file, self._turn = file, threading.Lock()
        self._words = shape[1] * self.dtype.itemsize // 2 + 1
        weakref.finalize(self, file.close)

    def check_size(self) -> None:
        if os.fstat(self._file.fileno()).st_size != 2 * self._words * self.shape[0]:
            raise DamagedError("it has the wrong size")

    def __setitem__(self, rows: slice, values: NDArray[Any]) -> None:
        records = np.empty((len(values), self._words), np.uint16)
        records[:, :-1] = np.ascontiguousarray(values, self.dtype).view(np.uint16)
        records[:, -1] = _checksums(records, np.arange(rows.start, rows.stop))
        with self._turn:
            self._file.seek(2 * self._words * int(rows.start))
            self._file.write(records.data)
            self._file.flush()

    def __getitem__(self, some: Some) -> NDArray[Any]:
        """Raises a `DamagedError` if one of these rows is not as it was written."""
        rows = np.arange(*some.indices(self.shape[0])) if isinstance(some, slice) else some
        if not len(rows):
            return np.empty((0, self.shape[1]), self.dtype)
        if (np.diff(rows) == 1).all():
            records = self._runs(rows[:1], np.array([len(rows)]))
        else:
            records = self._scattered(rows)
        if not np.array_equal(records[:, -1], _checksums(records, rows)):
            raise DamagedError("a row does not match its checksum")
        return records[:, :-1].view(self.dtype)

    def _scattered(self, rows: NDArray[np.int64]) -> Words:
        ranked = np.sort(rows)
        is_last = np.diff(ranked) > math.ceil(_GAP / (2 * self._words))
        firsts, lasts = ranked[np.append(True, is_last)], ranked[np.append(is_last, True)]
        sizes, runs = lasts - firsts + 1, firsts.searchsorted(rows, "right") - 1
        return self._runs(firsts, sizes).take(rows + (sizes.cumsum() - sizes - firsts)[runs], 0)

    def _runs(self, firsts: NDArray[np.int64], sizes: NDArray[np.int64]) -> Words:
        records, length = np.empty((sizes.sum(), self._words), np.uint16), 2 * self._words
        room = records.data.cast("B")
        with self._turn:
            for first, size in zip(firsts.tolist(), sizes.tolist(), strict=True):
                self._file.seek(first * length)
                if self._file.readinto(room[: size * length]) < size * length:
                    raise DamagedError("it ends early")
                room = room[size * length :]
        return records


def _checksums(records: Words, rows: NDArray[np.int64]) -> Words:
    """An odd number is added, so that a stretch of zeros fails too."""
    return np.einsum("ij->i", records[:, :-1]) + (2 * rows + 1).astype(np.uint16)
