"""Edges as a matrix: adjacency, incidence, or two modes with a kind of node on each side."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from graph_al.data.chunked import release_mmap
from graph_al.data.convert import matrix_relation
from graph_al.data.relations import Relation, pieces_of
from graph_al.ingest import arrays, limits
from graph_al.ingest.graphs.links import NO_KINDS, EdgeFile, Ends, Links
from graph_al.ingest.ids import numbered
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import files
from graph_al.ingest.tables.layout import KONECT_HEADER
from graph_al.ingest.tables.names import named_ends, plain_name
from graph_al.ingest.tables.numbering import places_among
from graph_al.ingest.tables.numbers import numbers
from graph_al.ingest.tables.spelling import as_number, loose
from graph_al.ingest.tables.table import TEXT, Table
from graph_al.utils.errors import UserError, reading

_WIDEST_LIST = 8  # columns; a square table with more is no list of edges
_TICKS = {"true": 1.0, "x": 1.0, "false": 0.0}


def read_matrix_file(path: Path, kinds: Ends | None, options: Sources) -> EdgeFile:
    """Matrix Market, whose nodes count from 1, or an array, whose nodes count from 0."""
    with reading(path, "Give a Matrix Market file, a .npy, or a .npz of scipy.sparse.save_npz."):
        is_market = files.stated_kind(path) == ".mtx"
        if is_market:
            matrix = arrays.read_market(path, options.encoding, of_edges=True)
        else:
            matrix = arrays.read_array(path, of_edges=True)
    chosen = options.edge_format
    is_list = not sp.issparse(matrix) and 2 in matrix.shape and matrix.shape != (2, 2)
    if chosen == "list" or (chosen is None and is_list):
        return _array_of_ends(path, matrix, kinds or NO_KINDS)
    rows, columns = (numbered(size, int(is_market)) for size in matrix.shape)
    return replace(_from_matrix(path, matrix, rows, columns, kinds, chosen), is_numbered=True)


def from_table(table: Table, kinds: Ends | None, options: Sources) -> EdgeFile | None:
    """None if the table is a list of edges."""
    chosen = options.edge_format
    if chosen == "list" or (not chosen and options.edge_columns):
        return None
    top = table.header or table.first_row()
    is_mirrored = options.header is not False and _is_mirrored(top, table)
    if not chosen and not is_mirrored and _is_list(table):
        return None
    is_headed = options.header
    if is_headed is None:
        is_headed = is_mirrored or _is_header(top, table)
    body = table.with_header() if table.header is None and is_headed else table
    side = body.index_column
    if side is None and (is_mirrored or _has_side(body)):
        side = 0
    columns = [column for column in range(body.width) if column != side]
    values = _values(body, columns, strict=bool(chosen) or is_mirrored)
    if values is None:
        return None
    across = pd.Index([body.names[column] for column in columns], dtype=TEXT)
    down = numbered(len(body), 0) if side is None else pd.Index(body.filled(side, "the node"))
    is_symmetric = np.array_equal(values, values.T)
    if is_mirrored and not across.isin(down).all():
        across = across.map(loose).map({loose(name): name for name in down}).astype(TEXT)
    elif body.header is None or across.equals(numbered(len(down), 0)):
        across = down if len(down) == len(columns) else numbered(len(columns), 0)
    elif side is None and len(across) == len(down):
        down = across
    elif is_symmetric and not is_mirrored and not kinds and not values.diagonal().any():
        across = down  # R respells the names above the columns
    has_corner = side == 0 and body.header is not None and not body.header[0]
    is_evident = (has_corner and bool(len(numbers(body, 0)[1])) and len(across) > 2) or (
        is_symmetric and len(down) > 3
    )
    if not (chosen or is_evident or _is_matrix(values, down, across, body.header is not None)):
        return None
    for ids in (down, across):
        if not ids.is_unique:
            raise UserError(f"{table.path}: the node {ids[ids.duplicated()][0]!r} comes twice.")
    found = _from_matrix(table.path, values, down, across, kinds, chosen)
    found.is_numbered = side is None and body.header is None
    return found


def starts_a_list(first: Table, options: Sources) -> bool:
    """Whether a table is a list of edges, however it goes on after its `first` piece."""
    if options.edge_format or options.edge_columns:
        return options.edge_format in (None, "list")
    return len(first) > first.width and _is_list(first)


def _is_mirrored(top: list[str], table: Table) -> bool:
    """Whether the names above the columns are those beside the rows, after a corner."""
    if len(table) + bool(table.header) != table.width or table.width < 3:
        return False
    if as_number(top[0]) is not None:
        return False
    beside = table.text(0).iloc[0 if table.header else 1 :]
    names = set(map(loose, top[1:]))
    return len(names) == len(beside) and names == set(map(loose, beside))


def _is_list(table: Table) -> bool:
    names = [plain_name(name) for name in table.header or []]
    is_long = len(table) > limits.COLUMNS.most and table.width <= _WIDEST_LIST
    is_stated = bool(named_ends(names)) or bool(KONECT_HEADER.match(table.title))
    return table.width < 3 or len(table) < 2 or is_long or is_stated


def _is_header(top: list[str], table: Table) -> bool:
    """A blank corner, words, or distinct numbers in one row more than a square has."""
    has_words = any(re.search(r"[^\W\deE]", cell) for cell in top[1:])
    is_extra = len(table) == table.width + 1 and len(set(top)) == len(top)
    return table.header is not None or not top[0] or has_words or is_extra


def _has_side(table: Table) -> bool:
    is_corner = table.header is not None and plain_name(table.header[0]) in ("", "id", "node")
    has_words = bool(len(_entries(table, 0)[1]))
    return is_corner or table.width == len(table) + 1 or has_words


def _entries(table: Table, column: int) -> tuple[Any, pd.Series]:
    """As `numbers`, but a tick counts too."""
    values, strays = numbers(table, column)
    ticks = strays.str.strip().str.lower().map(_TICKS)
    if len(strays) and ticks.notna().all():
        values[table.cells.index.get_indexer(strays.index)] = ticks
        return values, strays.iloc[:0]
    return values, strays


def _values(table: Table, columns: list[int], strict: bool) -> Any:
    values = np.empty((len(table), len(columns)), np.float32, order="F")
    for place, column in enumerate(columns):
        own, strays = _entries(table, column)
        if len(strays) and strict:
            raise UserError(
                f"{table.path}, row {strays.index[0]}: {strays.iloc[0]!r} is no number."
            )
        if len(strays):
            return None
        values[:, place] = np.nan_to_num(own).clip(-1e38, 1e38)
    return values


def _is_matrix(values: Any, down: pd.Index, across: pd.Index, is_named: bool) -> bool:
    are_marks = bool(np.isin(values, (-1, 0, 1)).all())
    if set(down) == set(across):
        has_no_loops = not values.diagonal().any() and values.min() >= 0
        return is_named or are_marks or has_no_loops or len(down) > _WIDEST_LIST
    is_sparse = 2 * np.count_nonzero(values) <= values.size
    return down.is_unique and len(across) > 2 and (are_marks or (is_sparse and len(across) > 3))


def _from_matrix(
    path: Path, matrix: Any, down: pd.Index, across: pd.Index, kinds: Ends | None, form: str | None
) -> EdgeFile:
    matrix, name = sp.csc_array(matrix), files.stem(path)
    matrix.eliminate_zeros()
    if form == "incidence" and not _has_pairs(matrix) and _has_pairs(sp.csc_array(matrix.T)):
        matrix, down, across = sp.csc_array(matrix.T), across, down
    is_square = len(down) == len(across) and bool((places_among(across, down) >= 0).all())
    has_pairs = _has_pairs(matrix)
    if form is None and kinds and kinds[0] != kinds[1]:
        form = "two_mode"
    form = form or ("adjacency" if is_square else "incidence" if has_pairs else "two_mode")
    one_kind = (kinds[0], kinds[0]) if kinds else NO_KINDS
    if form == "adjacency":
        if not is_square:
            raise UserError(f"{path} is no adjacency matrix: its rows and columns differ.")
        links = Links(one_kind, matrix_relation(name, matrix[:, places_among(across, down)]))
        ids, how = {one_kind[0]: down}, "an adjacency matrix"
    elif form == "incidence" and has_pairs:
        ends, signs = matrix.indices.reshape(-1, 2), matrix.data.reshape(-1, 2)
        ends = np.where(signs[:, 1:] < 0, ends[:, ::-1], ends)  # an edge leaves where it is -1
        links = Links(one_kind, Relation(name, ends, directed=bool((signs < 0).any())))
        ids, how = {one_kind[0]: down}, "an incidence matrix, with a column for each edge"
    else:
        sides = kinds if kinds and kinds[0] != kinds[1] else ("row", "column")
        entries = matrix.tocoo()
        weights = None if (entries.data == 1).all() else entries.data
        links = Links(sides, Relation(name, np.column_stack(entries.coords), True, weights))
        ids = dict(zip(sides, (down, across), strict=True))
        how = f"a matrix between the kinds {sides[0]!r} and {sides[1]!r}"
    note = f"{path.name}: read as {how}; `edge_format` says otherwise"
    return EdgeFile(path, ids, [links], notes=[note])


def _has_pairs(matrix: sp.csc_array) -> bool:
    return bool((np.diff(matrix.indptr) == 2).all())


def _array_of_ends(path: Path, array: Any, kinds: Ends) -> EdgeFile:
    """(E, 2), or PyTorch Geometric's (2, E)."""
    refusal = UserError(f"{path} is no list of edges: it needs two columns of whole numbers.")
    if sp.issparse(array) or 2 not in array.shape:
        raise refusal
    rows = array if array.shape[1] == 2 else array.T
    ends = np.empty(rows.shape, np.int32)
    for some in pieces_of(len(rows)):
        piece = rows[some]
        if (piece.dtype.kind == "f" and (piece % 1).any()) or piece.min() < 0:
            raise refusal
        limits.NODES.check(int(piece.max()) + 1, path)
        ends[some] = piece
        release_mmap(array)
    sizes = [own.max() for own in ends.T] if kinds[0] != kinds[1] else [ends.max()] * 2
    ids = {kind: numbered(size + 1, 0) for kind, size in zip(kinds, sizes, strict=True)}
    return EdgeFile(path, ids, [Links(kinds, Relation(files.stem(path), ends))])
