"""Text as numbers: long columns as their distinct values, and a code for each cell."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graph_al.ingest.tables.table import TEXT

_SMALL = 50_000_000  # whole numbers below this are looked up in an array, not by their hashes
_DIGITS = len(str(_SMALL))


class Coded(NamedTuple):
    """Cell i holds `values[codes[i]]`. The values are in the order in which they first come."""

    codes: NDArray[np.int32]
    values: pd.Index


class Numbering:
    """Takes a column piece by piece, and keeps four bytes of each cell.

    Text is first counted when there is enough of it to have more than the `most` distinct values.
    """

    def __init__(self, most: int = 0) -> None:
        self._fewest_hashed = 1.2 * most
        self._codes = bytearray()  # it grows in place, and is given back whole
        self._values = [pa.array([], pa.large_string())]
        self._code_of: NDArray[np.int32] | None = np.empty(0, np.int32)  # while all are small
        self._waiting: list[pa.Array] = []

    def __len__(self) -> int:
        """The distinct values so far, but for those of the last few pieces."""
        return sum(map(len, self._values))

    def add(self, cells: pd.Series) -> None:
        """`cells` are text, or else `small_numbers`."""
        if self._code_of is not None and (numbers := small_numbers(cells)) is not None:
            self._add_numbers(numbers, self._code_of)
            return
        self._code_of = None
        self._waiting += arrow(cells).cast(pa.large_string()).chunks
        # Arrow hashes the known values anew each time, so it gets at least twice as many others.
        if sum(map(len, self._waiting)) >= max(2 * len(self), self._fewest_hashed):
            self._hash()

    def result(self) -> Coded:
        self._hash()
        values = pd.Index(pd.array(pa.concat_arrays(self._values), TEXT))
        return Coded(np.frombuffer(self._codes, np.int32), values)

    def _add_numbers(self, numbers: NDArray[np.int32], code_of: NDArray[np.int32]) -> None:
        if (lacking := int(numbers.max(initial=-1)) + 1 - len(code_of)) > 0:
            code_of = self._code_of = np.pad(code_of, (0, lacking), constant_values=-1)
        codes = code_of[numbers]
        if len(unknown := np.flatnonzero(codes < 0)):
            new = pd.unique(numbers[unknown])
            code_of[new] = np.arange(len(self), len(self) + len(new))
            codes[unknown] = code_of[numbers[unknown]]
            self._values.append(pa.array(new).cast(pa.large_string()))
        self._codes += codes.data

    def _hash(self) -> None:
        if not any(map(len, self._waiting)):
            return
        encoded = pa.chunked_array(self._values + self._waiting).dictionary_encode()
        for part in encoded[len(self) :].chunks:
            self._codes += part.indices.to_numpy().data
        self._values, self._waiting = [encoded.chunks[-1].dictionary], []


def coded(cells: Any) -> Coded:
    """Of a column that is there as a whole."""
    numbering = Numbering()
    numbering.add(pd.Series(cells, dtype=TEXT))
    return numbering.result()


def small_numbers(cells: pd.Series | pd.Index) -> NDArray[np.int32] | None:
    """If all are whole numbers that could count nodes, and none has a sign, padding or a gap."""
    values = arrow(cells)
    if values.null_count or not len(values):
        return None
    if pa.types.is_large_string(values.type):
        lengths = pc.binary_length(values)
        if pc.max(lengths).as_py() > _DIGITS or not pc.all(pc.ascii_is_decimal(values)).as_py():
            return None
        if pc.any(pc.and_(pc.starts_with(values, "0"), pc.greater(lengths, 1))).as_py():
            return None
        values = values.cast(pa.int32())
    elif not pa.types.is_integer(values.type):
        return None
    numbers = values.to_numpy()
    is_small = numbers.min() >= 0 and numbers.max() < _SMALL
    return numbers.astype(np.int32, copy=False) if is_small else None


def places_among(known: pd.Index, others: pd.Index) -> NDArray[np.intp]:
    """Where each of `others` first stands, or -1. pandas would make a Python object of each."""
    if (own := small_numbers(known)) is not None and (sought := small_numbers(others)) is not None:
        place_of = np.zeros(max(own.max(), sought.max()) + 1, np.int32)  # only used pages count
        place_of[own[::-1]] = np.arange(len(own), 0, -1)
        return place_of[sought].astype(np.intp) - 1
    if not len(known) or not len(others):
        return np.full(len(others), -1)
    places = pc.index_in(arrow(others), arrow(known)).fill_null(-1)
    return places.to_numpy().astype(np.intp)


def arrow(cells: pd.Series | pd.Index) -> pa.ChunkedArray:
    """Without a copy, if pandas keeps them so."""
    is_typed = isinstance(cells.dtype, pd.ArrowDtype)
    values = pa.array(cells.array if is_typed else pd.array(cells.array, TEXT, copy=False))
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
