"""Read node tables: find their headers and id columns, and merge several tables into one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graph_al.ingest import limits
from graph_al.ingest.ids import (
    NO_IDS,
    IdSpellings,
    count_shared,
    holds_ids,
    infer_row_ids,
    locate,
    sort_order,
    union,
)
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables.column_names import ID_NAMES, is_id_name, normalise_name
from graph_al.ingest.tables.number_parsing import is_missing
from graph_al.ingest.tables.parquet_and_frames import UNNAMED_INDEX
from graph_al.ingest.tables.reader import read_chunks, read_table
from graph_al.ingest.tables.sniffing import HeaderScorer
from graph_al.ingest.tables.table import TEXT, Table
from graph_al.utils.errors import UserError
from graph_al.utils.messages import format_names

NUMBER = re.compile(r"[+-]?[\d.,]+([eE][+-]?\d+)?")
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 1_000, 50  # where a better column of ids is sought


@dataclass
class NodeTable:
    """Holds a table with one row for each of the distinct `ids`.

    Attributes:
        id_column: the column of ids; None if the rows are numbered instead.
        kept: which of the file's rows are left after exact duplicates were dropped.
        file_order: the rows in the order in which the file has them; None if it is this one.
    """

    table: Table
    ids: pd.Index
    id_column: int | None
    kept: NDArray[np.bool_]
    file_order: NDArray[np.intp] | None = None

    def sorted_by_id(self) -> "NodeTable":
        """Return the table with its rows in the order of their ids."""
        if (order := sort_order(self.ids)) is None:
            return self
        table = replace(self.table, cells=self.table.cells.iloc[order])
        return replace(self, table=table, ids=self.ids[order], file_order=np.argsort(order))


def read_node_table(source: Any, options: Sources, edge_ids: pd.Index) -> Table:
    """Read a path or a frame, using `edge_ids` to tell a header from a first row of data."""
    table = read_table(source, _header_scorer(options), limits.NODES, options)
    return find_data_rows(table, options.header, edge_ids)


def find_data_rows(table: Table, header: bool | None, node_ids: pd.Index) -> Table:
    """Take any header and row of units off a table of nodes. Raises UserError if no row is left."""
    table = _infer_header(table, header, node_ids)
    if not len(table):
        raise UserError(f"{table.path} has a header but no nodes. Check that it is the right file.")
    if table.header is None or not _starts_with_units(table, node_ids):
        return table
    table.warnings.append(
        f"{table.path.name}: row {table.cells.index[0]}, {format_names(table.first_row())}, is "
        "read as the columns' units. If it is a node, move it further down."
    )
    return table.set_aside(table.cells.index[:1], "units")


def _starts_with_units(table: Table, node_ids: pd.Index) -> bool:
    """Return whether the first row has no id, and only words such as `kg` above numbers."""
    words = pd.Series(table.first_row(), dtype=TEXT)
    words = words[words != ""]
    has_id = (column := table.find_any(ID_NAMES)) is not None and words.get(column, "-") != "-"
    if words.empty or len(table) < 2 or has_id or words.str.match(r"\W*\d").any():
        return False
    below = replace(table, cells=table.cells.iloc[1:_SAMPLE_ROWS])
    are_above_numbers = all(
        below.text(column).str.fullmatch(NUMBER.pattern).mean() > 0.5 for column in words.index
    )
    has_gaps = is_missing(words[words != "-"]).any()  # a dash stands for no unit
    return are_above_numbers and not has_gaps and not count_shared(words, node_ids)


def read_first_chunk(path: Path, options: Sources) -> Table:
    """Read the start of a node table. It has a header only if that holds expected names."""
    return next(read_chunks(path, _header_scorer(options), limits.NODES, options))


def _header_scorer(options: Sources) -> HeaderScorer:
    """Return a function that counts the expected column names in a candidate header."""
    wanted = {normalise_name(name) for name in options.node_columns if not name.isdecimal()}
    known = (wanted - {"last", "all", ""}) | set(ID_NAMES)
    return lambda names: len(known.intersection(names))


def _infer_header(table: Table, header: bool | None, node_ids: pd.Index) -> Table:
    """Return the table with its first row as the header, if that is what the row is.

    `header` is the user's option. It holds for all files, so a first row that starts with a node's
    id is data even if it is true.
    """
    if table.header is not None:
        return table
    first = table.first_row()[0]
    if header is not False and _has_numbered_header(table, node_ids):
        return table.with_header()
    if (is_node := node_ids.isin([first]).any()) or header is None:
        is_guess, header = header is None, not is_node and not NUMBER.fullmatch(first)
        if is_guess and header and _first_row_looks_like_data(table):
            table.warnings.append(
                f"{table.path.name}: the first row, with {first!r}, is read as a header. If it is "
                "a node, turn `header` off."
            )
    return table.with_header() if header else table


def _has_numbered_header(table: Table, node_ids: pd.Index) -> bool:
    """Return whether the first row is 0, 1, 2 and so on, as pandas writes above a matrix."""
    if table.width < 2 or table.first_row() != list(map(str, range(table.width))):
        return False
    is_extra = table.width > 3 or len(table) == len(node_ids) + 1
    return is_extra and not holds_ids(table.text(0), node_ids)


def _first_row_looks_like_data(table: Table) -> bool:
    """Return whether each cell of the first row, but for its id, is a number or recurs below."""
    _, *rest = table.first_row()
    is_counting = len(rest) > 1 and rest in (
        [str(n + start) for n in range(len(rest))] for start in (0, 1)
    )
    return (
        bool(rest)
        and not is_counting
        and all(
            NUMBER.fullmatch(cell) or (table.text(column).iloc[1:] == cell).any()
            for column, cell in enumerate(rest, 1)
        )
    )


def find_id_column(table: Table, name: str | None, known: pd.Index = NO_IDS) -> int | None:
    """Return the column with the user's `name`, else one named like ids, else a frame's index.

    Sorting or filtering a frame leaves an unnamed index, so a first column that holds as many of
    the `known` ids is preferred to such an index. Returns None if nothing marks a column as ids.
    """
    if name:
        return table.find(name)
    named = table.find_any(ID_NAMES)
    if named is not None or (index := table.index_column) is None:
        return named
    is_left_over = table.names[index] == UNNAMED_INDEX and len(known)
    first = table.text(0)
    if (
        is_left_over
        and first.is_unique
        and count_shared(first, known) >= max(count_shared(table.text(index), known), 1)
    ):
        return 0
    return index


def assign_ids(
    table: Table, name: str | None, edge_ids: pd.Index, edge_column: str, spellings: IdSpellings
) -> NodeTable:
    """Give each row its id, from a column or by numbering the rows, and drop exact duplicates.

    Args:
        table: the rows. Notes and warnings are added to it.
        name: the option `id_column`.
        edge_ids: the ids of this kind of node in the edges.
        edge_column: what the edges call their column of such ids.
        spellings: unifies the Unicode forms of the ids.

    Raises:
        UserError: if no id is among the `edge_ids`, or an id comes twice with different values.
    """
    column = find_id_column(table, name, edge_ids)
    if column is None and edge_column and table.header:
        column = table.find_any([normalise_name(edge_column)])
    if column is None and not _starts_with_ids(table, edge_ids):
        numbers = infer_row_ids(len(table), edge_ids)
        if numbers is not None:
            table.notes.append(f"{table.path.name} has no ids: its first row is node {numbers[0]}")
            return NodeTable(table, numbers, None, np.ones(len(table), bool))
    column = column or 0
    ids = table.required_text(column, "the node's id")
    ids = spellings.unify(pd.Index(ids)).to_series(index=ids.index)
    if len(edge_ids) and not (matches := count_shared(ids, edge_ids)):
        raise _no_match_error(table, column, edge_ids)
    if len(edge_ids) and not name:
        table.warnings.extend(_warn_of_better_ids(table, column, matches, edge_ids))
    kept = ~ids.duplicated().to_numpy()
    if not kept.all():
        repeats = ids.duplicated(keep=False)
        rows = pd.DataFrame({other: table.text(other)[repeats] for other in range(table.width)})
        rows[column] = ids[repeats]
        if (clashes := ids[repeats].duplicated() & ~rows.duplicated()).any():
            node = ids[clashes.idxmax()]
            raise UserError(
                f"{table.path}, rows {ids.index[ids == node][0]} and {clashes.idxmax()}: node "
                f"{node!r} comes twice, with other values. Delete one, or check `id_column`."
            )
        table = table.set_aside(ids.index[~kept], "repeated")
    return NodeTable(table, pd.Index(ids[kept]), column, kept)


def merge_tables(tables: Sequence[NodeTable]) -> NodeTable:
    """Outer-join tables of one kind of node, which may differ in their nodes and columns."""
    if len(tables) == 1:
        return tables[0]
    ids = NO_IDS
    for part in tables:
        ids = union(ids, part.ids)
    columns: dict[str, pd.Series] = {}
    names: dict[str, str] = {}
    for part in tables:
        rows = locate(ids, part.ids)
        for column, name in enumerate(part.table.names):
            if column != part.id_column:
                name = names.setdefault(normalise_name(name), name)
                cells = (
                    part.table.text(column).set_axis(rows).reindex(range(len(ids)), fill_value="")
                )
                columns[name] = _merge_column(
                    columns.get(name, cells), cells, ids, part.table.path, name
                )
    cells = pd.DataFrame(dict(enumerate([pd.Series(ids, dtype=TEXT), *columns.values()])))
    table = Table(
        Path(" and ".join(part.table.path.name for part in tables)),
        cells.set_axis("of node " + ids),
        ["id", *columns],
        tables[0].table.delimiter,
        notes=[note for part in tables for note in part.table.notes],
        warnings=[warning for part in tables for warning in part.table.warnings],
    )
    return NodeTable(table, ids, 0, np.ones(len(ids), bool))


def _merge_column(
    old: pd.Series, new: pd.Series, ids: pd.Index, path: Path, name: str
) -> pd.Series:
    """Fill the blanks of `old` from `new`. Raises UserError where both have different values."""
    if (clashes := (old != "") & (new != "") & (old != new)).any():
        raise UserError(
            f"{path}: node {ids[clashes.idxmax()]!r} has another {name!r} in an earlier table. "
            "Mend one or, if these are two kinds of node, name them with `ends`."
        )
    return old.where(old != "", new)


def _starts_with_ids(table: Table, edge_ids: pd.Index) -> bool:
    """Guess whether the first column holds ids, when nothing marks a column as such."""
    first = table.text(0)
    if len(edge_ids):
        # For a file with a header, assume so: if that is wrong, the error suggests another column.
        is_in_a_file = bool(table.header and table.path.suffix)
        return is_in_a_file or holds_ids(first, edge_ids)
    look_like_ids = first.str.fullmatch(r"\d+|\S*[^\s\d.,eE+-]\S*").all()
    return is_id_name(table.names[0]) or bool(first.is_unique and look_like_ids)


def _warn_of_better_ids(
    table: Table, column: int, num_matches: int, edge_ids: pd.Index
) -> list[str]:
    """Return a warning if another column fits the edges better, or as well as an unnamed one."""
    is_unnamed = table.header is not None and normalise_name(table.header[column]) in (
        "",
        "unnamed0",
    )
    if num_matches == min(len(table), len(edge_ids)) and not is_unnamed:
        return []
    start = replace(table, cells=table.cells.iloc[:_SAMPLE_ROWS])
    for other in range(min(table.width, _SAMPLE_COLUMNS)):
        is_candidate = (
            other != column
            and start.text(other).is_unique
            and holds_ids(start.text(other), edge_ids)
        )
        if is_candidate and count_shared(table.text(other), edge_ids) > num_matches - is_unnamed:
            return [
                f"{table.path.name}: the ids are taken from column {table.names[column]!r}, and "
                f"{table.names[other]!r} holds those of the edges too. If it has the ids, name it "
                "as the `id_column`."
            ]
    return []


def _no_match_error(table: Table, column: int, edge_ids: pd.Index) -> UserError:
    """Return the error for ids that match no edge, which suggests a column that does."""
    names = table.names
    best = max(
        range(len(names[:_SAMPLE_COLUMNS])),
        key=lambda other: count_shared(table.text(other), edge_ids),
    )
    remedy = "Spell the ids alike in both files, or set `id_column`."
    if holds_ids(table.text(best), edge_ids):
        remedy = f"Did you mean `id_column` {names[best]!r}?"
    return UserError(
        f"No id in column {names[column]!r} of {table.path}, such as "
        f"{table.text(column).iloc[0]!r}, is among those of the edges, such as {edge_ids[-1]!r}. "
        + remedy
    )
