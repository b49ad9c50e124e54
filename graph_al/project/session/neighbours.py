"""What a person sees of the graph around a node, read once and then at hand."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pyarrow.compute as pc
import scipy.sparse as sp

from graph_al.project.state import Version
from graph_al.project.storage.details import details_table

_MOST_TIES = 3  # to one neighbour; an edge list may repeat a pair thousands of times


class EdgeSummary(NamedTuple):
    """An edge, as one of its ends meets it."""

    relation: str
    way: Literal["out", "in", "both"]
    value: float | None


class NeighbourIndex:
    """Of one version of the graph. It holds the user's columns and the edges in memory."""

    def __init__(self, version: Version) -> None:
        self.version = version
        self._details = details_table(version.folder).combine_chunks()
        self._relations = version.graph.relations
        self._ends = [_ends_by_node(own.ends, len(version.graph)) for own in self._relations]

    def details(self, nodes: Sequence[int], columns: Sequence[str]) -> list[dict[str, str]]:
        if not nodes or not columns:
            return [{} for _ in nodes]
        return self._details.select(columns).take(nodes).to_pylist()

    def ties(
        self, node: int, most: int, first: Collection[int]
    ) -> tuple[dict[int, list[EdgeSummary]], int]:
        """Those to at most `most` neighbours, any of `first` ahead; and the number of all."""
        slots = [own.indices[own.indptr[node] : own.indptr[node + 1]] for own in self._ends]
        others = [
            relation.ends[own // 2, 1 - own % 2]
            for relation, own in zip(self._relations, slots, strict=True)
        ]
        everyone = np.setdiff1d(np.concatenate([np.empty(0, int), *others]), [node])
        shown = everyone[np.argsort(~np.isin(everyone, [*first]), kind="stable")[:most]].tolist()
        ties: dict[int, list[EdgeSummary]] = defaultdict(list)
        for relation, own, ends in zip(self._relations, slots, others, strict=True):
            for other in shown:
                for slot in own[ends == other][:_MOST_TIES].tolist():
                    value = np.nan if relation.weights is None else relation.weights[slot // 2]
                    way: Literal["out", "in"] = "in" if slot % 2 else "out"
                    known = None if np.isnan(value) else float(value)
                    ties[other].append(
                        EdgeSummary(relation.name, way if relation.directed else "both", known)
                    )
        return {other: list(dict.fromkeys(ties[other])) for other in shown}, len(everyone)

    def search(self, text: str, most: int) -> list[int]:
        """Targets whose id is `text` or starts with it, then those with it in a column."""
        index, graph = self.version.index, self.version.graph
        is_found = np.zeros(len(graph), bool)
        for column in self._details.columns:
            matches = pc.match_substring(column, text, ignore_case=True)
            is_found |= matches.fill_null(False).to_numpy()
        by_columns = graph.target_nodes[is_found[graph.target_nodes]][:most].tolist()
        return list(dict.fromkeys(index.starting_with(text, most) + by_columns))[:most]


def _ends_by_node(ends: np.ndarray, size: int) -> sp.csr_array:
    """Row v lists the places at which v stands in the flattened ends."""
    marks, places = np.ones(ends.size, bool), np.arange(ends.size + 1, dtype=np.int32)
    return sp.csc_array((marks, ends.ravel(), places), (size, ends.size)).tocsr()
