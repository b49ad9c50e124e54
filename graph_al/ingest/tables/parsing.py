"""A block of rows as cells of text."""

import io
import re

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from graph_al.ingest.tables.layout import SPACES, Dialect
from graph_al.ingest.tables.lines import ends_in_quotes
from graph_al.ingest.tables.table import TEXT

_CHUNK_CELLS = 2_000_000


def first_cells(block: bytes, dialect: Dialect, width: int, skipped: int) -> pd.DataFrame:
    """Rows may be blank or short."""
    chunks = pd.read_csv(
        io.BytesIO(block),
        sep=r"\s+" if dialect.delimiter == SPACES else dialect.delimiter,
        skipinitialspace=dialect.padded,
        names=range(width),
        skiprows=skipped,
        skip_blank_lines=False,
        na_filter=False,
        dtype=TEXT,
        chunksize=max(_CHUNK_CELLS // width, 1),
    )
    return pd.concat(chunk.fillna("") for chunk in chunks)


def later_cells(block: bytes, dialect: Dialect, width: int, above: int) -> pd.DataFrame:
    """As `first_cells`, for a block with so many rows `above` it."""
    if (cells := _regular_cells(block, dialect, width)) is not None:
        return cells
    # pandas would take the extra cells of a first row for an index.
    full_row = dialect.delimiter.join("0" * width).encode() + b"\n"
    try:
        return first_cells(full_row + block, dialect, width, 0).iloc[1:]
    except pd.errors.ParserError as error:
        place = r"(?<=line )\d+|(?<=row )\d+"
        raise ValueError(
            re.sub(place, lambda own: str(int(own[0]) + above - 1), str(error))
        ) from None


def _regular_cells(block: bytes, dialect: Dialect, width: int) -> pd.DataFrame | None:
    """Arrow is ten times as fast as pandas, and agrees with it where all rows are of one form."""
    is_spaced = dialect.delimiter == SPACES
    unusual = [b"\0"] + [b'"'] * dialect.padded + [b"\t"] * is_spaced
    if any(own in block for own in unusual) or ends_in_quotes(block, dialect):
        return None
    names = list(map(str, range(width)))
    try:
        columns = pyarrow.csv.read_csv(
            pa.py_buffer(block),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(block), column_names=names),
            pyarrow.csv.ParseOptions(delimiter=dialect.delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        ).columns
    except ValueError:
        return None
    if is_spaced and any(pc.min(pc.binary_length(own)).as_py() == 0 for own in columns):
        return None
    if dialect.padded and not is_spaced:
        columns = [pc.utf8_ltrim(own, " ") for own in columns]
    return pd.DataFrame({key: pd.array(own, TEXT) for key, own in enumerate(columns)}, copy=False)
