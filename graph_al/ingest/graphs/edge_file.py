"""Defines `EdgeFile`, which every reader of edges returns, and helpers that build its contents."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graph_al.data.relations import Relation
from graph_al.ingest import limits
from graph_al.ingest.report import RowCounts
from graph_al.ingest.tables.id_codes import CodedColumn, dictionary_encode, find_positions
from graph_al.ingest.tables.table import Table
from graph_al.utils.messages import format_names

EndKinds = tuple[str, str]  # the kinds of node at which edges start and end
NO_KINDS: EndKinds = ("", "")  # for a graph with one unnamed kind


class FileRelation(NamedTuple):
    """Holds a relation in which each end of an edge is a position in a file's ids of its kind."""

    kinds: EndKinds
    relation: Relation


@dataclass
class EdgeFile:
    """Holds the edges of one file, before its ids are matched with those of other files.

    Attributes:
        path: the file, or a name for a frame, as messages show it.
        ids: the distinct node ids, by kind.
        relations: the edges, as one relation for each edge type.
        nodes: a graph file's node attributes, with the ids in the first column.
        columns: by kind, the name of the edge list's column that holds its ids.
        column_names: the names of all columns of the edges.
        is_numbered: whether the ids are merely the row numbers of a matrix.
        possible_header: the two ends in the first row, if that was read as an edge but could be
            a header.
        rows: what became of each row, if the file has rows.
        notes, warnings: sentences for the user's report.
    """

    path: Path
    ids: dict[str, pd.Index]
    relations: list[FileRelation]
    nodes: Table | None = None
    columns: dict[str, str] = field(default_factory=dict)
    column_names: list[str] = field(default_factory=list)
    is_numbered: bool = False
    possible_header: list[str] | None = None
    rows: RowCounts = field(default_factory=RowCounts)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def starts_with_count(self) -> bool:
        """Return whether the possible header holds the number of rows below it."""
        num_edges = sum(len(relation) for _, relation in self.relations)
        return str(num_edges - 1) in (self.possible_header or [])

    def drop_first_row(self) -> None:
        """Treat the first row as a header, by removing its two ids. No other edge may use them."""
        kept = ~self.ids[""].isin(self.possible_header)
        positions = np.where(kept, kept.cumsum() - 1, -1)
        self.relations = [FileRelation(k, r.renumber(positions)) for k, r in self.relations]
        self.notes.append(f"Edge columns: {format_names(self.possible_header or [])}")
        self.rows = replace(self.rows, header=1, data=self.rows.data - 1)
        self.ids, self.possible_header = {"": self.ids[""][kept]}, None


def index_ends(
    path: Path, starts: CodedColumn, ends: CodedColumn, kinds: EndKinds
) -> tuple[dict[str, pd.Index], NDArray[np.int32]]:
    """Combine the ids at the starts and ends of edges, merging them if they are of one kind.

    Returns:
        The distinct ids by kind, and the edges as (E, 2) positions in them.
    """
    ids, end_codes = dict(zip(kinds, (starts.values, ends.values), strict=True)), ends.codes
    if kinds[0] == kinds[1]:
        recode = find_positions(starts.values, ends.values).astype(np.int32)
        is_new = recode < 0
        recode[is_new] = len(starts.values) + np.arange(is_new.sum())
        ids, end_codes = {kinds[0]: starts.values.append(ends.values[is_new])}, recode[end_codes]
    limits.NODES.check(sum(map(len, ids.values())), path)
    return ids, np.column_stack([starts.codes, end_codes])


def split_types(relation: Relation, types: CodedColumn | None) -> list[Relation]:
    """Split a relation into one for each edge type, in the order of the types' names.

    Edges of a blank type keep its name. A type whose weights are all missing gets none.
    """
    if types is None:
        return [relation]
    recode, names = dictionary_encode(types.values.str.strip())
    check_type_count(len(names), relation.name)
    codes = recode.astype(np.int16)[types.codes]  # numpy sorts 16-bit integers in linear time
    order = np.argsort(codes, kind="stable")
    groups = np.split(
        order, np.searchsorted(codes[order], np.arange(1, len(names), dtype=np.int16))
    )
    relations = []
    for name, rows in sorted(zip(names, groups, strict=False), key=lambda pair: pair[0]):
        part = relation.select(rows)
        weights = None if part.weights is None or np.isnan(part.weights).all() else part.weights
        relations.append(replace(part, name=name or relation.name, weights=weights))
    return relations


def check_type_count(count: int, name: str) -> None:
    """Raise UserError if the edge list called `name` has too many edge types."""
    limits.RELATIONS.check(count, f"The type column of {name}")
