"""The user's own columns, by which a person recognises a node."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq

from graph_al.ingest.tables.table import TEXT
from graph_al.utils.errors import reading

FILE = "details.parquet"


def save_details(folder: Path, details: pd.DataFrame) -> None:
    table = pa.Table.from_pandas(details, preserve_index=False).replace_schema_metadata()
    pq.write_table(table, folder / FILE, row_group_size=10_000, write_page_checksum=True)


def load_details(
    folder: Path, nodes: Sequence[int], columns: Sequence[str]
) -> list[dict[str, str]]:
    if not nodes or not columns:
        return [{} for _ in nodes]
    with reading(folder / FILE, "Restore it from a copy."):
        return pyarrow.dataset.dataset(folder / FILE).take(nodes, columns=list(columns)).to_pylist()


def details_table(folder: Path) -> pa.Table:
    with reading(folder / FILE, "Restore it from a copy."):
        return pq.read_table(folder / FILE, page_checksum_verification=True)


def all_details(folder: Path, size: int) -> pd.DataFrame:
    return details_table(folder).to_pandas().astype(TEXT).reindex(range(size))
