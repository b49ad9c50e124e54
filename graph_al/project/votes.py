"""Which of the answers for a node count, and the label that they give it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from graph_al.ingest.classes import Answer
from graph_al.utils.errors import unknown

Key = tuple[str, str]  # a node's kind and id, which outlast any change to the graph

MODEL, REVIEWER = "model", "reviewer"


class Vote(NamedTuple):
    """An answer, or a skip if that is None. The annotator is "" for an answer without a name.

    Its role is "" from a person, `MODEL` from a program, and `REVIEWER` for a ruling.
    """

    node: Key
    answer: Answer
    annotator: str = ""
    note: str = ""
    role: str = ""

    @property
    def is_ruling(self) -> bool:
        return self.role == REVIEWER and self.answer is not None


def checked_role(role: str | None) -> str:
    """However it is spelled."""
    own = str(role or "").strip().lower()
    if own not in ("", "person", MODEL, REVIEWER):
        raise unknown("role", role, ("person", MODEL, REVIEWER))
    return "" if own == "person" else own


def counting(votes: Sequence[Vote]) -> list[Vote]:
    """Each annotator's last vote and the last ruling, oldest first.

    A plain label without a name overrules all earlier ones.
    """
    if len(votes) == 1:
        return list(votes)
    last: dict[str | None, Vote] = {}
    for vote in votes:
        if not vote.annotator and not vote.role and vote.answer is not None:
            last.clear()
        voice = None if vote.is_ruling else vote.annotator
        last.pop(voice, None)
        if vote.is_ruling:
            last.pop(vote.annotator, None)
        last[voice] = vote
    return list(last.values())


def answered(votes: Sequence[Vote]) -> list[Vote]:
    """Those that count, less the skips."""
    return [vote for vote in counting(votes) if vote.answer is not None]


def is_ruled(votes: Sequence[Vote]) -> bool:
    return any(vote.is_ruling for vote in counting(votes))


def is_disputed(votes: Sequence[Vote]) -> bool:
    """Whether answers that count differ, and no ruling settles them."""
    return len(votes) > 1 and len({o.answer for o in answered(votes)}) > 1 and not is_ruled(votes)


def is_model_labelled(votes: Sequence[Vote]) -> bool:
    """Whether it has a label that only programs gave."""
    return {vote.role for vote in answered(votes)} == {MODEL}


def consensus(votes: Sequence[Vote], weights: Mapping[str, float] | None = None) -> Answer:
    """The ruling, or else the answer with most weight, the later on a tie; None if all skipped."""
    if len(votes) == 1:
        return votes[0].answer
    support: dict[Answer, float] = defaultdict(float)
    for vote in reversed(answered(votes)):
        if vote.is_ruling:
            return vote.answer
        support[vote.answer] += (weights or {}).get(vote.annotator, 1)
    return max(support, key=support.__getitem__, default=None)
