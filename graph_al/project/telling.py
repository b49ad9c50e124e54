"""What a set of answers adds to a project."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from graph_al.annotations.parsing import as_list, classes_in, in_order_of
from graph_al.ingest import limits
from graph_al.ingest.classes import Answer, Classes
from graph_al.project.history import BROWSER, History, addition
from graph_al.project.state import State
from graph_al.project.store import Store
from graph_al.project.votes import MODEL, REVIEWER, Key, Vote, consensus, counting
from graph_al.utils.errors import UserError, unknown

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


def plain_text(value: Any) -> str:
    """Of a name or a note, of which None and a frame's gap are none."""
    if isinstance(value, str):
        return value
    if isinstance(value, Iterable):
        raise UserError(f"Expected one name or note, not {value!r}.")
    return "" if value is None or str(value) in _GAPS else str(value)


def extended(state: State, new_classes: Iterable[Any]) -> Classes:
    names = (str(name).strip() for name in as_list(new_classes, "the new classes"))
    classes = state.history.classes.extended(names)
    limits.check_classes(len(classes.names), state.version.description["targets"])
    return classes


def votes_from(
    state: State, classes: Classes, nodes: Any, answers: Any, annotator: str, notes: Any, role: str
) -> list[Vote]:
    nodes = as_list(nodes, "nodes")
    answers = in_order_of(nodes, answers)
    if isinstance(notes, str):
        raise UserError("Give the notes as a list, with one for each node.")
    notes = [""] * len(nodes) if notes is None else in_order_of(nodes, notes)
    if not len(nodes) == len(answers) == len(notes):
        raise UserError(
            f"Got {len(nodes)} nodes but {len(answers)} answers and {len(notes)} notes."
        )
    votes = [
        Vote(
            state.version.key_of(node), _answer(classes, answer), annotator, plain_text(note), role
        )
        for node, answer, note in zip(nodes, answers, notes, strict=True)
    ]
    given: dict[Any, Answer] = {}
    for node, vote in zip(nodes, votes, strict=True):
        if given.setdefault(vote.node, vote.answer) != vote.answer:
            raise UserError(f"Node {node!r} would have two answers.")
    return votes


def record(
    store: Store, votes: Sequence[Vote], new_classes: Iterable[str], source: str
) -> Callable[[], Added]:
    """Put what is new on the disk. The account, which may need the model, is left to be called."""
    with store.writing() as (opened, state):
        classes = extended(state, new_classes)
        if strays := {name for vote in votes for name in vote.answer or ()} - set(classes.names):
            raise unknown("class", min(strays), classes.names)
        news = _news_among(state, votes, source)
        entry = addition(source, classes.names[len(state.history.classes.names) :], news)
        if news or entry["classes"]:
            opened.append("addition", entry)
    return partial(_account, state, entry, news, len(votes))


def _news_among(state: State, votes: Sequence[Vote], source: str) -> list[Vote]:
    """Those that change or add something, each in its role."""
    past, news = state.history, []
    incoming: dict[Key, list[Vote]] = defaultdict(list)
    for vote in votes:
        incoming[vote.node].append(vote)
    retold = {node for node, own in incoming.items() if _is_retold(own, past.votes.get(node, ()))}
    after: dict[Key, tuple[Vote, ...]] = {}
    for vote in (own for own in votes if own.node not in retold):
        so_far = after.get(vote.node, past.votes.get(vote.node, ()))
        vote = vote._replace(role=_role_of(past, vote, so_far, source))
        if not _is_known(vote, so_far):
            news.append(vote)
            after[vote.node] = (*so_far, vote)
    return news


def _is_retold(votes: Sequence[Vote], past: Sequence[Vote]) -> bool:
    """Whether several votes for a node repeat a stretch of its history, as an export's do."""
    if len(votes) < 2:
        return False
    told, known = (
        [(own.answer, own.annotator, own.note) for own in each] for each in (votes, past)
    )
    return any(known[start : start + len(told)] == told for start in range(len(known)))


def _role_of(past: History, vote: Vote, so_far: Sequence[Vote], source: str) -> str:
    """A program stays one. An answer to a recheck is a ruling, and so is its change."""
    name, is_program = vote.annotator, past.is_program.get(vote.annotator)
    if vote.role == MODEL and not name:
        raise UserError("A model's answers need its name. Give it as the `annotator`.")
    if vote.role and is_program is not None and is_program != (vote.role == MODEL):
        raise UserError(
            f"{name!r} has answered as a {'model' if is_program else 'person'}. Give these "
            "answers another `annotator`."
        )
    if vote.role or is_program:
        return vote.role or MODEL
    # A recheck that was drawn for nobody may come back under any name.
    is_anyones = source != BROWSER and (name, vote.node) not in past.holds
    is_recheck = any(past.is_rechecking(own, vote.node) for own in [name] + [""] * is_anyones)
    has_ruled = any(own.is_ruling and own.annotator == name for own in counting(so_far))
    is_retold = not past.is_rechecking(name, vote.node) and _is_known(vote, so_far)
    return REVIEWER if has_ruled or (is_recheck and not is_retold) else ""


def _account(before: State, entry: dict[str, Any], news: Sequence[Vote], given: int) -> Added:
    """Of the addition `entry`, which holds the `news` among so many `given` votes."""
    past, version = before.history, before.version
    again = dict.fromkeys(vote.node for vote in news if vote.node in past.votes)
    later = before.after("addition", entry) if again else before
    corrections = [
        Correction(version.typed(version.index.name(node)), old, new)
        for node in again
        if (old := before.answer_of(past.votes[node]))
        != (new := later.answer_of(later.history.votes[node]))
    ]
    skips = sum(vote.answer is None for vote in news)
    number = len(past.changes) + 1 if news or entry["classes"] else None
    return Added(number, len(news) - skips, skips, given - len(news), corrections, entry["classes"])


def _is_known(vote: Vote, votes: Sequence[Vote]) -> bool:
    own = [earlier for earlier in votes if earlier.annotator == vote.annotator]
    if not own or own[-1].answer != vote.answer or vote.note not in ("", own[-1].note):
        return False
    if vote.is_ruling:
        return own[-1].is_ruling and consensus(votes) == vote.answer
    if vote.role and vote.role != own[-1].role:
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
