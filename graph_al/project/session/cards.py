"""Gathers what an annotator is shown of one node."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from graph_al.ingest.classes import Answer
from graph_al.project.history import Question
from graph_al.project.session.background_trainer import ModelSnapshot
from graph_al.project.session.neighbours import EdgeSummary
from graph_al.project.state import State
from graph_al.project.votes import Vote, aggregate_votes, counting

_MAX_NEIGHBOURS, _MAX_SUPPORTERS, _MAX_SUPPORTER_CANDIDATES = 10, 3, 200


@dataclass(frozen=True)
class NodeSummary:
    """Describes a node in a list: its id, the user's columns, and its label if it has one.

    In a list of neighbours, it also has its edges to the node that is being viewed.
    """

    node: str
    details: dict[str, str]
    label: Answer
    ties: list[EdgeSummary] = field(default_factory=list)


@dataclass(frozen=True)
class Card:
    """Describes a node to answer. In an `audit` it has no label, vote or suggestion.

    Attributes:
        node, details: the node's id, and its values in the user's columns.
        neighbours: some of its `degree` neighbours, the answered ones first.
        suggested, confidence: the predicted classes, and the probability that they are right.
        supporters: the labelled nodes with the most influence in favour of the suggestion.
        votes, label: its current votes, oldest first, and what they amount to.
    """

    node: str
    details: dict[str, str]
    audit: bool
    neighbours: list[NodeSummary]
    degree: int
    suggested: Answer
    confidence: float | None
    supporters: list[NodeSummary]
    votes: list[Vote]
    label: Answer


def build_view(
    state: State, snapshot: ModelSnapshot, question: Question, columns: Sequence[str], audit: bool
) -> Card:
    """Describe a question's node, from the latest state and a snapshot of the same graph."""
    index, votes = state.version.index, state.history.votes.get(question.node, ())
    node = index.position(question.node)
    assert node is not None
    edges, degree = snapshot.neighbours.find_edges(
        node, _MAX_NEIGHBOURS, () if audit else state.votes
    )
    is_stale = not set(question.suggested or ()) <= set(state.history.classes.names)
    suggested = None if audit or is_stale else question.suggested
    supporters = _find_supporters(state, snapshot, node, suggested) if suggested else []
    others = summarise_nodes(state, snapshot, [*edges, *supporters], columns, with_labels=not audit)
    for neighbour, its_edges in zip(others, edges.values(), strict=False):
        neighbour.ties.extend(its_edges)
    return Card(
        index.name_at(node),
        snapshot.neighbours.details([node], columns)[0],
        audit,
        others[: len(edges)],
        degree,
        suggested,
        None if suggested is None else question.confidence,
        others[len(edges) :],
        [] if audit else counting(votes),
        None if audit else label_of(snapshot, votes),
    )


def summarise_nodes(
    state: State,
    snapshot: ModelSnapshot,
    nodes: list[int],
    columns: Sequence[str],
    with_labels: bool = True,
) -> list[NodeSummary]:
    """Describe the nodes at these positions, with these of the user's columns."""
    votes = state.votes if with_labels else {}
    return [
        NodeSummary(state.version.index.name_at(node), row, label_of(snapshot, votes.get(node, ())))
        for node, row in zip(nodes, snapshot.neighbours.details(nodes, columns), strict=True)
    ]


def label_of(snapshot: ModelSnapshot, votes: Sequence[Vote]) -> Answer:
    """Aggregate a node's votes with the snapshot's annotator weights, if it has computed any.

    New weights would need a refit, which a page cannot wait for.
    """
    return aggregate_votes(votes, vars(snapshot.state).get("weights"))


def _find_supporters(
    state: State, snapshot: ModelSnapshot, node: int, suggested: tuple[str, ...]
) -> list[int]:
    """Return the labelled nodes with most influence on a node that have a suggested class.

    It goes by their present labels, which may have changed since the snapshot.
    """
    if not (labelled := list(snapshot.state.labels)):
        return []
    influences = snapshot.learner.influences(node)
    rows = np.argsort(-influences)[:_MAX_SUPPORTER_CANDIDATES]
    ranked = (labelled[row] for row in rows if influences[row] > 0 and labelled[row] != node)
    labels = ((other, label_of(snapshot, state.votes.get(other, ())) or ()) for other in ranked)
    return [other for other, label in labels if {*label} & {*suggested}][:_MAX_SUPPORTERS]
