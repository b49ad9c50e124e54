"""Keep a learner's current votes as arrays."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.annotations.votes import Vote, current_votes
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Targets
from graph_al.utils.errors import UserError


class VoteArrays(NamedTuple):
    """Holds the current votes, oldest first, with a row for each."""

    rows: NDArray[np.intp]  # the index of each vote's node among the labelled ones
    annotators: NDArray[np.intp]  # numbered from 0
    answers: Targets


class VoteLog:
    """Records votes, and drops those that a later one replaces.

    Attributes:
        nodes: the labelled nodes, in the order of their first votes.
        annotators: the annotators' names, in the order of their numbers in `votes`.
    """

    def __init__(self, graph: Graph, num_classes: int) -> None:
        self._graph = graph
        self.nodes: Nodes = np.empty(0, np.int64)
        self.annotators: list[Hashable] = []
        empty = np.empty(0, np.intp)
        self.votes = VoteArrays(empty, empty, np.empty((0, num_classes), bool))
        self._row_of: dict[int, int] = {}

    def append(
        self, nodes: Nodes, answers: Targets, names: Sequence[Hashable], replace: bool
    ) -> None:
        """Append the votes atomically.

        Raises:
            UserError: if one would replace another of these votes or, unless `replace`, an old one.
        """
        annotators = list(dict.fromkeys([*self.annotators, *names]))
        number_of = {name: number for number, name in enumerate(annotators)}
        numbers = np.array([number_of[name] for name in names], np.intp)
        new_nodes = [node for node in dict.fromkeys(nodes.tolist()) if node not in self._row_of]
        new_rows = {node: row for row, node in enumerate(new_nodes, len(self.nodes))}
        rows = [new_rows.get(node, self._row_of.get(node)) for node in nodes.tolist()]
        pairs = zip(self.votes, (np.array(rows, np.intp), numbers, answers), strict=True)
        votes = VoteArrays._make(np.concatenate(pair) for pair in pairs)
        all_nodes = np.concatenate([self.nodes, np.array(new_nodes, np.int64)])

        if len(new_nodes) < len(nodes):
            is_replaced = _find_replaced(votes, annotators, votes.rows[-len(nodes) :])
            first_protected = len(self.votes.rows) if replace else 0
            if len(refused := votes.rows[first_protected:][is_replaced[first_protected:]]):
                node = self._graph.ids(all_nodes[refused])[0]
                advice = "" if replace else " To correct one, pass replace=True."
                raise UserError(f"Node {node!r} would have two answers.{advice}")
            votes = VoteArrays._make(part[~is_replaced] for part in votes)

        self.nodes, self.annotators, self.votes = all_nodes, annotators, votes
        self._row_of |= new_rows

    @property
    def has_one_annotator(self) -> bool:
        """Return whether there is at most one annotator, so that no vote needs a weight."""
        return len(self.annotators) < 2

    def answers_by_node(self) -> Targets:
        """Return the answers in the order of `nodes`. Each node must have exactly one vote."""
        return self.votes.answers[np.argsort(self.votes.rows)]

    def open_to(self, annotator: Hashable, limit: int) -> NDArray[np.bool_]:
        """Mark the `nodes` that have fewer than `limit` votes, and none from this annotator."""
        is_open = np.bincount(self.votes.rows, minlength=len(self.nodes)) < limit
        if annotator in self.annotators:
            is_theirs = self.votes.annotators == self.annotators.index(annotator)
            is_open[self.votes.rows[is_theirs]] = False
        return is_open


def _find_replaced(
    votes: VoteArrays, annotators: list[Hashable], rows: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """Mark the votes for the nodes at `rows` that are no longer among the `current_votes`."""
    is_replaced, by_node = np.isin(votes.rows, rows), defaultdict(list)
    for index in np.flatnonzero(is_replaced).tolist():
        by_node[votes.rows[index]].append(Vote(index, (), annotators[votes.annotators[index]]))
    is_replaced[[vote.node for group in by_node.values() for vote in current_votes(group)]] = False
    return is_replaced
