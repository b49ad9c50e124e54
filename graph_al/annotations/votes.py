"""Define a vote, and the rules for which of a node's votes count.

Learners and projects share these rules. The module imports no numpy, so light commands stay quick.
"""

import unicodedata
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from graph_al.utils.errors import UserError, unknown_name

MODEL, REVIEWER = "model", "reviewer"  # the roles beside a person's, which is ""
ANONYMOUS = ""  # the annotator of a vote without a name
MAX_NAME_LENGTH = 80
# Invisible characters that names may hold: the zero-width non-joiner and joiner, as in Persian and
# Sinhala, and the marks of writing direction.
_WITHOUT_JOINERS = dict.fromkeys(map(ord, "\u200c\u200d\u200e\u200f\u061c"))


class Vote(NamedTuple):
    """Records one annotator's answer for a node.

    Attributes:
        node: a position in a learner, and a kind and id in a project.
        answer: a tuple of classes, or None for a skip.
        role: "" for a person, `MODEL` for a program, and `REVIEWER` for a ruling.
    """

    node: Any
    answer: tuple[Any, ...] | None
    annotator: Any = ANONYMOUS
    note: str = ""
    role: str = ""

    @property
    def is_ruling(self) -> bool:
        """Return whether this is a reviewer's answer, and not a reviewer's skip."""
        return self.role == REVIEWER and self.answer is not None


def identify_annotator(name: Hashable) -> Any:
    """Return the value that all spellings of an annotator's name share.

    Letter case, Unicode form, spacing and invisible joiners make no difference, but accents do.
    None and a blank give `ANONYMOUS`.
    """
    if isinstance(name, str):
        return _fold_name(name)
    return ANONYMOUS if name is None else name


@lru_cache(maxsize=4096)
def _fold_name(name: str) -> str:
    # Case folding can leave a text unnormalised, so it is normalised on both sides.
    folded = unicodedata.normalize("NFKD", name.translate(_WITHOUT_JOINERS)).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).split())


def parse_name(annotator: str) -> str:
    """Normalise the spaces in a name. Raises `UserError` if it is empty, long or unprintable."""
    name = " ".join(annotator.split())
    is_printable = name.translate(_WITHOUT_JOINERS).isprintable()
    if not (identify_annotator(name) and len(name) <= MAX_NAME_LENGTH and is_printable):
        raise UserError(f"A name needs from 1 to {MAX_NAME_LENGTH} printable characters.")
    return name


def parse_role(role: str | None) -> str:
    """Return a role as it is stored, in whatever case it was typed, or raise a `UserError`."""
    name = str(role or "").strip().lower()
    if name not in ("", "person", MODEL, REVIEWER):
        raise unknown_name("role", role, ("person", MODEL, REVIEWER))
    return "" if name == "person" else name


def current_votes(votes: Sequence[Vote]) -> list[Vote]:
    """Return a node's votes, oldest first, without any that a later vote replaces.

    A vote replaces its annotator's earlier one, and a ruling replaces the earlier ruling too. A
    plain answer without a name replaces all earlier votes.
    """
    if len(votes) == 1:
        return list(votes)
    latest: dict[Hashable, Vote] = {}  # by annotator, with the ruling under None
    for vote in votes:
        if vote.annotator == ANONYMOUS and not vote.role and vote.answer is not None:
            latest.clear()
        key = None if vote.is_ruling else vote.annotator
        latest.pop(key, None)
        latest.pop(vote.annotator, None)
        latest[key] = vote
    return list(latest.values())


def label_votes(votes: Sequence[Vote]) -> list[Vote]:
    """Return the votes that a node's label rests on: its `current_votes` without the skips."""
    return [vote for vote in current_votes(votes) if vote.answer is not None]


def find_ruling(votes: Sequence[Vote]) -> Vote | None:
    """Return the ruling that settles the node, or None."""
    return next((vote for vote in current_votes(votes) if vote.is_ruling), None)


def has_ruling(votes: Sequence[Vote]) -> bool:
    """Return whether a ruling settles the node."""
    return find_ruling(votes) is not None


def is_disputed(votes: Sequence[Vote]) -> bool:
    """Return whether the node's current answers differ, and no ruling settles them."""
    differ = len(votes) > 1 and len({vote.answer for vote in label_votes(votes)}) > 1
    return differ and not has_ruling(votes)


def latest_answer(votes: Sequence[Vote]) -> tuple[Any, ...] | None:
    """Return the node's ruling, or else its latest current answer; None if all are skips.

    This is the node's label unless it `is_disputed`, which takes `aggregate_votes` to settle.
    """
    if len(votes) == 1:
        return votes[0].answer
    answers = sorted(label_votes(votes), key=lambda vote: vote.is_ruling)
    return answers[-1].answer if answers else None
