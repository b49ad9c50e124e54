"""Reads Parquet files and pandas frames, whose numbers and vectors keep their types."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from graph_al.ingest import limits
from graph_al.ingest.report import RowCounts
from graph_al.ingest.tables import files
from graph_al.ingest.tables.table import TEXT, ChunkedTable, Table, as_text

UNNAMED_INDEX = "__index_level_0__"  # what pandas calls such an index in a Parquet file
CHUNK_ROWS = 1_000_000


def read_parquet(path: Path, row_limit: limits.Limit, is_held: bool) -> ChunkedTable:
    """Start reading a Parquet file. A table that `is_held` comes as one chunk."""
    import pyarrow.parquet as pq

    source, num_rows = inspect_parquet(path, row_limit, is_held)

    def read_chunks() -> Iterator[Table]:
        with pq.ParquetFile(source, pre_buffer=False, buffer_size=files.CHUNK_BYTES) as file:
            is_one_chunk = is_held or num_rows <= CHUNK_ROWS
            offset = 0
            for batch in [file.read()] if is_one_chunk else file.iter_batches(CHUNK_ROWS):
                yield _convert_batch(path, batch, file.schema_arrow, offset, num_rows)
                offset += len(batch)

    return _as_chunked(read_chunks(), num_rows)


def inspect_parquet(path: Path, row_limit: limits.Limit, is_held: bool) -> tuple[Any, int]:
    """Check a Parquet file's metadata against the limits. Every item of a list counts as a value.

    Returns:
        What to open (the path, or a buffer if the file is compressed), and the number of rows.
    """
    import pyarrow.parquet as pq

    source = files.make_seekable(path)
    with pq.ParquetFile(source) as file:
        metadata = file.metadata
    limits.check_table(path, metadata.num_rows, metadata.num_columns, row_limit, is_held)
    if is_held:
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        columns = (group.column(i) for group in groups for i in range(group.num_columns))
        list_items = sum(column.num_values for column in columns if "." in column.path_in_schema)
        limits.VALUES_IN_MEMORY.check(list_items, path)
    return source, metadata.num_rows


def read_frame(frame: pd.DataFrame, name: str, row_limit: limits.Limit) -> Table:
    """Convert a frame to a table that messages call `name`.

    The index becomes the last column, unless it is unnamed and merely counts the rows from 0.
    """
    return chunk_frame(frame, name, row_limit, is_held=True).first


def chunk_frame(
    frame: pd.DataFrame, name: str, row_limit: limits.Limit, is_held: bool
) -> ChunkedTable:
    """Convert a frame as `read_frame` does, but `CHUNK_ROWS` at a time unless it `is_held`."""
    path, names, has_index = Path(name), list(map(str, frame.columns)), _is_custom(frame.index)
    limits.check_table(path, len(frame), frame.shape[1], row_limit, is_held)
    names += [str(frame.index.name or UNNAMED_INDEX)] * has_index
    step = max(len(frame), 1) if is_held else CHUNK_ROWS

    def convert_chunk(offset: int) -> Table:
        rows = frame.iloc[offset : offset + step]
        columns = [*(column for _, column in rows.items()), *[rows.index] * has_index]
        index_column = frame.shape[1] if has_index else None
        return _build_table(path, names, list(map(_to_arrow, columns)), index_column, offset)

    return _as_chunked(map(convert_chunk, range(0, max(len(frame), 1), step)), len(frame))


def _as_chunked(tables: Iterator[Table], num_rows: int) -> ChunkedTable:
    return ChunkedTable(next(tables), (table.cells for table in tables), num_rows)


def _convert_batch(path: Path, batch: Any, schema: pa.Schema, offset: int, num_rows: int) -> Table:
    """Convert a batch that starts at row `offset` of a file's `num_rows`, with any pandas index."""
    names, columns = batch.column_names, batch.columns
    index = next(iter((schema.pandas_metadata or {}).get("index_columns", [])), None)
    if isinstance(index, dict):  # a RangeIndex is described in the metadata, and not stored
        numbers = pd.RangeIndex(index["start"], index["stop"], index["step"], name=index["name"])
        index = None
        if _is_custom(numbers) and len(numbers) == num_rows:
            index = str(numbers.name or UNNAMED_INDEX)
            values = numbers[offset : offset + len(batch)].to_numpy()
            names, columns = [*names, index], [*columns, pa.array(values)]
    index_column = names.index(index) if index in names else None
    return _build_table(path, names, columns, index_column, offset)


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
    path: Path, names: list[str], columns: list[Any], index_column: int | None, offset: int
) -> Table:
    """Build a table from Arrow columns, numbering its rows from `offset + 1`."""
    arrays = dict(enumerate(map(_to_cells, columns)))
    rows = range(offset + 1, offset + 1 + (len(columns[0]) if columns else 0))
    cells = pd.DataFrame(arrays, index=rows, copy=False)
    counts = RowCounts(path.name, len(cells), len(cells))
    return Table(path, cells, names, index_column=index_column, rows=counts)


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
