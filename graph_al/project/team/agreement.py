"""How far a team agrees, and which of its answers need another look."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import Literal, NamedTuple

from graph_al.ingest.classes import Answer
from graph_al.project.reports.progress import Doubt
from graph_al.project.state import State
from graph_al.project.votes import is_disputed, is_model_labelled, is_ruled

Reason = Literal["disputed", "doubted", "model-labelled"]


@dataclass(frozen=True)
class Agreement:
    """Of people's first answers for the `nodes` that several of them answered independently.

    Attributes:
        share: of the pairs of answers that are equal.
        alpha: Krippendorff's, which is 0 for chance and 1 for full agreement. It is None if all
            those answers are the same class.
    """

    nodes: int
    share: float
    alpha: float | None


class Recheck(NamedTuple):
    node: int
    reason: Reason
    expected: Answer  # by the model, if it doubts the label


def agreement_of(state: State) -> Agreement | None:
    """None until two people have answered one node."""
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


def rechecks(state: State, doubts: Iterable[Doubt]) -> Iterator[Recheck]:
    """Disputed nodes, then doubted ones, then all that only programs labelled. None is ruled."""
    expected = {doubt.node: doubt.expected for doubt in doubts}
    votes = state.votes
    disputed = [node for node, own in votes.items() if is_disputed(own)]
    doubted = [node for node in expected if node in votes and not is_ruled(votes[node])]
    unchecked = [node for node, own in votes.items() if is_model_labelled(own)]
    reasons: dict[int, Reason] = dict.fromkeys(disputed, "disputed")
    reasons |= {node: "doubted" for node in doubted if node not in reasons}
    reasons |= {node: "model-labelled" for node in unchecked if node not in reasons}
    return (Recheck(node, reason, expected.get(node)) for node, reason in reasons.items())
