"""Node tables: their headers, their ids, and several as one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graph_al.ingest import limits
from graph_al.ingest.ids import NO_IDS, extended, holds_ids, locate, row_numbers, shared
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables.layout import Recognise
from graph_al.ingest.tables.names import ID_NAMES, is_id_name, plain_name
from graph_al.ingest.tables.reader import read_pieces, read_table
from graph_al.ingest.tables.table import TEXT, Table
from graph_al.ingest.tables.typed import UNNAMED_INDEX
from graph_al.utils.errors import UserError
from graph_al.utils.messages import counted

NUMBER = re.compile(r"[+-]?[\d.,]+([eE][+-]?\d+)?")
_SAMPLE, _SEARCHED = 1_000, 50  # the rows and columns in which other ids are sought


@dataclass
class NodeTable:
    table: Table
    ids: pd.Index
    id_column: int | None  # None where the rows are numbered instead
    kept: NDArray[np.bool_]  # which of the file's rows are left, after exact repeats


def read_node_table(source: Any, options: Sources, edge_ids: pd.Index) -> Table:
    table = read_table(source, _recogniser(options), limits.NODES, options)
    table = with_any_header(table, options.header, edge_ids)
    if not len(table):
        raise UserError(f"{table.path} has a header but no nodes. Check that it is the right file.")
    return table


def node_table_start(path: Path, options: Sources) -> Table:
    """Its first piece, with a header only if that is the expected one."""
    return read_pieces(path, _recogniser(options), limits.NODES, options).first


def _recogniser(options: Sources) -> Recognise:
    wanted = {plain_name(name) for name in options.node_columns if not name.isdecimal()}
    known = (wanted - {"last", "all", ""}) | set(ID_NAMES)
    return lambda names: len(known.intersection(names))


def with_any_header(table: Table, header: bool | None, node_ids: pd.Index) -> Table:
    """A first row that starts with a node's id is data, whatever the other files have."""
    if table.header is not None:
        return table
    top = table.first_row()[0]
    if header is not False and _numbers_its_columns(table, node_ids):
        return table.with_header()
    if (is_node := node_ids.isin([top]).any()) or header is None:
        is_guess, header = header is None, not is_node and not NUMBER.fullmatch(top)
        if is_guess and header and _continues_below(table):
            table.warnings.append(
                f"{table.path.name}: the first row, with {top!r}, is read as a header. If it is "
                "a node, turn `header` off."
            )
    return table.with_header() if header else table


def _numbers_its_columns(table: Table, node_ids: pd.Index) -> bool:
    """pandas writes 0, 1, 2 and so on above a bare matrix."""
    if table.width < 2 or table.first_row() != list(map(str, range(table.width))):
        return False
    is_extra = table.width > 3 or len(table) == len(node_ids) + 1
    return is_extra and not holds_ids(table.text(0), node_ids)


def _continues_below(table: Table) -> bool:
    """Whether the first row, but for its id, looks like the others."""
    _, *rest = table.first_row()
    is_counting = len(rest) > 1 and rest in (
        [str(n + own) for n in range(len(rest))] for own in (0, 1)
    )
    return (
        bool(rest)
        and not is_counting
        and all(
            NUMBER.fullmatch(cell) or (table.text(column).iloc[1:] == cell).any()
            for column, cell in enumerate(rest, 1)
        )
    )


def id_column_of(table: Table, chosen: str | None, known: pd.Index = NO_IDS) -> int | None:
    """The column that the user, its name or a frame marks as the ids.

    Sorting or filtering a frame leaves an index without a name, so a first column that holds as
    many of the `known` ids goes before such a one.
    """
    if chosen:
        return table.find(chosen)
    named = table.called(ID_NAMES)
    if named is not None or (index := table.index_column) is None:
        return named
    is_left_over = table.names[index] == UNNAMED_INDEX and len(known)
    first = table.text(0)
    if (
        is_left_over
        and first.is_unique
        and shared(first, known) >= max(shared(table.text(index), known), 1)
    ):
        return 0
    return index


def identify(table: Table, chosen: str | None, edge_ids: pd.Index, by_name: str = "") -> NodeTable:
    """`by_name` is what the edges call their column of such ids."""
    column = id_column_of(table, chosen, edge_ids)
    if column is None and by_name and table.header:
        column = table.called([plain_name(by_name)])
    if column is None and not _starts_with_ids(table, edge_ids):
        numbers = row_numbers(len(table), edge_ids)
        if numbers is not None:
            table.notes.append(f"{table.path.name} has no ids: its first row is node {numbers[0]}")
            return NodeTable(table, numbers, None, np.ones(len(table), bool))
    column = column or 0
    ids = table.filled(column, "the node's id")
    if len(edge_ids) and not (matches := shared(ids, edge_ids)):
        raise _no_match(table, column, edge_ids)
    if len(edge_ids) and not chosen:
        table.warnings.extend(_rivals(table, column, matches, edge_ids))
    kept = ~ids.duplicated().to_numpy()
    if not kept.all():
        twins = ids.duplicated(keep=False)
        rows = pd.DataFrame({own: table.text(own)[twins] for own in range(table.width)})
        if (clashes := ids[twins].duplicated() & ~rows.duplicated()).any():
            node = ids[clashes.idxmax()]
            raise UserError(
                f"{table.path}, rows {ids.index[ids == node][0]} and {clashes.idxmax()}: node "
                f"{node!r} comes twice, with other values. Delete one, or check `id_column`."
            )
        table.notes.append(f"{table.path.name}: {counted((~kept).sum(), 'repeated row')} dropped")
        table = replace(table, cells=table.cells[kept])
    return NodeTable(table, pd.Index(ids[kept]), column, kept)


def merged(tables: Sequence[NodeTable]) -> NodeTable:
    """Tables of one kind of node may list other nodes, other columns, or both."""
    if len(tables) == 1:
        return tables[0]
    ids = NO_IDS
    for own in tables:
        ids = extended(ids, own.ids)
    columns: dict[str, pd.Series] = {}
    names: dict[str, str] = {}
    for own in tables:
        places = locate(ids, own.ids)
        for column, name in enumerate(own.table.names):
            if column != own.id_column:
                name = names.setdefault(plain_name(name), name)
                cells = (
                    own.table.text(column).set_axis(places).reindex(range(len(ids)), fill_value="")
                )
                columns[name] = _combined(
                    columns.get(name, cells), cells, ids, own.table.path, name
                )
    cells = pd.DataFrame(dict(enumerate([pd.Series(ids, dtype=TEXT), *columns.values()])))
    table = Table(
        Path(" and ".join(own.table.path.name for own in tables)),
        cells.set_axis("of node " + ids),
        ["id", *columns],
        tables[0].table.delimiter,
        notes=[note for own in tables for note in own.table.notes],
        warnings=[warning for own in tables for warning in own.table.warnings],
    )
    return NodeTable(table, ids, 0, np.ones(len(ids), bool))


def _combined(old: pd.Series, new: pd.Series, ids: pd.Index, path: Path, name: str) -> pd.Series:
    if (clashes := (old != "") & (new != "") & (old != new)).any():
        raise UserError(
            f"{path}: node {ids[clashes.idxmax()]!r} has another {name!r} in an earlier table. "
            "Mend one or, if these are two kinds of node, name them with `ends`."
        )
    return old.where(old != "", new)


def _starts_with_ids(table: Table, edge_ids: pd.Index) -> bool:
    first = table.text(0)
    if len(edge_ids):
        is_in_a_file = bool(table.header and table.path.suffix)  # then a wrong guess gets advice
        return is_in_a_file or holds_ids(first, edge_ids)
    is_terse = first.str.fullmatch(r"\d+|\S*[^\s\d.,eE+-]\S*").all()
    return is_id_name(table.names[0]) or bool(first.is_unique and is_terse)


def _rivals(table: Table, column: int, matches: int, edge_ids: pd.Index) -> list[str]:
    """A warning if another column fits the edges better, or as well as a frame's row numbers do."""
    is_unnamed = table.header is not None and plain_name(table.header[column]) in ("", "unnamed0")
    if matches == min(len(table), len(edge_ids)) and not is_unnamed:
        return []
    start = replace(table, cells=table.cells.iloc[:_SAMPLE])
    for other in range(min(table.width, _SEARCHED)):
        is_suspect = (
            other != column
            and start.text(other).is_unique
            and holds_ids(start.text(other), edge_ids)
        )
        if is_suspect and shared(table.text(other), edge_ids) > matches - is_unnamed:
            return [
                f"{table.path.name}: the ids are taken from column {table.names[column]!r}, and "
                f"{table.names[other]!r} holds those of the edges too. If it has the ids, name it "
                "as the `id_column`."
            ]
    return []


def _no_match(table: Table, column: int, edge_ids: pd.Index) -> UserError:
    names = table.names
    best = max(range(len(names[:_SEARCHED])), key=lambda other: shared(table.text(other), edge_ids))
    remedy = "Spell the ids alike in both files, or set `id_column`."
    if holds_ids(table.text(best), edge_ids):
        remedy = f"Did you mean `id_column` {names[best]!r}?"
    return UserError(
        f"No id in column {names[column]!r} of {table.path}, such as "
        f"{table.text(column).iloc[0]!r}, is among those of the edges, such as {edge_ids[-1]!r}. "
        + remedy
    )
