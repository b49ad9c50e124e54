"""Tables whose cells have types: workbooks, Parquet files and pandas frames."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from graph_al.ingest import limits
from graph_al.ingest.tables import files
from graph_al.ingest.tables.table import TEXT, Pieces, Table, as_text

UNNAMED_INDEX = "__index_level_0__"
PIECE_ROWS = 1_000_000


def read_tabs(path: Path) -> dict[str, list[list[str]]]:
    """The rows of each tab of a workbook."""
    from python_calamine import CalamineWorkbook

    data = io.BytesIO(files.content(path, limits.DOCUMENT_BYTES))
    if zipfile.is_zipfile(data):
        unpacked = sum(member.file_size for member in zipfile.ZipFile(data).infolist())
        limits.DOCUMENT_BYTES.check(unpacked, f"{path}, unpacked,")
    data.seek(0)
    book = CalamineWorkbook.from_filelike(data)
    grids = {tab: book.get_sheet_by_name(tab) for tab in book.sheet_names}
    return {
        tab: [[as_text(value) for value in row] for row in grid.to_python(skip_empty_area=False)]
        for tab, grid in grids.items()
    }


def read_parquet(path: Path, most_rows: limits.Limit, is_held: bool) -> Pieces:
    """A table that `is_held` as a whole comes in one piece, and has tighter limits."""
    import pyarrow.parquet as pq

    source, stated = _measured(path, most_rows, is_held)

    def tables() -> Iterator[Table]:
        with pq.ParquetFile(source, pre_buffer=False, buffer_size=files.BLOCK) as file:
            is_one = is_held or stated.num_rows <= PIECE_ROWS
            above = 0
            for stored in [file.read()] if is_one else file.iter_batches(PIECE_ROWS):
                yield _stored_table(path, stored, file.schema_arrow, above, stated.num_rows)
                above += len(stored)

    return _pieces(tables(), stated.num_rows)


def count_parquet_rows(path: Path, most_rows: limits.Limit, is_held: bool) -> int:
    return _measured(path, most_rows, is_held)[1].num_rows


def _measured(path: Path, most_rows: limits.Limit, is_held: bool) -> tuple[Any, Any]:
    """What to open, and its metadata, in which a list counts with all its values."""
    import pyarrow.parquet as pq

    source = io.BytesIO(files.content(path, limits.TEXT_BYTES)) if files.is_gzipped(path) else path
    with pq.ParquetFile(source) as file:
        stated = file.metadata
    limits.check_table(path, stated.num_rows, stated.num_columns, most_rows, is_held)
    if is_held:
        groups = map(stated.row_group, range(stated.num_row_groups))
        chunks = (own.column(key) for own in groups for key in range(own.num_columns))
        in_lists = sum(own.num_values for own in chunks if "." in own.path_in_schema)
        limits.HELD_VALUES.check(in_lists, path)
    return source, stated


def read_frame(frame: pd.DataFrame, name: str, most_rows: limits.Limit) -> Table:
    """Its index becomes a last column, unless it merely counts the rows."""
    return frame_pieces(frame, name, most_rows, is_held=True).first


def frame_pieces(frame: pd.DataFrame, name: str, most_rows: limits.Limit, is_held: bool) -> Pieces:
    path, names, has_index = Path(name), list(map(str, frame.columns)), _is_telling(frame.index)
    limits.check_table(path, len(frame), frame.shape[1], most_rows, is_held)
    names += [str(frame.index.name or UNNAMED_INDEX)] * has_index
    step = max(len(frame), 1) if is_held else PIECE_ROWS

    def table(above: int) -> Table:
        rows = frame.iloc[above : above + step]
        columns = [*(own for _, own in rows.items()), *[rows.index] * has_index]
        index = frame.shape[1] if has_index else None
        return _table(path, names, list(map(_arrow, columns)), index, above)

    return _pieces(map(table, range(0, max(len(frame), 1), step)), len(frame))


def _pieces(tables: Iterator[Table], rows: int) -> Pieces:
    return Pieces(next(tables), (own.cells for own in tables), rows)


def _stored_table(path: Path, stored: Any, schema: pa.Schema, above: int, rows: int) -> Table:
    """Some of a Parquet file's `rows`."""
    names, columns = stored.column_names, stored.columns
    index = next(iter((schema.pandas_metadata or {}).get("index_columns", [])), None)
    if isinstance(index, dict):  # a range is described, not stored
        numbers = pd.RangeIndex(index["start"], index["stop"], index["step"], name=index["name"])
        index = None
        if _is_telling(numbers) and len(numbers) == rows:
            index = str(numbers.name or UNNAMED_INDEX)
            own = numbers[above : above + len(stored)].to_numpy()
            names, columns = [*names, index], [*columns, pa.array(own)]
    return _table(path, names, columns, names.index(index) if index in names else None, above)


def _is_telling(index: pd.Index) -> bool:
    return index.name is not None or not index.equals(pd.RangeIndex(len(index)))


def _arrow(values: Any) -> pa.Array:
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.to_numpy()
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # values of several types
        return pa.array(map(as_text, values), pa.large_string())


def _table(
    path: Path, names: list[str], columns: list[Any], index: int | None, above: int
) -> Table:
    arrays = dict(enumerate(map(_cells, columns)))
    rows = range(above + 1, above + 1 + (len(columns[0]) if columns else 0))
    return Table(path, pd.DataFrame(arrays, index=rows, copy=False), names, index_column=index)


def _cells(values: Any) -> Any:
    kind = values.type
    if pa.types.is_dictionary(kind):
        return _cells(values.cast(kind.value_type))
    is_list = isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
    element = kind.value_type if is_list else kind
    if pa.types.is_integer(element) or pa.types.is_floating(element):
        return pd.array(values, pd.ArrowDtype(kind))
    if pa.types.is_nested(kind) or "binary" in str(getattr(kind, "storage_type", kind)):
        return pd.array([as_text(value) for value in values.to_pylist()], TEXT)
    return pd.array(values.cast(pa.large_string()).fill_null(""), TEXT)
