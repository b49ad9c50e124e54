"""Edges as a file gives them: between the user's own ids."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graph_al.data.relations import Relation
from graph_al.ingest import limits
from graph_al.ingest.table import TEXT, Table
from graph_al.wording import listed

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
    path: Path, starts: Any, ends: Any, kinds: Ends
) -> tuple[dict[str, pd.Index], NDArray[np.int32]]:
    """From the ids at each edge's ends, the distinct ids by kind and the (E, 2) places in them."""
    columns = [pd.Series(own, dtype=TEXT) for own in (starts, ends)]
    if kinds[0] == kinds[1]:
        codes, known = pd.factorize(pd.concat(columns))
        ids, pairs = {kinds[0]: known}, codes.astype(np.int32).reshape(2, -1).T
    else:
        codes, known = zip(*map(pd.factorize, columns), strict=True)
        ids, pairs = dict(zip(kinds, known, strict=True)), np.column_stack(codes).astype(np.int32)
    limits.NODES.check(sum(map(len, ids.values())), path)
    return ids, pairs


def by_type(relation: Relation, types: Any) -> list[Relation]:
    """A relation for each type. An edge without one stays under the relation's own name."""
    if types is None:
        return [relation]
    codes, names = pd.factorize(pd.Series(types, dtype=TEXT).str.strip())
    limits.RELATIONS.check(len(names), f"The type column of {relation.name}")
    groups = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    return [
        Relation(
            name or relation.name,
            relation.ends[rows],
            relation.directed,
            _of(relation.weights, rows),
        )
        for name, rows in zip(names, groups, strict=False)
    ]


def _of(weights: Any, rows: Any) -> Any:
    return None if weights is None or np.isnan(weights[rows]).all() else weights[rows]
