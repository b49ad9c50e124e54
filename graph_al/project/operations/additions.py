"""Turns a user's answers into votes, and records those that the project does not have yet."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from graph_al.annotations.parsing import as_list, classes_in, in_order_of
from graph_al.annotations.votes import (
    MODEL,
    REVIEWER,
    Vote,
    current_votes,
    is_disputed,
    latest_answer,
)
from graph_al.ingest import limits
from graph_al.ingest.classes import Answer, Classes
from graph_al.project.history import BROWSER, History, encode_addition
from graph_al.project.state import ProjectState
from graph_al.project.storage.node_index import NodeKey
from graph_al.project.store import Store
from graph_al.utils.errors import UserError, unknown_name

_MISSING_VALUES = ("nan", "<NA>", "NaT")  # as numpy and pandas print them


class Correction(NamedTuple):
    """Gives a node's label before and after an addition changed it. None stands for a skip."""

    node: Any
    before: Answer
    after: Answer


@dataclass(frozen=True)
class Added:
    """Summarises what a set of answers added to a project.

    Attributes:
        number: the change's number for `Project.undo`, or None if nothing was new.
        labels, skips: how many answers were recorded with classes, and as skips.
        known: how many answers were left out, as their annotator had given them already.
        corrections: the nodes whose labels changed.
        new_classes: the classes that were added.
    """

    number: int | None
    labels: int
    skips: int
    known: int
    corrections: list[Correction]
    new_classes: list[str]


def parse_text(value: Any) -> str:
    """Convert an annotator's name or a note to a string. None and missing values become ""."""
    if isinstance(value, str):
        return value
    if isinstance(value, Iterable):
        raise UserError(f"Expected one name or note, not {value!r}.")
    return "" if value is None or str(value) in _MISSING_VALUES else str(value)


def extend_classes(state: ProjectState, new_classes: Iterable[Any]) -> Classes:
    """Return the project's classes with these added. Raises `UserError` if they are too many."""
    names = (str(name).strip() for name in as_list(new_classes, "the new classes"))
    classes = state.history.classes.extended(names)
    limits.check_classes(len(classes.names), state.version.description["targets"])
    return classes


def parse_votes(
    state: ProjectState,
    classes: Classes,
    nodes: Any,
    answers: Any,
    annotator: str,
    notes: Any,
    role: str,
) -> list[Vote]:
    """Convert the arguments of `Project.tell` to votes.

    Raises:
        UserError: if a node or a class is unknown, the lengths differ, or a node has two answers.
    """
    nodes = as_list(nodes, "nodes")
    answers = in_order_of(nodes, answers)
    if isinstance(notes, str):
        raise UserError("Give the notes as a list, with one for each node.")
    notes = [""] * len(nodes) if notes is None else in_order_of(nodes, notes)
    if not len(nodes) == len(answers) == len(notes):
        raise UserError(
            f"Got {len(nodes)} nodes but {len(answers)} answers and {len(notes)} notes."
        )
    key_of = state.version.key_of
    votes = [
        Vote(key_of(node), _parse_answer(classes, answer), annotator, parse_text(note), role)
        for node, answer, note in zip(nodes, answers, notes, strict=True)
    ]
    seen: dict[NodeKey, Answer] = {}
    for node, vote in zip(nodes, votes, strict=True):
        if seen.setdefault(vote.node, vote.answer) != vote.answer:
            raise UserError(f"Node {node!r} would have two answers.")
    return votes


def record_votes(
    store: Store, votes: Sequence[Vote], new_classes: Iterable[str], source: str
) -> Callable[[], Added]:
    """Append the new classes and the new votes to the journal, atomically.

    Returns:
        A function that summarises the addition. That may need to fit the model, so a caller that
        must be quick need not call it.

    Raises:
        UserError: if a class is unknown, or a vote's role does not suit its annotator.
    """
    with store.transaction() as (journal, state):
        classes = extend_classes(state, new_classes)
        if missing := {name for vote in votes for name in vote.answer or ()} - set(classes.names):
            raise unknown_name("class", min(missing), classes.names)
        new_votes = _select_new_votes(state.history, votes, source)
        content = encode_addition(
            source, classes.names[len(state.history.classes.names) :], new_votes
        )
        if new_votes or content["classes"]:
            journal.append("addition", content)
    return partial(_summarise, state, content, new_votes, len(votes))


def _select_new_votes(history: History, votes: Sequence[Vote], source: str) -> list[Vote]:
    """Return the votes that add or change something, with their roles filled in."""
    incoming: dict[NodeKey, list[Vote]] = defaultdict(list)
    for vote in votes:
        incoming[vote.node].append(vote)
    replayed = {
        node for node in incoming if _is_replay(incoming[node], history.votes.get(node, ()))
    }
    new_votes = []
    updated: dict[NodeKey, tuple[Vote, ...]] = {}
    for vote in (vote for vote in votes if vote.node not in replayed):
        earlier = updated.get(vote.node, history.votes.get(vote.node, ()))
        vote = vote._replace(role=_infer_role(history, vote, earlier, source))
        if not _is_known(vote, earlier):
            new_votes.append(vote)
            updated[vote.node] = (*earlier, vote)
    return new_votes


def _is_replay(votes: Sequence[Vote], earlier: Sequence[Vote]) -> bool:
    """Tell whether several votes for a node repeat a run of its earlier ones, as in an export."""
    if len(votes) < 2:
        return False
    new, old = ([(v.answer, v.annotator, v.note) for v in run] for run in (votes, earlier))
    return any(old[start : start + len(new)] == new for start in range(len(old)))


def _infer_role(history: History, vote: Vote, earlier: Sequence[Vote], source: str) -> str:
    """Return the role to store with a vote, given its node's earlier votes.

    An annotator who once voted as a program always does. An answer to a recheck is a ruling, and
    so is a reviewer's change to their ruling.
    """
    name, is_program = vote.annotator, history.is_program.get(vote.annotator)
    if vote.role == MODEL and not name:
        raise UserError("A model's answers need its name. Give it as the `annotator`.")
    if vote.role and is_program is not None and is_program != (vote.role == MODEL):
        raise UserError(
            f"{name!r} has answered as a {'model' if is_program else 'person'}. Give these "
            "answers another `annotator`."
        )
    if vote.role or is_program:
        return vote.role or MODEL
    # A recheck that was drawn without an annotator may come back under any name.
    is_unassigned = source != BROWSER and (name, vote.node) not in history.assignments
    is_recheck = history.is_rechecking(name, vote.node) or (
        is_unassigned and history.is_rechecking("", vote.node) and not _is_known(vote, earlier)
    )
    has_ruled = any(other.is_ruling and other.annotator == name for other in current_votes(earlier))
    return REVIEWER if has_ruled or is_recheck else ""


def _summarise(
    before: ProjectState, content: dict[str, Any], votes: Sequence[Vote], total: int
) -> Added:
    """Describe the addition with this `content`, which kept `votes` out of `total` submitted."""
    history, version = before.history, before.version
    revoted = dict.fromkeys(vote.node for vote in votes if vote.node in history.votes)
    after = before.after("addition", content) if revoted else before
    corrections = [
        Correction(version.to_user_id(version.index.name(node)), old, new)
        for node in revoted
        if (old := before.label_of(node)) != (new := after.label_of(node))
    ]
    skips, classes = sum(vote.answer is None for vote in votes), content["classes"]
    number = len(history.changes) + 1 if votes or classes else None
    return Added(number, len(votes) - skips, skips, total - len(votes), corrections, classes)


def _is_known(vote: Vote, earlier: Sequence[Vote]) -> bool:
    """Tell whether a vote only repeats its annotator's last one, and so would change nothing.

    A ruling or an anonymous label overrules other votes, so it must also match the node's label.
    """
    last = next((other for other in reversed(earlier) if other.annotator == vote.annotator), None)
    if not last or last.answer != vote.answer or vote.note not in ("", last.note):
        return False
    if vote.is_ruling:
        return last.is_ruling and latest_answer(earlier) == vote.answer
    if vote.role and vote.role != last.role:
        return False
    is_settled = not is_disputed(earlier) and latest_answer(earlier) == vote.answer
    return bool(vote.annotator) or vote.answer is None or is_settled


def _parse_answer(classes: Classes, value: Any) -> Answer:
    """Convert a class, a collection of classes or None to class names in the project's order."""
    if value is None:
        return None
    if isinstance(value, str) or not isinstance(value, Iterable):
        if not parse_text(value).strip():
            raise UserError(f"{value!r} is no answer. Give a class, or None to skip the node.")
        return classes.read(str(value))
    if not classes.multilabel:
        if len(items := as_list(value, "an answer")) != 1:
            raise UserError(f"{value!r} is not one class, and this project is not multi-label.")
        return _parse_answer(classes, items[0])
    known = [int(name) if name in ("0", "1") else name for name in classes.names]
    chosen = {name for item in classes_in(value, known) for name in classes.read(str(item)) or ()}
    return tuple(name for name in classes.names if name in chosen)
