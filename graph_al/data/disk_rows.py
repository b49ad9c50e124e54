"""A dense matrix that stays in its .npy file."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.data.task import Floats

_WINDOW = 4_000_000  # values that are mapped at a time: mapped pages count as memory
_GATHERED = 16  # windows' worth of chosen rows, for each pass over the file


class Census(NamedTuple):
    filled: int  # values that are not zero
    not_finite: tuple[int, int] | None  # the row and column of the first; counting ends there


class DiskRows:
    """Its rows as float32, or those `chosen`. Indexing chooses rows, and reads nothing."""

    def __init__(self, path: Path, chosen: NDArray[np.intp] | None = None) -> None:
        self._path, self._chosen = path, chosen
        self._stored, width = self._mapped().shape
        self.shape = (self._stored if chosen is None else len(chosen), width)
        self.size = self.shape[0] * width
        self._step = max(_WINDOW // max(width, 1), 1)

    def __getitem__(self, rows: NDArray[Any]) -> "DiskRows":
        own = np.arange(self._stored) if self._chosen is None else self._chosen
        return DiskRows(self._path, own[rows])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        whole = self._mapped() if self._chosen is None else self._gathered(self._chosen)
        return np.array(whole, dtype or np.float32, copy=copy or None)

    def pieces(self) -> Iterator[Floats]:
        """All rows in their order, some at a time."""
        if self._chosen is None:
            for first in range(0, self._stored, self._step):
                yield _float32(self._mapped()[first : first + self._step])
        else:
            for first in range(0, len(self._chosen), self._step * _GATHERED):
                yield self._gathered(self._chosen[first : first + self._step * _GATHERED])

    @cached_property
    def census(self) -> Census:
        filled = above = 0
        for piece in self.pieces():
            if not (is_finite := np.isfinite(piece)).all():
                row, column = np.argwhere(~is_finite)[0].tolist()
                return Census(filled, (above + row, column))
            filled, above = filled + int(np.count_nonzero(piece != 0)), above + len(piece)
        return Census(filled, None)

    def _gathered(self, rows: NDArray[np.intp]) -> Floats:
        order, found = np.argsort(rows), np.empty((len(rows), self.shape[1]), np.float32)
        cuts = np.searchsorted(rows[order], np.arange(self._step, self._stored, self._step))
        for places in filter(len, np.split(order, cuts)):
            found[places] = _float32(self._mapped()[rows[places]])
        return found

    def _mapped(self) -> NDArray[Any]:
        array = np.asarray(np.load(self._path, "r"))
        return array[:, None] if array.ndim == 1 else array


def _float32(values: NDArray[Any]) -> Floats:
    with np.errstate(over="ignore"):  # the census names what overflows
        return np.ascontiguousarray(values, np.float32)
