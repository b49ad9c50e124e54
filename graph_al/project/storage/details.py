"""Stores the details: the user's columns, by which an annotator recognises a node."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq

from graph_al.project.storage.node_index import REBUILD_ADVICE
from graph_al.utils.errors import wrap_read_errors

FILE = "details.parquet"


def write_details(folder: Path, details: pd.DataFrame) -> None:
    """Write the details, one row for each node, into a graph version's folder."""
    table = pa.Table.from_pandas(details, preserve_index=False).replace_schema_metadata()
    pq.write_table(table, folder / FILE, row_group_size=10_000, write_page_checksum=True)


def read_detail_rows(
    folder: Path, nodes: Sequence[int], columns: Sequence[str]
) -> list[dict[str, str]]:
    """Read some columns for the nodes at these positions, without loading the whole file."""
    if not nodes or not columns:
        return [{} for _ in nodes]
    with wrap_read_errors(folder / FILE, REBUILD_ADVICE):
        return pyarrow.dataset.dataset(folder / FILE).take(nodes, columns=list(columns)).to_pylist()


def read_details(folder: Path) -> pa.Table:
    """Read the details of all nodes, verifying their checksums."""
    with wrap_read_errors(folder / FILE, REBUILD_ADVICE):
        return pq.read_table(folder / FILE, page_checksum_verification=True)
