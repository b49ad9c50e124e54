"""The user's own columns, by which a person recognises a node."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq

from graph_al.errors import reading
from graph_al.label.inputs.layout import plain_name

_FILE = "nodes.parquet"
# A sheet's own columns, which the user's columns of the same name must not be taken for.
_RESERVED = ("node", "label", "rank", "suggested", "confidence", "source")


def save_details(folder: Path, details: pd.DataFrame) -> None:
    names: list[str] = []
    for name in details:
        while plain_name(name) in _RESERVED or name in names:
            name = f"your {name}"
        names.append(name)
    columns = [pa.array(cells) for _, cells in details.items()]
    pq.write_table(pa.table(columns, names), folder / _FILE, row_group_size=10_000)


def load_details(folder: Path, nodes: Sequence[int]) -> tuple[list[str], list[list[str]]]:
    """The columns' names and a row for each node, which is blank if the node table lacks it."""
    with reading(folder / _FILE, "Restore it from a copy."):
        stored = pyarrow.dataset.dataset(folder / _FILE)
        names, count = stored.schema.names, stored.count_rows()
        described = [node for node in nodes if node < count]
        rows = stored.take(described).to_pylist() if described else []
    found = {node: list(row.values()) for node, row in zip(described, rows, strict=True)}
    return names, [found.get(node, [""] * len(names)) for node in nodes]
