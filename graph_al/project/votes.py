"""Which of the answers for a node count, and the label that they give it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from graph_al.ingest.classes import Answer

Key = tuple[str, str]  # a node's kind and id, which outlast any change to the graph


class Vote(NamedTuple):
    """An answer, or a skip if that is None. The annotator is "" for an answer without a name."""

    node: Key
    answer: Answer
    annotator: str = ""
    note: str = ""


def counting(votes: Sequence[Vote]) -> list[Vote]:
    """Each annotator's last vote, oldest first. A label without a name overrules earlier ones."""
    if len(votes) == 1:
        return list(votes)
    last: dict[str, Vote] = {}
    for vote in votes:
        if not vote.annotator and vote.answer is not None:
            last.clear()
        last.pop(vote.annotator, None)
        last[vote.annotator] = vote
    return list(last.values())


def consensus(votes: Sequence[Vote], weights: Mapping[str, float] | None = None) -> Answer:
    """The answer with most weight, and the later one on a tie; None if all who voted skipped."""
    support: dict[Answer, float] = defaultdict(float)
    for vote in reversed(counting(votes)):
        if vote.answer is not None:
            support[vote.answer] += (weights or {}).get(vote.annotator, 1)
    return max(support, key=support.__getitem__, default=None)
