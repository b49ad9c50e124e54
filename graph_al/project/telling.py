"""What a set of answers adds to a project."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from graph_al.answers import as_list, classes_in, in_order_of
from graph_al.errors import UserError
from graph_al.ingest import limits
from graph_al.ingest.classes import Answer, Classes
from graph_al.project.state import State
from graph_al.project.votes import Vote, consensus

_GAPS = ("nan", "<NA>", "NaT")  # as numpy and pandas print them


class Correction(NamedTuple):
    """A node whose label changed. None stands for a skip."""

    node: Any
    before: Answer
    after: Answer


@dataclass(frozen=True)
class Added:
    """What a set of answers added.

    Attributes:
        number: by which it can be taken back, or None if it held nothing new.
        labels, skips: the answers that were recorded.
        known: those that their annotator had given already.
    """

    number: int | None
    labels: int
    skips: int
    known: int
    corrections: list[Correction]
    new_classes: list[str]


def extended(state: State, new_classes: Iterable[Any]) -> Classes:
    names = (str(name).strip() for name in as_list(new_classes, "the new classes"))
    classes = state.history.classes.extended(names)
    limits.check_classes(len(classes.names), state.version.description["targets"])
    return classes


def votes_from(
    state: State, classes: Classes, nodes: Any, answers: Any, annotator: str, notes: Any
) -> list[Vote]:
    nodes = as_list(nodes, "nodes")
    answers = in_order_of(nodes, answers)
    notes = [""] * len(nodes) if notes is None else in_order_of(nodes, notes)
    if not len(nodes) == len(answers) == len(notes):
        raise UserError(
            f"Got {len(nodes)} nodes but {len(answers)} answers and {len(notes)} notes."
        )
    votes = [
        Vote(state.version.key_of(node), _answer(classes, answer), annotator, str(note or ""))
        for node, answer, note in zip(nodes, answers, notes, strict=True)
    ]
    given: dict[Any, Answer] = {}
    for node, vote in zip(nodes, votes, strict=True):
        if given.setdefault(vote.node, vote.answer) != vote.answer:
            raise UserError(f"Node {node!r} would have two answers.")
    return votes


def what_is_new(state: State, classes: Classes, votes: Sequence[Vote]) -> tuple[list[Vote], Added]:
    past, version = state.history, state.version
    news: list[Vote] = []
    after: dict[Any, tuple[Vote, ...]] = {}
    for vote in votes:
        so_far = after.get(vote.node, past.votes.get(vote.node, ()))
        if not _is_known(vote, so_far):
            news.append(vote)
            after[vote.node] = (*so_far, vote)
    corrections = [
        Correction(
            version.typed(version.index.name(node)), consensus(past.votes[node]), consensus(own)
        )
        for node, own in after.items()
        if node in past.votes and consensus(past.votes[node]) != consensus(own)
    ]
    fresh = classes.names[len(past.classes.names) :]
    skips = sum(vote.answer is None for vote in news)
    number = len(past.changes) + 1 if news or fresh else None
    return news, Added(number, len(news) - skips, skips, len(votes) - len(news), corrections, fresh)


def _is_known(vote: Vote, votes: Sequence[Vote]) -> bool:
    own = [earlier for earlier in votes if earlier.annotator == vote.annotator]
    if not own or own[-1].answer != vote.answer or vote.note not in ("", own[-1].note):
        return False
    return bool(vote.annotator) or vote.answer is None or consensus(votes) == vote.answer


def _answer(classes: Classes, given: Any) -> Answer:
    if given is None:
        return None
    if isinstance(given, str) or not isinstance(given, Iterable):
        if not str(given).strip() or (not isinstance(given, str) and str(given) in _GAPS):
            raise UserError(f"{given!r} is no answer. Give a class, or None to skip the node.")
        return classes.read(str(given))
    if not classes.multilabel:
        if len(several := as_list(given, "an answer")) != 1:
            raise UserError(f"{given!r} is not one class, and this project is not multi-label.")
        return _answer(classes, several[0])
    known = [int(name) if name in ("0", "1") else name for name in classes.names]
    found = {name for own in classes_in(given, known) for name in classes.read(str(own)) or ()}
    return tuple(name for name in classes.names if name in found)
