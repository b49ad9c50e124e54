"""Edges as a file gives them: between the user's own ids."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graph_al.data.relations import Relation
from graph_al.ingest import limits
from graph_al.ingest.tables.numbering import Coded, coded, places_among
from graph_al.ingest.tables.table import Table
from graph_al.utils.messages import listed

Ends = tuple[str, str]  # the kinds of node at which edges start and end
NO_KINDS: Ends = ("", "")


class Links(NamedTuple):
    """Each end of the relation is a place among the ids of its kind."""

    kinds: Ends
    relation: Relation


@dataclass
class EdgeFile:
    path: Path
    ids: dict[str, pd.Index]  # by kind
    links: list[Links]
    nodes: Table | None = None  # a graph file's attributes, with the ids first
    columns: dict[str, str] = field(default_factory=dict)  # by kind, the column of its ids
    is_numbered: bool = False  # whether its ids only count the rows of a matrix
    doubtful: list[str] | None = None  # the first row, if it could be a header
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def starts_with_count(self) -> bool:
        """Whether the doubtful first row has the number of the rows below it."""
        return str(sum(len(own.relation) for own in self.links) - 1) in (self.doubtful or [])

    def drop_first_row(self) -> None:
        """Take the doubtful row as a header. Its ends are the only ones with their ids."""
        kept = ~self.ids[""].isin(self.doubtful)
        places = np.where(kept, kept.cumsum() - 1, -1)
        self.links = [Links(kinds, own.renumbered(places)) for kinds, own in self.links]
        self.notes.append(f"Edge columns: {listed(self.doubtful or [])}")
        self.ids, self.doubtful = {"": self.ids[""][kept]}, None


def number_ends(
    path: Path, starts: Coded, ends: Coded, kinds: Ends
) -> tuple[dict[str, pd.Index], NDArray[np.int32]]:
    """From the ids at each edge's ends, the distinct ids by kind and the (E, 2) places in them."""
    ids, places = dict(zip(kinds, (starts.values, ends.values), strict=True)), ends.codes
    if kinds[0] == kinds[1]:
        place_of = places_among(starts.values, ends.values).astype(np.int32)
        is_new = place_of < 0
        place_of[is_new] = len(starts.values) + np.arange(is_new.sum())
        ids, places = {kinds[0]: starts.values.append(ends.values[is_new])}, place_of[places]
    limits.NODES.check(sum(map(len, ids.values())), path)
    return ids, np.column_stack([starts.codes, places])


def by_type(relation: Relation, types: Coded | None) -> list[Relation]:
    """A relation for each type. An edge without one stays under the relation's own name."""
    if types is None:
        return [relation]
    merged, names = coded(types.values.str.strip())
    check_types(len(names), relation.name)
    codes = merged.astype(np.int16)[types.codes]  # narrow, so that they are sorted by counting
    order = np.argsort(codes, kind="stable")
    groups = np.split(
        order, np.searchsorted(codes[order], np.arange(1, len(names), dtype=np.int16))
    )
    return [
        Relation(
            name or relation.name,
            relation.ends[rows],
            relation.directed,
            _of(relation.weights, rows),
        )
        for name, rows in zip(names, groups, strict=False)
    ]


def check_types(count: int, relation: str) -> None:
    limits.RELATIONS.check(count, f"The type column of {relation}")


def _of(weights: Any, rows: Any) -> Any:
    return None if weights is None or np.isnan(weights[rows]).all() else weights[rows]
