"""Parses a chunk of delimited text into a frame of strings, with pandas or with Arrow."""

import io
import re

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from graph_al.ingest.tables.sniffing import SPACES, Dialect
from graph_al.ingest.tables.table import TEXT
from graph_al.ingest.tables.text_chunks import ends_in_quotes

_CHUNK_CELLS = 2_000_000


def parse_with_pandas(chunk: bytes, dialect: Dialect, width: int, skip_rows: int) -> pd.DataFrame:
    """Parse a chunk into `width` columns, filling blank and short rows with empty cells."""
    frames = pd.read_csv(
        io.BytesIO(chunk),
        sep=r"\s+" if dialect.delimiter == SPACES else dialect.delimiter,
        skipinitialspace=dialect.padded,
        names=range(width),
        skiprows=skip_rows,
        skip_blank_lines=False,
        na_filter=False,
        dtype=TEXT,
        chunksize=max(_CHUNK_CELLS // width, 1),
    )
    return pd.concat(frame.fillna("") for frame in frames)


def parse_later_chunk(chunk: bytes, dialect: Dialect, width: int, offset: int) -> pd.DataFrame:
    """Parse a chunk after the first, with Arrow if possible, and else with pandas.

    `offset` is the number of rows above the chunk. It corrects the row numbers in pandas' errors.
    """
    if (cells := _parse_with_arrow(chunk, dialect, width)) is not None:
        return cells
    # pandas would take the extra cells of a first row for an index.
    dummy_row = dialect.delimiter.join("0" * width).encode() + b"\n"
    try:
        return parse_with_pandas(dummy_row + chunk, dialect, width, 0).iloc[1:]
    except pd.errors.ParserError as error:
        row_number = r"(?<=line )\d+|(?<=row )\d+"
        raise ValueError(
            re.sub(row_number, lambda match: str(int(match[0]) + offset - 1), str(error))
        ) from None


def _parse_with_arrow(chunk: bytes, dialect: Dialect, width: int) -> pd.DataFrame | None:
    """Parse ten times as fast as pandas, or return None where irregular rows need pandas."""
    is_spaced = dialect.delimiter == SPACES
    unsupported = [b"\0"] + [b'"'] * dialect.padded + [b"\t"] * is_spaced
    if any(byte in chunk for byte in unsupported) or ends_in_quotes(chunk, dialect):
        return None
    names = list(map(str, range(width)))
    try:
        columns = pyarrow.csv.read_csv(
            pa.py_buffer(chunk),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(chunk), column_names=names),
            pyarrow.csv.ParseOptions(delimiter=dialect.delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        ).columns
    except ValueError:
        return None
    if is_spaced and any(pc.min(pc.binary_length(cells)).as_py() == 0 for cells in columns):
        return None
    if dialect.padded and not is_spaced:
        columns = [pc.utf8_ltrim(cells, " ") for cells in columns]
    return pd.DataFrame({i: pd.array(cells, TEXT) for i, cells in enumerate(columns)}, copy=False)
