"""Measures the agreement between annotators."""

from collections import Counter
from dataclasses import dataclass
from itertools import permutations

from graph_al.ingest.classes import Answer
from graph_al.project.state import ProjectState


@dataclass(frozen=True)
class Agreement:
    """Summarises how far people's first answers agree, where several answered independently.

    Attributes:
        nodes: the number of nodes that at least two people answered.
        share: the share of the pairs of answers that are equal.
        alpha: Krippendorff's alpha, which is 0 for chance agreement and 1 for full agreement. It
            is None if all those answers are the same class.
    """

    nodes: int
    share: float
    alpha: float | None


def compute_agreement(state: ProjectState) -> Agreement | None:
    """Compute the agreement, or return None if no two named people have answered the same node."""
    answers, equal, nodes = Counter[Answer](), 0.0, 0
    for votes in state.history.votes.values():
        first = {
            vote.annotator: vote.answer
            for vote in reversed(votes)
            if vote.annotator and not vote.role and vote.answer is not None
        }
        if len(first) > 1:
            nodes += 1
            answers.update(first.values())
            equal += sum(a == b for a, b in permutations(first.values(), 2)) / (len(first) - 1)
    if not nodes:
        return None
    total = answers.total()
    by_chance = sum(count * (count - 1) for count in answers.values()) / (total * (total - 1))
    alpha = (equal / total - by_chance) / (1 - by_chance) if by_chance < 1 else None
    return Agreement(nodes, equal / total, alpha)
