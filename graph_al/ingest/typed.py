"""Tables whose cells have types: workbooks, Parquet files and pandas frames."""

import io
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from graph_al.ingest import files, limits
from graph_al.ingest.table import TEXT, Table, as_text

UNNAMED_INDEX = "__index_level_0__"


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


def read_parquet(path: Path, most_rows: limits.Limit) -> Table:
    import pyarrow.parquet as pq

    source = io.BytesIO(files.content(path, limits.TEXT_BYTES)) if files.is_gzipped(path) else path
    with pq.ParquetFile(source) as file:
        _check_size(path, file.metadata.num_rows, file.metadata.num_columns, most_rows)
        stored = file.read()
    names, columns = stored.column_names, stored.columns
    index = next(iter((stored.schema.pandas_metadata or {}).get("index_columns", [])), None)
    if isinstance(index, dict):  # a range is described, not stored
        numbers = pd.RangeIndex(index["start"], index["stop"], index["step"], name=index["name"])
        index = None
        if _is_telling(numbers) and len(numbers) == len(stored):
            index = str(numbers.name or UNNAMED_INDEX)
            names, columns = [*names, index], [*columns, pa.array(numbers.to_numpy())]
    return _table(path, names, columns, names.index(index) if index in names else None)


def read_frame(frame: pd.DataFrame, name: str, most_rows: limits.Limit) -> Table:
    """Its index becomes a last column, unless it merely counts the rows."""
    path = Path(name)
    _check_size(path, len(frame), frame.shape[1], most_rows)
    names, columns = list(map(str, frame.columns)), [_arrow(own) for _, own in frame.items()]
    if not _is_telling(frame.index):
        return _table(path, names, columns, None)
    index = str(frame.index.name or UNNAMED_INDEX)
    return _table(path, [*names, index], [*columns, _arrow(frame.index)], len(names))


def _check_size(path: Path, rows: int, columns: int, most_rows: limits.Limit) -> None:
    most_rows.check(rows, path)
    limits.COLUMNS.check(columns, path)
    limits.CELLS.check(rows * columns, path)


def _is_telling(index: pd.Index) -> bool:
    return index.name is not None or not index.equals(pd.RangeIndex(len(index)))


def _arrow(values: Any) -> pa.Array:
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.to_numpy()
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # values of several types
        return pa.array(map(as_text, values), pa.large_string())


def _table(path: Path, names: list[str], columns: list[Any], index: int | None) -> Table:
    arrays = dict(enumerate(map(_cells, columns)))
    rows = range(1, len(columns[0]) + 1 if columns else 1)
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
