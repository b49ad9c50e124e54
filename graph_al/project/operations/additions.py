"""Turns a user's answers into votes, and records those that the project does not have yet."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

from graph_al.annotations.parsing import as_list, classes_in, in_order_of
from graph_al.annotations.votes import MODEL, Vote, latest_answer
from graph_al.ingest import limits
from graph_al.ingest.classes import Answer
from graph_al.project.class_names import ProjectClasses, written_names
from graph_al.project.history import BROWSER, Correction, encode_addition, encode_votes
from graph_al.project.operations.new_votes import Selection, SheetOrigin, select_votes
from graph_al.project.state import ProjectState
from graph_al.project.storage.node_index import NodeKey
from graph_al.project.store import Store
from graph_al.utils.errors import UserError

_MISSING_VALUES = ("nan", "<NA>", "NaT")  # as numpy and pandas print them


class OutdatedRow(NamedTuple):
    """Gives a sheet's answer that was left out as added before, and the node's other label now."""

    node: Any
    answer: Answer
    label: Answer


@dataclass(frozen=True)
class Added:
    """Summarises what a set of answers added to a project.

    Attributes:
        number: the change's number for `Project.undo`, or None if nothing was new.
        labels, skips: how many answers were recorded with classes, and as skips.
        known: how many answers were left out, as their annotator had given them already.
        corrections: the nodes whose labels changed, or whose first label overrules a program.
        new_classes: the classes that were added.
        outdated: those of a sheet's `known` rows that an earlier sheet brought, and that differ
            from today's label.
    """

    number: int | None
    labels: int
    skips: int
    known: int
    corrections: list[Correction]
    new_classes: list[str]
    outdated: list[OutdatedRow]


def parse_text(value: Any) -> str:
    """Convert an annotator's name or a note to a string. None and missing values become ""."""
    if isinstance(value, str):
        return value
    if isinstance(value, Iterable):
        raise UserError(f"Expected one name or note, not {value!r}.")
    return "" if value is None or str(value) in _MISSING_VALUES else str(value)


def extend_classes(state: ProjectState, new_classes: Iterable[Any]) -> ProjectClasses:
    """Return the project's classes with these added. Raises `UserError` if they are too many."""
    names = (str(name).strip() for name in as_list(new_classes, "the new classes"))
    classes = state.history.classes.extended(names)
    limits.check_classes(len(classes.names), state.version.description["targets"])
    return classes


def parse_votes(
    state: ProjectState,
    classes: ProjectClasses,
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
    read = cache(
        partial(_parse_answer, classes)
    )  # a program gives few distinct answers, many times
    parsed = (read(a) if isinstance(a, str) else _parse_answer(classes, a) for a in answers)
    votes = [
        Vote(key_of(node), answer, annotator, parse_text(note), role)
        for node, answer, note in zip(nodes, parsed, notes, strict=True)
    ]
    seen: dict[NodeKey, Answer] = {}
    for node, vote in zip(nodes, votes, strict=True):
        if seen.setdefault(vote.node, vote.answer) != vote.answer:
            raise UserError(f"Node {node!r} would have two answers.")
    return votes


def record_votes(
    store: Store,
    votes: Sequence[Vote],
    new_classes: Iterable[str],
    source: str,
    sheet: SheetOrigin | None = None,
    clears_notes: bool = False,
) -> Callable[[], Added]:
    """Append the new classes and the new votes to the journal, atomically.

    Args:
        sheet: describes the file that the votes were read from, if any.
        clears_notes: whether a vote without a note takes away the note of an otherwise equal one.
            One from the browser always does, as the page showed that note.

    Returns:
        A function that summarises the addition. That may need to fit the model, so a caller that
        must be quick need not call it.

    Raises:
        UserError: if a class is unknown, or a vote's role does not suit its annotator.
    """
    with store.transaction() as (journal, state):
        history, classes = state.history, extend_classes(state, new_classes)
        votes = follow_renames(votes, classes)
        selected = select_votes(history, votes, source, sheet, clears_notes or source == BROWSER)
        content = encode_addition(source, classes.names[len(history.classes.names) :], selected.new)
        content["sheet"] = sheet and sheet.checksum
        number = len(history.changes) + 1 if selected.new or content["classes"] else None
        if number:
            journal.append("addition", content)
        if sheet and selected.known:
            rows = encode_votes(selected.known)
            journal.append("known", {"sheet": sheet.checksum, "change": number, "votes": rows})
    return partial(_summarise, state, number, content, selected, len(votes))


def follow_renames(votes: Iterable[Vote], classes: ProjectClasses) -> list[Vote]:
    """Return the votes with today's classes, which may have changed since the votes were read."""
    resolve = cache(classes.from_names)
    return [Vote(v.node, v.answer and resolve(written_names(v.answer)), *v[2:]) for v in votes]


def find_corrections(
    before: ProjectState, after: ProjectState, nodes: Iterable[NodeKey]
) -> list[Correction]:
    """List those of these nodes whose labels differ between two states."""
    version = before.version
    return [
        Correction(version.to_user_id(version.index.name(node)), old, new)
        for node in nodes
        if (old := before.label_of(node)) != (new := after.label_of(node))
    ]


def _summarise(
    before: ProjectState,
    number: int | None,
    content: dict[str, Any],
    selected: Selection,
    total: int,
) -> Added:
    """Describe the addition with this `content`, for which `total` votes were submitted."""
    history, version, votes = before.history, before.version, selected.new
    revoted = dict.fromkeys(v.node for v in votes if v.role != MODEL and v.node in history.votes)
    after = before.after("addition", content) if revoted else before
    outdated = [
        OutdatedRow(version.to_user_id(version.index.name(vote.node)), vote.answer, label)
        for vote in selected.repeated
        if (label := _standing_answer(after, vote)) != vote.answer
    ]
    skips = sum(vote.answer is None for vote in votes)
    corrections = find_corrections(before, after, revoted) + _find_overruled(before, votes)
    counts = len(votes) - skips, skips, total - len(votes)
    return Added(number, *counts, corrections, content["classes"], outdated)


def _find_overruled(before: ProjectState, votes: Sequence[Vote]) -> list[Correction]:
    """List the nodes whose first label differs from the latest answer of a program."""
    history, version = before.history, before.version
    answers = {v.node: v.answer for v in votes if v.role != MODEL and v.answer is not None}
    return [
        Correction(version.to_user_id(version.index.name(node)), old, new)
        for node, new in answers.items()
        if node not in history.votes
        if (old := latest_answer(history.program_votes.get(node, ()))) not in (None, new)
    ]


def _standing_answer(state: ProjectState, vote: Vote) -> Answer:
    """Return the label of a person's vote's node, or a program's present answer for its node."""
    if vote.role != MODEL:
        return state.label_of(vote.node)
    return latest_answer(
        [v for v in state.history.votes_beside(vote) if v.annotator == vote.annotator]
    )


def _parse_answer(classes: ProjectClasses, value: Any) -> Answer:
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
    parts = (classes.read(str(item)) for item in classes_in(value, known))
    return classes.from_names(name for part in parts for name in written_names(part))
