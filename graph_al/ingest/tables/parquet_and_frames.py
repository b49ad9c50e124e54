"""Reads Parquet files and pandas frames, whose numbers and vectors keep their types."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from graph_al.ingest import limits
from graph_al.ingest.report import RowCounts
from graph_al.ingest.tables import files
from graph_al.ingest.tables.table import TEXT, Table, as_text

UNNAMED_INDEX = "__index_level_0__"  # what pandas calls such an index in a Parquet file
CHUNK_ROWS = 1_000_000


def open_parquet(path: Path, row_limit: limits.Limit, is_held: bool) -> Any:
    """Open a Parquet file, and check its metadata against the limits. List items are values."""
    import pyarrow.parquet as pq

    source = files.make_seekable(path)
    file = pq.ParquetFile(source, pre_buffer=False, buffer_size=files.CHUNK_BYTES)
    metadata = file.metadata
    limits.check_table(path, metadata.num_rows, metadata.num_columns, row_limit, is_held)
    if is_held:
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        columns = (group.column(i) for group in groups for i in range(group.num_columns))
        list_items = sum(column.num_values for column in columns if "." in column.path_in_schema)
        limits.VALUES_IN_MEMORY.check(list_items, path)
    return file


def chunk_parquet(path: Path, row_limit: limits.Limit, is_held: bool) -> Iterator[Table]:
    """Yield a Parquet file, with any pandas index, `CHUNK_ROWS` at a time unless it `is_held`."""
    with open_parquet(path, row_limit, is_held) as file:
        num_rows, offset, counted = file.metadata.num_rows, 0, pd.RangeIndex(0)
        index = next(iter((file.schema_arrow.pandas_metadata or {}).get("index_columns", [])), None)
        if isinstance(index, dict):  # a RangeIndex is described in the metadata, and not stored
            counted = pd.RangeIndex(*map(index.get, ("start", "stop", "step")), name=index["name"])
            index = str(counted.name or UNNAMED_INDEX)
        is_whole = is_held or num_rows <= CHUNK_ROWS
        for batch in [file.read()] if is_whole else file.iter_batches(CHUNK_ROWS):
            names, columns = batch.column_names, batch.columns
            if len(counted) == num_rows and _is_custom(counted):
                names.append(index)
                columns.append(_to_arrow(counted[offset : offset + len(batch)]))
            index_column = names.index(index) if index in names else None
            yield _build_table(path, names, columns, index_column, offset, num_rows)
            offset += len(batch)


def read_frame(frame: pd.DataFrame, name: str, row_limit: limits.Limit) -> Table:
    """Convert a frame to a table that messages call `name`.

    The index becomes the last column, unless it is unnamed and merely counts the rows from 0.
    """
    return next(chunk_frame(frame, name, row_limit, is_held=True))


def chunk_frame(
    frame: pd.DataFrame, name: str, row_limit: limits.Limit, is_held: bool
) -> Iterator[Table]:
    """Convert a frame as `read_frame` does, but `CHUNK_ROWS` at a time unless it `is_held`."""
    path, names, has_index = Path(name), list(map(str, frame.columns)), _is_custom(frame.index)
    limits.check_table(path, len(frame), frame.shape[1], row_limit, is_held)
    names += [str(frame.index.name or UNNAMED_INDEX)] * has_index
    step = max(len(frame), 1) if is_held else CHUNK_ROWS
    index_column = frame.shape[1] if has_index else None
    for offset in range(0, max(len(frame), 1), step):
        rows = frame.iloc[offset : offset + step]
        columns = [*(column for _, column in rows.items()), *[rows.index] * has_index]
        arrays = list(map(_to_arrow, columns))
        yield _build_table(path, names, arrays, index_column, offset, len(frame))


def _is_custom(index: pd.Index) -> bool:
    """Return whether an index differs from pandas' default, an unnamed 0, 1, 2, ..."""
    return index.name is not None or not index.equals(pd.RangeIndex(len(index)))


def _to_arrow(values: Any) -> pa.Array:
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.to_numpy()
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # values of several types
        return pa.array(map(as_text, values), pa.large_string())


def _build_table(
    path: Path, names: list[str], columns: list[Any], index: int | None, offset: int, total: int
) -> Table:
    """Build a table from Arrow columns, as the chunk after `offset` of `total` rows."""
    arrays = dict(enumerate(map(_to_cells, columns)))
    rows = range(offset + 1, offset + 1 + (len(columns[0]) if columns else 0))
    cells = pd.DataFrame(arrays, index=rows, copy=False)
    counts = RowCounts(path.name, len(cells), len(cells))
    return Table(path, cells, names, index_column=index, rows=counts, expected_rows=total)


def _to_cells(values: Any) -> Any:
    """Convert an Arrow column to a pandas array: numbers and lists of them as such, else text."""
    dtype = values.type
    if pa.types.is_dictionary(dtype):
        return _to_cells(values.cast(dtype.value_type))
    is_list = isinstance(dtype, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
    item_type = dtype.value_type if is_list else dtype
    if pa.types.is_integer(item_type) or pa.types.is_floating(item_type):
        return pd.array(values, pd.ArrowDtype(dtype))
    if pa.types.is_nested(dtype) or "binary" in str(getattr(dtype, "storage_type", dtype)):
        return pd.array([as_text(value) for value in values.to_pylist()], TEXT)
    return pd.array(values.cast(pa.large_string()).fill_null(""), TEXT)
