"""All that a person is shown of one node."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from graph_al.ingest.classes import Answer
from graph_al.project.history import Question
from graph_al.project.session.background_trainer import ModelSnapshot
from graph_al.project.session.neighbours import EdgeSummary
from graph_al.project.state import State
from graph_al.project.votes import Vote, consensus, counting

_NEIGHBOURS, _SUPPORTERS, _SEARCHED = 10, 3, 200


@dataclass(frozen=True)
class Mention:
    """Another node: its id, its columns, its label if it has one, and its edges to this one."""

    node: str
    details: dict[str, str]
    label: Answer
    ties: list[EdgeSummary] = field(default_factory=list)


@dataclass(frozen=True)
class Card:
    """A node to answer. In an `audit` it holds no label, vote of another, or suggestion.

    Attributes:
        neighbours: some of its `degree` neighbours, the labelled ones first.
        suggested, confidence: the model's classes for it, and their chance of being right.
        supporters: the answered nodes that draw it most towards the suggestion.
        votes, label: those that count, oldest first, and what they amount to.
    """

    node: str
    details: dict[str, str]
    audit: bool
    neighbours: list[Mention]
    degree: int
    suggested: Answer
    confidence: float | None
    supporters: list[Mention]
    votes: list[Vote]
    label: Answer


def card_of(
    state: State, lesson: ModelSnapshot, question: Question, columns: Sequence[str], audit: bool
) -> Card:
    """`state` is the latest, and `lesson` one on the same graph."""
    index, votes = state.version.index, state.history.votes.get(question.node, ())
    node = index.position(question.node)
    assert node is not None
    ties, degree = lesson.surroundings.ties(node, _NEIGHBOURS, () if audit else state.votes)
    is_stale = not set(question.suggested or ()) <= set(state.history.classes.names)
    suggested = None if audit or is_stale else question.suggested
    supporters = _supporters(state, lesson, node, suggested) if suggested else []
    others = mentions(state, lesson, [*ties, *supporters], columns, with_labels=not audit)
    for mention, own in zip(others, ties.values(), strict=False):
        mention.ties.extend(own)
    return Card(
        index.name_at(node),
        lesson.surroundings.details([node], columns)[0],
        audit,
        others[: len(ties)],
        degree,
        suggested,
        None if suggested is None else question.confidence,
        others[len(ties) :],
        [] if audit else counting(votes),
        None if audit else label_of(lesson, votes),
    )


def mentions(
    state: State,
    lesson: ModelSnapshot,
    nodes: list[int],
    columns: Sequence[str],
    with_labels: bool = True,
) -> list[Mention]:
    votes = state.votes if with_labels else {}
    return [
        Mention(state.version.index.name_at(node), details, label_of(lesson, votes.get(node, ())))
        for node, details in zip(nodes, lesson.surroundings.details(nodes, columns), strict=True)
    ]


def label_of(lesson: ModelSnapshot, votes: Sequence[Vote]) -> Answer:
    """By the weights of the last lesson, if that needed any, as new ones would take a while."""
    return consensus(votes, vars(lesson.state).get("weights"))


def _supporters(
    state: State, lesson: ModelSnapshot, node: int, suggested: tuple[str, ...]
) -> list[int]:
    """By their labels of now, which may have changed since the lesson."""
    if not (answered := list(lesson.state.labels)):
        return []
    influences = lesson.learner.influences(node)
    ranked = (answered[at] for at in np.argsort(-influences)[:_SEARCHED] if influences[at] > 0)
    labels = ((own, label_of(lesson, state.votes.get(own, ())) or ()) for own in ranked)
    return [own for own, label in labels if own != node and {*label} & {*suggested}][:_SUPPORTERS]
