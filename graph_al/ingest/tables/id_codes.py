"""Dictionary-encodes long columns of ids, and looks ids up, without a Python object per cell."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graph_al.ingest.tables.table import TEXT

_SMALL_INT_LIMIT = 50_000_000  # ids below this index a lookup array, and need not be hashed
_MAX_DIGITS = len(str(_SMALL_INT_LIMIT))


class CodedColumn(NamedTuple):
    """Stores cell i of a column as `values[codes[i]]`, with values in order of first appearance."""

    codes: NDArray[np.int32]
    values: pd.Index


class DictionaryEncoder:
    """Encodes a column that arrives in chunks, keeping four bytes for each cell.

    While all cells are small integers, their codes come from a lookup array. From the first
    chunk of other text on, cells are buffered and hashed in batches.

    Args:
        max_distinct: the caller's limit on distinct values. Hashing waits until enough cells are
            buffered to pass it.
    """

    def __init__(self, max_distinct: int = 0) -> None:
        self._min_batch = 1.2 * max_distinct
        self._codes = bytearray()  # grows in place, and becomes the result without a copy
        self._values = [pa.array([], pa.large_string())]
        self._lookup: NDArray[np.int32] | None = np.empty(0, np.int32)  # integer -> code, or -1
        self._buffer: list[pa.Array] = []

    def __len__(self) -> int:
        """Return the number of distinct values so far, not counting the buffered cells."""
        return sum(map(len, self._values))

    def add(self, cells: pd.Series) -> None:
        """Append a chunk of cells, which are text or small non-negative integers."""
        if self._lookup is not None and (numbers := parse_small_ints(cells)) is not None:
            self._add_ints(numbers, self._lookup)
            return
        self._lookup = None
        self._buffer += to_arrow(cells).cast(pa.large_string()).chunks
        # Arrow hashes the known values anew each time, so it gets at least twice as many others.
        if sum(map(len, self._buffer)) >= max(2 * len(self), self._min_batch):
            self._flush()

    def result(self) -> CodedColumn:
        """Return the encoding of all the cells that were added."""
        self._flush()
        values = pd.Index(pd.array(pa.concat_arrays(self._values), TEXT))
        return CodedColumn(np.frombuffer(self._codes, np.int32), values)

    def _add_ints(self, numbers: NDArray[np.int32], lookup: NDArray[np.int32]) -> None:
        if (shortfall := int(numbers.max(initial=-1)) + 1 - len(lookup)) > 0:
            lookup = self._lookup = np.pad(lookup, (0, shortfall), constant_values=-1)
        codes = lookup[numbers]
        if len(unseen := np.flatnonzero(codes < 0)):
            new = pd.unique(numbers[unseen])
            lookup[new] = np.arange(len(self), len(self) + len(new))
            codes[unseen] = lookup[numbers[unseen]]
            self._values.append(pa.array(new).cast(pa.large_string()))
        self._codes += codes.data

    def _flush(self) -> None:
        """Hash the buffered cells. The known values go first, so that they keep their codes."""
        if not any(map(len, self._buffer)):
            return
        encoded = pa.chunked_array(self._values + self._buffer).dictionary_encode()
        for chunk in encoded[len(self) :].chunks:
            self._codes += chunk.indices.to_numpy().data
        self._values, self._buffer = [encoded.chunks[-1].dictionary], []


def parse_small_ints(cells: pd.Series | pd.Index) -> NDArray[np.int32] | None:
    """Return the cells as integers, or None unless all are in [0, 50 million) and there are some.

    Text must be spelled as `str` would spell the integer, so `007` and `+7` give None.
    """
    values = to_arrow(cells)
    if values.null_count or not len(values):
        return None
    if pa.types.is_large_string(values.type):
        lengths = pc.binary_length(values)
        if pc.max(lengths).as_py() > _MAX_DIGITS or not pc.all(pc.ascii_is_decimal(values)).as_py():
            return None
        if pc.any(pc.and_(pc.starts_with(values, "0"), pc.greater(lengths, 1))).as_py():
            return None
        values = values.cast(pa.int32())
    elif not pa.types.is_integer(values.type):
        return None
    numbers = values.to_numpy()
    is_small = numbers.min() >= 0 and numbers.max() < _SMALL_INT_LIMIT
    return numbers.astype(np.int32, copy=False) if is_small else None


def find_positions(ids: pd.Index, sought: pd.Index) -> NDArray[np.intp]:
    """Return the first position in `ids` of each of `sought`, or -1 where it is absent.

    Unlike pandas' `get_indexer`, this makes no Python object for each id.
    """
    numbers = parse_small_ints(ids)
    if numbers is not None and (keys := parse_small_ints(sought)) is not None:
        # Positions count from 1 here, as pages of zeros take no memory until they are written.
        lookup = np.zeros(max(numbers.max(), keys.max()) + 1, np.int32)
        lookup[numbers[::-1]] = np.arange(len(numbers), 0, -1)
        return lookup[keys].astype(np.intp) - 1
    if not len(ids) or not len(sought):
        return np.full(len(sought), -1)
    return pc.index_in(to_arrow(sought), to_arrow(ids)).fill_null(-1).to_numpy().astype(np.intp)


def to_arrow(cells: pd.Series | pd.Index) -> pa.ChunkedArray:
    """Return the cells as an Arrow array, without a copy if pandas already stores them so."""
    is_typed = isinstance(cells.dtype, pd.ArrowDtype)
    values = pa.array(cells.array if is_typed else pd.array(cells.array, TEXT, copy=False))
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
