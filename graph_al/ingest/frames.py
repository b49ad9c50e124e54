"""Implement `Graph.from_pandas`. Columns are interpreted as in a file, but ids keep their type."""

import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from graph_al.data.blocks import Block
from graph_al.data.relations import DEFAULT_RELATION, Relation
from graph_al.ingest import limits
from graph_al.ingest.columns.inference import ColumnType, is_id_column
from graph_al.ingest.columns.table_encoder import ColumnRoles, encode_table
from graph_al.ingest.graphs.edge_attributes import EdgeAttributes
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables.column_names import (
    ID_NAMES,
    guess_end_columns,
    is_id_name,
    normalise_name,
)
from graph_al.ingest.tables.parquet_and_frames import read_frame
from graph_al.utils.errors import UserError

_ANY_SIZE = limits.Limit(2**62, "rows", "")


def from_pandas(edges: Any, nodes: Any, source: Hashable, target: Hashable) -> dict[str, Any]:
    """Return the keyword arguments of `Graph` for a frame of edges and a frame of nodes.

    Either frame may be None. `source` and `target` name the edges' end columns; None guesses them.

    Raises:
        UserError: if an edge lacks an end or ends at an unlisted node, or a node's id repeats.
    """
    for frame in (edges, nodes):
        if frame is not None and not isinstance(frame, pd.DataFrame):
            raise UserError(
                f"from_pandas takes frames, not a {type(frame).__name__}. Read a file with "
                "pandas.read_csv, or give it to Project.create."
            )
    pair = [] if edges is None else _find_end_columns(edges, source, target)
    ends = edges.iloc[:, pair].to_numpy(object).ravel() if pair else np.empty(0, object)
    if pd.isna(ends).any():
        raise UserError("An edge lacks an end. Drop such rows with dropna.")
    if nodes is None:
        positions, ids = pd.factorize(ends)
        features = None
    else:
        nodes = _index_by_ids(nodes, ends)
        ids, features = nodes.index, _encode_features(nodes)
        if not ids.is_unique:
            raise UserError(
                f"Nodes need distinct ids, and {ids[ids.duplicated()][0]!r} comes twice."
            )
        if ((positions := ids.get_indexer(ends)) < 0).any():
            raise UserError(f"An edge ends at {ends[positions.argmin()]!r}, which is not in nodes.")
    relations = _build_relations(edges, pair, positions.reshape(-1, 2)) if len(ends) else []
    return {"edges": relations, "num_nodes": len(ids), "features": features, "node_ids": ids}


def _find_end_columns(edges: pd.DataFrame, source: Hashable, target: Hashable) -> list[int]:
    """Return the positions of the source and target columns."""
    names = list(edges)
    if source is None and target is None and len(names) > 1:
        return guess_end_columns(list(map(str, names)))
    if source not in names or target not in names:
        raise UserError(f"Name the source and the target among the columns {names}.")
    return [names.index(source), names.index(target)]


def _build_relations(edges: pd.DataFrame, pair: list[int], ends: Any) -> list[Relation]:
    """Build relations from (E, 2) node positions, with weights and types from other columns."""
    others = edges.iloc[:, [column for column in range(edges.shape[1]) if column not in pair]]
    table = read_frame(others.reset_index(drop=True), "edges", _ANY_SIZE)
    values = EdgeAttributes(table, [], Sources(), DEFAULT_RELATION)
    values.add(table)
    relations = values.relations(ends)
    _warn_of_ambiguous_dates(values.further.ambiguous)
    return relations


def _warn_of_ambiguous_dates(names: list[str]) -> None:
    for name in names:
        warnings.warn(
            f"The column {name!r} is left out, as its dates could have the day or the month first. "
            "Convert it with pandas.to_datetime.",
            stacklevel=5,
        )


def _index_by_ids(nodes: pd.DataFrame, ends: Any) -> pd.DataFrame:
    """Index the nodes by a column named like ids, or by a first column that holds all ends.

    Otherwise the frame keeps its index.
    """
    names = [normalise_name(str(name)) for name in nodes]
    column = next((names.index(name) for name in ID_NAMES if name in names), None)
    if column is None and names and len(ends):
        first, wanted = nodes.iloc[:, 0], pd.Index(ends).unique()
        has_id_type = first.dtype.kind != "f" or is_id_name(str(first.name))
        may_be_ids = has_id_type and nodes.index.name is None and first.astype(str).is_unique
        if (may_be_ids or not wanted.isin(nodes.index).all()) and wanted.isin(first).all():
            column = 0
    return nodes if column is None else nodes.set_index(nodes.columns[column])


def _encode_features(nodes: pd.DataFrame) -> list[Block]:
    """Encode the columns as a node table's, or as one matrix if all are numbers without gaps."""
    if nodes.select_dtypes(exclude=["number", "bool"]).shape[1] or nodes.isna().any(axis=None):
        table = read_frame(nodes.reset_index(drop=True), "nodes", _ANY_SIZE)
        _, blocks, types = encode_table(table, ColumnRoles(range(table.width)))
        _warn_of_ambiguous_dates(
            [table.names[c] for c in types if types[c] is ColumnType.AMBIGUOUS]
        )
        return blocks
    kept = [
        not is_id_column(str(name), column.to_numpy()) or column.dtype.kind == "f"
        for name, column in nodes.items()
    ]
    return (
        [Block("features", "matrix", nodes.loc[:, kept].to_numpy(np.float64))] if any(kept) else []
    )
