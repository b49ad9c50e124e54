"""Decides which of a node's votes count, and what label they amount to."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from graph_al.ingest.classes import Answer
from graph_al.utils.errors import unknown

Key = tuple[str, str]  # a node's kind and id, which survive any update of the graph
Labels = dict[int, tuple[str, ...]]  # each labelled node's classes, by position, oldest first

MODEL, REVIEWER = "model", "reviewer"


class Vote(NamedTuple):
    """Records one annotator's answer for a node.

    Attributes:
        answer: the classes, or None for a skip.
        annotator: the annotator's name, or "" for an anonymous vote.
        role: "" for a person, `MODEL` for a program, or `REVIEWER` for a ruling.
    """

    node: Key
    answer: Answer
    annotator: str = ""
    note: str = ""
    role: str = ""

    @property
    def is_ruling(self) -> bool:
        """Tell whether this is a reviewer's vote, and not a skip."""
        return self.role == REVIEWER and self.answer is not None


def checked_role(role: str | None) -> str:
    """Parse a role into its stored form, ignoring case. Raises `UserError` if it is unknown."""
    name = str(role or "").strip().lower()
    if name not in ("", "person", MODEL, REVIEWER):
        raise unknown("role", role, ("person", MODEL, REVIEWER))
    return "" if name == "person" else name


def counting(votes: Sequence[Vote]) -> list[Vote]:
    """Return a node's current votes, oldest first: each annotator's last, and the last ruling.

    An anonymous vote without a role replaces all earlier votes, unless it is a skip.
    """
    if len(votes) == 1:
        return list(votes)
    last: dict[str | None, Vote] = {}
    for vote in votes:
        if not vote.annotator and not vote.role and vote.answer is not None:
            last.clear()
        voter = None if vote.is_ruling else vote.annotator  # all rulings share one slot
        last.pop(voter, None)
        if vote.is_ruling:
            last.pop(vote.annotator, None)
        last[voter] = vote
    return list(last.values())


def label_votes(votes: Sequence[Vote]) -> list[Vote]:
    """Return the votes that a node's label rests on: its current votes, without the skips."""
    return [vote for vote in counting(votes) if vote.answer is not None]


def has_ruling(votes: Sequence[Vote]) -> bool:
    """Tell whether a node's current votes include a ruling."""
    return any(vote.is_ruling for vote in counting(votes))


def is_disputed(votes: Sequence[Vote]) -> bool:
    """Tell whether a node's current votes give different classes, and no ruling settles them."""
    return (
        len(votes) > 1 and len({v.answer for v in label_votes(votes)}) > 1 and not has_ruling(votes)
    )


def is_model_labelled(votes: Sequence[Vote]) -> bool:
    """Tell whether a node has a label that rests on programs' votes alone."""
    return {vote.role for vote in label_votes(votes)} == {MODEL}


def aggregate_votes(votes: Sequence[Vote], weights: Mapping[str, float] | None = None) -> Answer:
    """Return a node's label: the ruling if there is one, or else the weighted majority's answer.

    `weights` are by annotator, and default to 1. On a tie the later answer wins. The result is
    None if every current vote is a skip.
    """
    if len(votes) == 1:
        return votes[0].answer
    support: dict[Answer, float] = defaultdict(float)
    for vote in reversed(label_votes(votes)):
        if vote.is_ruling:
            return vote.answer
        support[vote.answer] += (weights or {}).get(vote.annotator, 1)
    return max(support, key=support.__getitem__, default=None)
