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
    with wrap_read_errors(path, "Give Matrix Market, a .npy, or a .npz of scipy.sparse.save_npz."):
        matrix = arrays.read_matrix(path, options.encoding, of_edges=True)
    form = options.edge_format
    is_list = not sp.issparse(matrix) and 2 in matrix.shape and matrix.shape != (2, 2)
    if form == "list" or (form is None and is_list):
        return _convert_edge_array(path, matrix, kinds or NO_KINDS)
    first_id = int(files.detect_format(path) == ".mtx")
    row_ids, col_ids = (range_ids(size, first_id) for size in matrix.shape)
    return replace(_convert_matrix(path, matrix, row_ids, col_ids, kinds, form), is_numbered=True)


def may_be_matrix(first: Table, options: Sources) -> bool:
    """Return whether the options and a table's `first` chunk leave open that it is a matrix."""
    if options.edge_format or options.edge_columns:
        return options.edge_format not in (None, "list")
    return len(first) <= first.width or not _is_edge_list(first)


def read_matrix_table(table: Table, kinds: EndKinds | None, options: Sources) -> EdgeFile | None:
    """Read a whole table that `may_be_matrix`, or return None if it seems to be an edge list.

    The node ids come from the header and from a column of row names, or else count from 0.
    """
    form = options.edge_format
    names_match = options.header is not False and _header_matches_rows(table)
    if not form and not names_match and _is_edge_list(table):
        return None
    has_header = options.header or names_match or (options.header is None and _is_header(table))
    body = table.with_header() if table.header is None and has_header else table
    id_column = body.index_column
    if id_column is None and (names_match or _has_row_names(body)):
        id_column = 0
    columns = [column for column in range(body.width) if column != id_column]
    if (values := _parse_matrix(body, columns, strict=bool(form) or names_match)) is None:
        return None

    numbers, is_square = range_ids(len(columns), 0), len(body) == len(columns)
    col_ids = pd.Index(body.names, dtype=TEXT)[columns] if body.header else numbers
    is_symmetric = np.array_equal(values, values.T)
    if id_column is None:
        row_ids = col_ids if is_square else range_ids(len(body), 0)
    else:
        row_ids = pd.Index(body.required_text(id_column, "the node"))
    # R rewrites the names in the header of an adjacency matrix.
    is_renamed = is_symmetric and not kinds and not values.diagonal().any()
    if names_match:
        col_ids = row_ids[row_ids.map(match_key).get_indexer(col_ids.map(match_key))]
    elif is_square and (col_ids.equals(numbers) or is_renamed):
        col_ids = row_ids

    has_blank_corner = id_column == 0 and body.header is not None and not body.header[0]
    has_names = has_blank_corner and len(parse_numbers(body, 0)[1]) and len(col_ids) > 2
    is_certain = form or has_names or (is_symmetric and len(row_ids) > 3)
    if not is_certain and not _is_matrix(values, row_ids, col_ids, body.header is not None):
        return None
    if repeated := [*row_ids[row_ids.duplicated()], *col_ids[col_ids.duplicated()]]:
        raise UserError(f"{table.path}: the node {repeated[0]!r} comes twice.")
    file = _convert_matrix(table.path, values, row_ids, col_ids, kinds, form)
    return replace(file, is_numbered=id_column is None and body.header is None, rows=body.rows)


def _header_matches_rows(table: Table) -> bool:
    """Return whether, after a corner cell, the first row and column hold the same set of names."""
    if len(table) + bool(table.header) != table.width or table.width < 3:
        return False
    corner, *header = table.header or table.first_row()
    names, row_names = set(map(match_key, header)), table.text(0).iloc[-len(header) :]
    is_alike = len(names) == len(header) and names == set(map(match_key, row_names))
    return is_alike and parse_decimal(corner) is None


def _is_edge_list(table: Table) -> bool:
    """Return whether a table's shape, column names or KONECT title show it to be an edge list."""
    is_long = len(table) > limits.COLUMNS.maximum and table.width <= _MAX_LIST_COLUMNS
    is_declared = bool(find_named_ends(table.normalised_header) or KONECT_HEADER.match(table.title))
    return table.width < 3 or len(table) < 2 or is_long or is_declared


def _is_header(table: Table) -> bool:
    """Return whether the first row has a blank corner or words, or is numbers atop a square."""
    corner, *names = first_row = table.first_row()
    is_extra = len(table) == table.width + 1 and len(set(first_row)) == len(first_row)
    return not corner or is_extra or any(re.search(r"[^\W\deE]", name) for name in names)


def _has_row_names(table: Table) -> bool:
    """Return whether the first column holds node ids, by its name, its words or the shape."""
    is_named = table.header is not None and normalise_name(table.header[0]) in ("", "id", "node")
    return is_named or table.width == len(table) + 1 or _parse_matrix(table, [0], False) is None


def _parse_matrix(table: Table, columns: list[int], strict: bool) -> Any:
    """Parse numbers and booleans, with 0 for a gap. Other text gives None, or raises if strict."""
    matrix = np.empty((len(table), len(columns)), np.float32, order="F")
    for position, column in enumerate(columns):
        values, words = parse_numbers(table, column)
        booleans = words.str.strip().str.lower().map(_BOOLEANS).astype(float)
        if len(bad := words[booleans.isna()]):
            if not strict:
                return None
            raise UserError(f"{table.path}, row {bad.index[0]}: {bad.iloc[0]!r} is not a number.")
        values[table.cells.index.get_indexer(words.index)] = booleans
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
