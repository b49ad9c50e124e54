"""A learner's answers, with who gave them."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from graph_al.annotations.aggregation import Votes
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Indicators
from graph_al.utils.errors import UserError


class VoteLog:
    """Each annotator has one answer for a node. One without a name, None, overrules all before it.

    Attributes:
        nodes: the answered ones, in the order of their first answers.
        annotators: their names, in the order of their numbers in `ballots`.
    """

    def __init__(self, graph: Graph, num_classes: int) -> None:
        self._graph = graph
        self.nodes: Nodes = np.empty(0, np.int64)
        self.annotators: list[Hashable] = []
        none = np.empty(0, np.intp)
        self.ballots = Votes(none, none, np.empty((0, num_classes), bool))
        self._place_of: dict[int, int] = {}

    def record(
        self, nodes: Nodes, answers: Indicators, names: Sequence[Hashable], replace: bool
    ) -> None:
        """All or none of them."""
        annotators = list(dict.fromkeys([*self.annotators, *names]))
        number_of = {name: number for number, name in enumerate(annotators)}
        numbers = np.array([number_of[name] for name in names], np.intp)
        fresh = [node for node in dict.fromkeys(nodes.tolist()) if node not in self._place_of]
        place_of = {node: place for place, node in enumerate(fresh, len(self.nodes))}
        places = np.array([place_of.get(n, self._place_of.get(n)) for n in nodes.tolist()], np.intp)
        pairs = zip(self.ballots, (places, numbers, answers), strict=True)
        ballots = Votes._make(np.concatenate(pair) for pair in pairs)
        if len(fresh) < len(nodes):
            overruled = _overruled(ballots, number_of.get(None))
            refused = overruled & (np.arange(len(overruled)) >= replace * len(self.ballots.places))
            if refused.any():
                node = np.append(self.nodes, fresh).astype(np.int64)[ballots.places[refused]]
                advice = "" if replace else " To correct one, pass replace=True."
                raise UserError(
                    f"Node {self._graph.ids(node)[0]!r} would have two answers.{advice}"
                )
            ballots = Votes._make(part[~overruled] for part in ballots)
        self.nodes = np.concatenate([self.nodes, np.array(fresh, np.int64)])
        self.annotators, self.ballots = annotators, ballots
        self._place_of |= place_of

    @property
    def is_lone(self) -> bool:
        """Whether all answers come from one annotator, so that there is nothing to weigh."""
        return len(self.annotators) < 2

    def lone_answers(self) -> Indicators:
        """Along `nodes`, where each has one."""
        return self.ballots.answers[np.argsort(self.ballots.places)]

    def open_to(self, annotator: Hashable, most: int) -> NDArray[np.bool_]:
        """Along `nodes`: which have fewer than `most` answers, and none from this annotator."""
        is_open = np.bincount(self.ballots.places, minlength=len(self.nodes)) < most
        if annotator in self.annotators:
            theirs = self.ballots.annotators == self.annotators.index(annotator)
            is_open[self.ballots.places[theirs]] = False
        return is_open


def _overruled(ballots: Votes, unnamed: int | None) -> NDArray[np.bool_]:
    later: set[tuple[int, int | None]] = set()
    overruled = []
    for pair in zip(ballots.places[::-1].tolist(), ballots.annotators[::-1].tolist(), strict=True):
        overruled.append(pair in later or (pair[0], unnamed) in later)
        later.add(pair)
    return np.array(overruled[::-1], bool)
