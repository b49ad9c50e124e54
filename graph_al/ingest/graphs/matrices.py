"""Reads edges from an adjacency, incidence or two-mode (biadjacency) matrix, or an array of ends.

A matrix may come as a table, so this module also tells such a table from an edge list.
"""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from graph_al.data.chunked import release_mmap
from graph_al.data.convert import relation_from_matrix
from graph_al.data.relations import Relation, edge_chunks
from graph_al.ingest import arrays, limits
from graph_al.ingest.graphs.edge_file import NO_KINDS, EdgeFile, EndKinds, FileRelation
from graph_al.ingest.ids import range_ids
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import files
from graph_al.ingest.tables.column_names import find_named_ends, normalise_name
from graph_al.ingest.tables.id_codes import find_positions
from graph_al.ingest.tables.number_parsing import parse_numbers
from graph_al.ingest.tables.sniffing import KONECT_HEADER
from graph_al.ingest.tables.spreadsheet_text import match_key, parse_decimal
from graph_al.ingest.tables.table import TEXT, Table
from graph_al.utils.errors import UserError, wrap_read_errors

_MAX_LIST_COLUMNS = 8  # a square table with more columns is not an edge list
_BOOLEANS = {"true": 1.0, "x": 1.0, "false": 0.0}


def read_matrix_file(path: Path, kinds: EndKinds | None, options: Sources) -> EdgeFile:
    """Read a Matrix Market file, whose nodes count from 1, or a .npy or .npz, which count from 0.

    By default, a dense array of shape (E, 2) or (2, E), other than (2, 2), is a list of edges.
    """
    with wrap_read_errors(
        path, "Give a Matrix Market file, a .npy, or a .npz of scipy.sparse.save_npz."
    ):
        is_mtx = files.detect_format(path) == ".mtx"
        if is_mtx:
            matrix = arrays.read_mtx(path, options.encoding, of_edges=True)
        else:
            matrix = arrays.read_array(path, of_edges=True)
    form = options.edge_format
    is_list = not sp.issparse(matrix) and 2 in matrix.shape and matrix.shape != (2, 2)
    if form == "list" or (form is None and is_list):
        return _convert_edge_array(path, matrix, kinds or NO_KINDS)
    row_ids, col_ids = (range_ids(size, int(is_mtx)) for size in matrix.shape)
    return replace(_convert_matrix(path, matrix, row_ids, col_ids, kinds, form), is_numbered=True)


def read_matrix_table(table: Table, kinds: EndKinds | None, options: Sources) -> EdgeFile | None:
    """Read a whole table as a matrix, or return None if it seems to be an edge list.

    The node ids come from the header and from a column of row names, or else count from 0.
    """
    form = options.edge_format
    if form == "list" or (not form and options.edge_columns):
        return None
    first_row = table.header or table.first_row()
    names_match = options.header is not False and _header_matches_rows(first_row, table)
    if not form and not names_match and _is_edge_list(table):
        return None
    has_header = options.header
    if has_header is None:
        has_header = names_match or _is_header(first_row, table)
    body = table.with_header() if table.header is None and has_header else table
    id_column = body.index_column
    if id_column is None and (names_match or _has_row_names(body)):
        id_column = 0
    columns = [column for column in range(body.width) if column != id_column]
    values = _parse_matrix(body, columns, strict=bool(form) or names_match)
    if values is None:
        return None

    col_ids = pd.Index([body.names[column] for column in columns], dtype=TEXT)
    if id_column is None:
        row_ids = range_ids(len(body), 0)
    else:
        row_ids = pd.Index(body.required_text(id_column, "the node"))
    is_symmetric = np.array_equal(values, values.T)
    if names_match and not col_ids.isin(row_ids).all():
        col_ids = col_ids.map(match_key).map({match_key(id_): id_ for id_ in row_ids}).astype(TEXT)
    elif body.header is None or col_ids.equals(range_ids(len(row_ids), 0)):
        col_ids = row_ids if len(row_ids) == len(columns) else range_ids(len(columns), 0)
    elif id_column is None and len(col_ids) == len(row_ids):
        row_ids = col_ids
    elif is_symmetric and not names_match and not kinds and not values.diagonal().any():
        col_ids = row_ids  # R rewrites the names in the header

    has_blank_corner = id_column == 0 and body.header is not None and not body.header[0]
    has_names = has_blank_corner and len(parse_numbers(body, 0)[1]) and len(col_ids) > 2
    is_certain = form or has_names or (is_symmetric and len(row_ids) > 3)
    if not is_certain and not _is_matrix(values, row_ids, col_ids, body.header is not None):
        return None
    for ids in (row_ids, col_ids):
        if not ids.is_unique:
            raise UserError(f"{table.path}: the node {ids[ids.duplicated()][0]!r} comes twice.")
    file = _convert_matrix(table.path, values, row_ids, col_ids, kinds, form)
    return replace(file, is_numbered=id_column is None and body.header is None, rows=body.rows)


def rules_out_matrix(first: Table, options: Sources) -> bool:
    """Return whether the options or a table's `first` chunk show that it is an edge list."""
    if options.edge_format or options.edge_columns:
        return options.edge_format in (None, "list")
    return len(first) > first.width and _is_edge_list(first)


def _header_matches_rows(first_row: list[str], table: Table) -> bool:
    """Return whether, after a corner cell, the first row and column hold the same set of names."""
    if len(table) + bool(table.header) != table.width or table.width < 3:
        return False
    if parse_decimal(first_row[0]) is not None:
        return False
    row_names = table.text(0).iloc[0 if table.header else 1 :]
    names = set(map(match_key, first_row[1:]))
    return len(names) == len(row_names) and names == set(map(match_key, row_names))


def _is_edge_list(table: Table) -> bool:
    """Return whether a table's shape, column names or KONECT title show it to be an edge list."""
    is_long = len(table) > limits.COLUMNS.maximum and table.width <= _MAX_LIST_COLUMNS
    is_declared = bool(find_named_ends(table.normalised_header) or KONECT_HEADER.match(table.title))
    return table.width < 3 or len(table) < 2 or is_long or is_declared


def _is_header(first_row: list[str], table: Table) -> bool:
    """Return whether the row has a blank corner or words, or is distinct numbers atop a square."""
    has_words = any(re.search(r"[^\W\deE]", cell) for cell in first_row[1:])
    is_extra = len(table) == table.width + 1 and len(set(first_row)) == len(first_row)
    return table.header is not None or not first_row[0] or has_words or is_extra


def _has_row_names(table: Table) -> bool:
    """Return whether the first column holds node ids, by its name, its words or the shape."""
    is_named = table.header is not None and normalise_name(table.header[0]) in ("", "id", "node")
    has_words = bool(len(_parse_entries(table, 0)[1]))
    return is_named or table.width == len(table) + 1 or has_words


def _parse_entries(table: Table, column: int) -> tuple[Any, pd.Series]:
    """Return a column's numbers, with 1 for "true" or "x" and 0 for "false", and invalid cells."""
    values, invalid = parse_numbers(table, column)
    booleans = invalid.str.strip().str.lower().map(_BOOLEANS)
    if len(invalid) and booleans.notna().all():
        values[table.cells.index.get_indexer(invalid.index)] = booleans
        return values, invalid.iloc[:0]
    return values, invalid


def _parse_matrix(table: Table, columns: list[int], strict: bool) -> Any:
    """Parse columns as float32, with 0 if missing. A bad cell gives None, or raises if strict."""
    matrix = np.empty((len(table), len(columns)), np.float32, order="F")
    for position, column in enumerate(columns):
        values, invalid = _parse_entries(table, column)
        if len(invalid) and strict:
            raise UserError(
                f"{table.path}, row {invalid.index[0]}: {invalid.iloc[0]!r} is not a number."
            )
        if len(invalid):
            return None
        matrix[:, position] = np.nan_to_num(values).clip(-1e38, 1e38)
    return matrix


def _is_matrix(values: Any, row_ids: pd.Index, col_ids: pd.Index, has_header: bool) -> bool:
    """Guess from its values whether a table of numbers is a matrix and not an edge list."""
    is_ternary = bool(np.isin(values, (-1, 0, 1)).all())
    if set(row_ids) == set(col_ids):
        has_no_loops = not values.diagonal().any() and values.min() >= 0
        return has_header or is_ternary or has_no_loops or len(row_ids) > _MAX_LIST_COLUMNS
    is_sparse, width = 2 * np.count_nonzero(values) <= values.size, len(col_ids)
    return row_ids.is_unique and width > 2 and (is_ternary or (is_sparse and width > 3))


def _convert_matrix(
    path: Path,
    matrix: Any,
    row_ids: pd.Index,
    col_ids: pd.Index,
    kinds: EndKinds | None,
    form: str | None,
) -> EdgeFile:
    """Convert a matrix of the `form` "adjacency", "incidence" or "two_mode" to edges.

    Without a form, two different `kinds` mean two-mode. Otherwise equal row and column ids mean
    adjacency, two entries in every column mean incidence, and anything else is two-mode.
    """
    matrix, name = sp.csc_array(matrix), files.stem(path)
    matrix.eliminate_zeros()
    if form == "incidence" and not _is_incidence(matrix) and _is_incidence(sp.csc_array(matrix.T)):
        matrix, row_ids, col_ids = sp.csc_array(matrix.T), col_ids, row_ids
    is_square = len(row_ids) == len(col_ids) and (find_positions(col_ids, row_ids) >= 0).all()
    is_incidence = _is_incidence(matrix)
    if form is None and kinds and kinds[0] != kinds[1]:
        form = "two_mode"
    form = form or ("adjacency" if is_square else "incidence" if is_incidence else "two_mode")
    end_kinds = (kinds[0], kinds[0]) if kinds else NO_KINDS
    ids = {end_kinds[0]: row_ids}
    if form == "adjacency":
        if not is_square:
            raise UserError(f"{path} is not an adjacency matrix: its rows and columns differ.")
        relation = relation_from_matrix(name, matrix[:, find_positions(col_ids, row_ids)])
        description = "an adjacency matrix"
    elif form == "incidence" and is_incidence:
        ends, signs = matrix.indices.reshape(-1, 2), matrix.data.reshape(-1, 2)
        ends = np.where(signs[:, 1:] < 0, ends[:, ::-1], ends)  # an edge starts where it is -1
        relation = Relation(name, ends, directed=bool((signs < 0).any()))
        description = "an incidence matrix, with a column for each edge"
    else:
        end_kinds = kinds if kinds and kinds[0] != kinds[1] else ("row", "column")
        entries = matrix.tocoo()
        weights = None if (entries.data == 1).all() else entries.data
        relation = Relation(name, np.column_stack(entries.coords), True, weights)
        ids = dict(zip(end_kinds, (row_ids, col_ids), strict=True))
        description = f"a matrix between the kinds {end_kinds[0]!r} and {end_kinds[1]!r}"
    note = f"{path.name}: read as {description}; set `edge_format` if that is wrong"
    return EdgeFile(path, ids, [FileRelation(end_kinds, relation)], notes=[note])


def _is_incidence(matrix: sp.csc_array) -> bool:
    """Return whether every column has exactly two entries."""
    return bool((np.diff(matrix.indptr) == 2).all())


def _convert_edge_array(path: Path, array: Any, kinds: EndKinds) -> EdgeFile:
    """Convert node numbers of shape (E, 2), or PyTorch Geometric's (2, E), a chunk at a time."""
    error = UserError(f"{path} is not a list of edges: it needs two columns of whole numbers.")
    if sp.issparse(array) or 2 not in array.shape:
        raise error
    pairs = array if array.shape[1] == 2 else array.T
    ends = np.empty(pairs.shape, np.int32)
    for rows in edge_chunks(len(pairs)):
        chunk = pairs[rows]
        if (chunk.dtype.kind == "f" and (chunk % 1).any()) or chunk.min() < 0:
            raise error
        limits.NODES.check(int(chunk.max()) + 1, path)
        ends[rows] = chunk
        release_mmap(array)
    max_ids = [side.max() for side in ends.T] if kinds[0] != kinds[1] else [ends.max()] * 2
    ids = {kind: range_ids(max_id + 1, 0) for kind, max_id in zip(kinds, max_ids, strict=True)}
    return EdgeFile(path, ids, [FileRelation(kinds, Relation(files.stem(path), ends))])
