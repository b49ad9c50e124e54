"""The node table: its header, its ids, and how they meet those of the other files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graph_al.errors import UserError
from graph_al.label import limits
from graph_al.label.inputs.layout import ID_NAMES, plain_name
from graph_al.label.inputs.tables import TEXT, Table, read_table
from graph_al.label.spelling import loose
from graph_al.label.wording import counted, listed

NUMBER = re.compile(r"[+-]?[\d.,]+([eE][+-]?\d+)?")
_COMPARED = 10_000  # unmatched ids that are searched for a likely cause


@dataclass
class NodeTable:
    table: Table
    ids: pd.Index
    id_column: int | None  # None where the rows are numbered instead
    kept: NDArray[np.bool_]  # which of the file's rows are left, after exact repeats


def read_node_table(path: Path, named: Sequence[str], edge_ids: pd.Index) -> Table:
    """`named` are the columns that the options mention."""
    wanted = {plain_name(name) for name in named if not name.isdecimal()} - {"last", "all", ""}
    known = wanted | set(ID_NAMES)
    table = read_table(path, lambda names: len(known.intersection(names)), limits.NODES)
    if table.header is None and not _starts_with_data(table, edge_ids):
        table = table.with_header()
    if not len(table):
        raise UserError(f"{path} has a header but no nodes. Check that it is the right file.")
    return table


def _starts_with_data(table: Table, edge_ids: pd.Index) -> bool:
    top = table.first_row()[0]
    return top in edge_ids or bool(NUMBER.fullmatch(top))


def identify(table: Table, id_column: str | None, edge_ids: pd.Index) -> NodeTable:
    column = table.find(id_column) if id_column else table.called([*ID_NAMES, "indexlevel0"]) or 0
    everything = np.ones(len(table), bool)
    if table.header is None and not id_column and not holds_ids(table.text(0), edge_ids):
        numbered = row_numbers(len(table), edge_ids)
        if numbered is not None:
            table.notes.append(f"{table.path.name} has no ids: its first row is node {numbered[0]}")
            return NodeTable(table, numbered, None, everything)
    ids = table.filled(column, "the node's id")
    if not _shared(ids, edge_ids) and len(edge_ids):
        raise _no_match(table, column, edge_ids)
    kept = ~ids.duplicated().to_numpy()
    if not kept.all():
        twins = ids.duplicated(keep=False)
        clashes = ids[twins].duplicated() & ~table.cells[twins].duplicated()
        if clashes.any():
            node = ids[clashes.idxmax()]
            raise UserError(
                f"{table.path}, rows {ids.index[ids == node][0]} and {clashes.idxmax()}: node "
                f"{node!r} comes twice, with other values. Delete one, or check --id-column."
            )
        table.notes.append(f"{table.path.name}: {counted((~kept).sum(), 'repeated row')} dropped")
        table = replace(table, cells=table.cells[kept])
    return NodeTable(table, pd.Index(ids[kept]), column, kept)


def holds_ids(cells: pd.Series, known: pd.Index) -> bool:
    """Whether a column without a name is one of ids, rather than of values that happen to match."""
    return 2 * cells.nunique() > len(cells) and 2 * _shared(cells, known) >= min(
        len(cells), len(known)
    )


def row_numbers(count: int, edge_ids: pd.Index) -> pd.Index | None:
    """Ids for rows that have none, if the edges number them: from 0, or else from 1."""
    if not edge_ids.str.fullmatch(r"0|[1-9]\d{0,8}").all():
        return None
    numbers = edge_ids.astype(np.int64)
    first = int(numbers.max() == count and numbers.min() > 0)
    if numbers.max() >= first + count:
        return None
    return pd.Index(np.arange(first, first + count).astype(str), dtype=TEXT)


def locate(ids: pd.Index, others: pd.Index) -> NDArray[np.intp]:
    """The place of each of `others` among `ids`, or -1. Padding counts only to tell ids apart."""
    places = ids.get_indexer(others)
    if len(lost := np.flatnonzero(places < 0)):
        bare = ids.str.strip()
        first = np.flatnonzero(~bare.duplicated())
        places[lost] = np.append(first, -1)[bare[first].get_indexer(others[lost].str.strip())]
    return places


def extended(ids: pd.Index, others: pd.Index) -> pd.Index:
    """`ids`, then the new ones of `others`. Padding that a file does without is dropped."""
    new = others[locate(ids, others) < 0]
    joined = ids.append(new[~new.str.strip().duplicated()])
    bare = joined.str.strip()
    if (bare == joined).all():
        return joined
    return joined.where(~bare.isin(others) | bare.duplicated(keep=False), bare)


def in_natural_order(ids: pd.Index) -> pd.Index:
    if ids.str.fullmatch(r"\d{1,18}").all():
        return ids[np.argsort(ids.astype(np.int64), kind="stable")]
    return ids


def mismatches(ids: pd.Index, name: str, others: pd.Index, other_name: str) -> list[str]:
    """What to say about the ids that only one of two files has."""
    ours, theirs = ids[locate(others, ids) < 0], others[locate(ids, others) < 0]
    notes = [
        f"{counted(len(only), 'id')} in {here} but not in {there}: {listed(only)}"
        for only, here, there in ((ours, name, other_name), (theirs, other_name, name))
        if len(only)
    ]
    spellings = {loose(node): node for node in ids[:_COMPARED].append(ours[:_COMPARED])}
    for node in theirs[:_COMPARED]:
        if twin := spellings.get(loose(node)):
            notes.append(
                f"Warning: {node!r} in {other_name} and {twin!r} in {name} count as two nodes. "
                "If they are one, spell them alike and run init again."
            )
            break
    return notes


def _shared(cells: pd.Series, known: pd.Index) -> int:
    return int((locate(known, pd.Index(cells.unique())) >= 0).sum())


def _no_match(table: Table, column: int, edge_ids: pd.Index) -> UserError:
    names = table.names
    best = max(range(len(names[:50])), key=lambda other: _shared(table.text(other), edge_ids))
    remedy = "Spell the ids alike in both files, or set --id-column."
    if holds_ids(table.text(best), edge_ids):
        remedy = f"Did you mean --id-column {names[best]!r}?"
    return UserError(
        f"No id in column {names[column]!r} of {table.path}, such as "
        f"{table.text(column).iloc[0]!r}, is among those of the edges, such as {edge_ids[-1]!r}. "
        + remedy
    )
