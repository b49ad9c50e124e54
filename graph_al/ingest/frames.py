"""`Graph.from_pandas`: columns are found as in a file, but ids keep their type."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from graph_al.data.blocks import Block
from graph_al.data.relations import DEFAULT_NAME, Relation
from graph_al.ingest import limits
from graph_al.ingest.columns.encoding import encode, names_rows
from graph_al.ingest.graphs.edge_values import EdgeValues
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables.names import ID_NAMES, end_columns, is_id_name, plain_name
from graph_al.ingest.tables.typed import read_frame
from graph_al.utils.errors import UserError

_ANY_SIZE = limits.Limit(2**62, "rows", "")


def from_pandas(edges: Any, nodes: Any, source: Hashable, target: Hashable) -> dict[str, Any]:
    """The arguments of `Graph`."""
    for frame in (edges, nodes):
        if frame is not None and not isinstance(frame, pd.DataFrame):
            raise UserError(
                f"from_pandas takes frames, not a {type(frame).__name__}. Read a file with "
                "pandas.read_csv, or give it to Project.create."
            )
    pair = [] if edges is None else _end_columns(edges, source, target)
    ends = edges.iloc[:, pair].to_numpy(object).ravel() if pair else np.empty(0, object)
    if pd.isna(ends).any():
        raise UserError("An edge lacks an end. Drop such rows with dropna.")
    if nodes is None:
        positions, ids = pd.factorize(ends)
        features = None
    else:
        nodes = _indexed_by_ids(nodes, ends)
        ids, features = nodes.index, _features(nodes)
        if not ids.is_unique:
            raise UserError(
                f"Nodes need distinct ids, and {ids[ids.duplicated()][0]!r} comes twice."
            )
        if ((positions := ids.get_indexer(ends)) < 0).any():
            raise UserError(f"An edge ends at {ends[positions.argmin()]!r}, which is not in nodes.")
    relations = _relations(edges, pair, positions.reshape(-1, 2)) if len(ends) else []
    return {"edges": relations, "num_nodes": len(ids), "features": features, "node_ids": ids}


def _end_columns(edges: pd.DataFrame, source: Hashable, target: Hashable) -> list[int]:
    names = list(edges)
    if source is None and target is None and len(names) > 1:
        return end_columns(list(map(str, names)))
    if source not in names or target not in names:
        raise UserError(f"Name the source and the target among the columns {names}.")
    return [names.index(source), names.index(target)]


def _relations(edges: pd.DataFrame, pair: list[int], ends: Any) -> list[Relation]:
    others = edges.iloc[:, [own for own in range(edges.shape[1]) if own not in pair]]
    table = read_frame(others.reset_index(drop=True), "edges", _ANY_SIZE)
    values = EdgeValues(table, [], Sources(), DEFAULT_NAME)
    values.add(table)
    return values.relations(ends)


def _indexed_by_ids(nodes: pd.DataFrame, ends: Any) -> pd.DataFrame:
    """By a column with a name for ids, else by the index, unless the first column fits too."""
    names = [plain_name(str(name)) for name in nodes]
    column = next((names.index(name) for name in ID_NAMES if name in names), None)
    if column is None and names and len(ends):
        first, wanted = nodes.iloc[:, 0], pd.Index(ends).unique()
        could_name = first.dtype.kind != "f" or is_id_name(str(first.name))
        is_rival = could_name and nodes.index.name is None and first.astype(str).is_unique
        if (is_rival or not wanted.isin(nodes.index).all()) and wanted.isin(first).all():
            column = 0
    return nodes if column is None else nodes.set_index(nodes.columns[column])


def _features(nodes: pd.DataFrame) -> list[Block]:
    """Numbers without gaps are kept as they are."""
    if nodes.select_dtypes(exclude=["number", "bool"]).shape[1] or nodes.isna().any(axis=None):
        table = read_frame(nodes.reset_index(drop=True), "nodes", _ANY_SIZE)
        return encode(table, range(table.width), (), ()).blocks
    kept = [
        not names_rows(str(name), own.to_numpy()) or own.dtype.kind == "f"
        for name, own in nodes.items()
    ]
    return (
        [Block("features", "matrix", nodes.loc[:, kept].to_numpy(np.float64))] if any(kept) else []
    )
