"""Draws the next batch of nodes to label: active picks, a random audit, or rechecks."""

from contextlib import nullcontext
from dataclasses import dataclass
from itertools import islice, repeat
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock

from graph_al.annotations.votes import MODEL, is_model_labelled, label_votes
from graph_al.ingest import limits
from graph_al.learner import ActiveLearner
from graph_al.presets import preset
from graph_al.project.history import Batch, StoredQuestion, encode_batch
from graph_al.project.operations.strategy_memory import restore_memory, save_memory
from graph_al.project.reports.audit import draw_stratified
from graph_al.project.reports.diagnostics import ModelDiagnostics
from graph_al.project.reports.rechecks import find_rechecks
from graph_al.project.state import ProjectState
from graph_al.project.store import Store
from graph_al.project.team.assignments import (
    assigned_nodes,
    draw_second_opinions,
    live_assignments,
    pending_questions,
)
from graph_al.strategies.resumable import Resumable
from graph_al.utils.errors import UserError

RankedQuestions = list[tuple[int, StoredQuestion]]  # each with its place in its batch, from 1


@dataclass(frozen=True)
class Question:
    """Presents a node to label.

    Attributes:
        node, rank: the node's id, and its place in the batch, from 1.
        suggested, confidence: the predicted classes, and the probability that they are right. Both
            are None while nothing can be predicted, and in an audit, where they would bias the
            answer.
        details: the node's values in the user's columns.
    """

    node: Any
    rank: int
    suggested: list[str] | None
    confidence: float | None
    details: dict[str, str]


class BatchRequest(NamedTuple):
    """Holds the arguments of `Project.questions`, with `size` for its `count`."""

    size: int
    annotator: str = ""
    audit: bool = False
    stratify: bool | None = None
    find: str | None = None
    recheck: bool = False


def ask(store: Store, request: BatchRequest) -> list[Question]:
    """Choose a batch, record it if it is new, and return its questions. See `Project.questions`."""
    with assignment_lock(store) if request.annotator else nullcontext():
        state = store.state()
        request = _validate(state, request)
        ranked, batch = _choose_questions(state, request)
        if batch:
            store.record("batch", encode_batch(batch))
    return _present(state, ranked, request.audit)


def assignment_lock(store: Store) -> FileLock:
    """Return the lock that keeps two annotators who ask at once from getting the same node."""
    return FileLock(store.folder / "asking.lock")


def start_batch(state: ProjectState, request: BatchRequest) -> Batch:
    """Return a batch that records the request and the present state, but has no questions yet."""
    past, labels = state.history, sum(map(bool, map(label_votes, state.votes.values())))
    batch = Batch((), request.audit, past.active_changes[-1].number, labels, past.fingerprint)
    annotator = past.spelling(request.annotator)
    return batch._replace(annotator=annotator, find=request.find, recheck=request.recheck)


def find_unfinished_audit(
    state: ProjectState, annotator: str
) -> tuple[Batch | None, RankedQuestions]:
    """Return an annotator's last audit, if any, and its questions that no person has answered."""
    annotator = state.history.spelling(annotator)
    audits = [batch for batch in state.history.audits if batch.annotator == annotator]
    if not audits:
        return None, []
    return audits[-1], [
        (rank, question)
        for rank, question in enumerate(audits[-1].questions, 1)
        if all(vote.role == MODEL for vote in state.history.votes.get(question.node, ()))
        and question.node in state.version.index
    ]


def _choose_questions(
    state: ProjectState, request: BatchRequest
) -> tuple[RankedQuestions, Batch | None]:
    """Return the questions, and the batch to record, or None if it is recorded already.

    Questions that an equal request was given come first, and only the remainder is drawn anew.
    """
    if request.audit and (remaining := _resume_audit(state, request)):
        return remaining[: request.size], None
    batch = start_batch(state, request)
    earlier = [
        other.questions
        for other in state.history.batches
        if (other.situation, other.annotator, other.purpose, bool(other.sizes))
        == (batch.situation, batch.annotator, batch.purpose, request.stratify)
    ]
    if request.annotator and not request.audit:
        asked = tuple(pending_questions(state, batch))
    else:
        asked = max(earlier, key=len, default=())
    batch = batch._replace(questions=asked[: request.size])
    if request.size > len(asked):
        draw = _draw_audit if request.audit else _add_rechecks if request.recheck else _add_picks
        batch = draw(state, batch, request)
    if not batch.questions:
        raise UserError(_explain_empty_batch(state, request))
    is_recorded = batch.questions == asked[: request.size] and any(
        questions[: len(batch.questions)] == batch.questions for questions in earlier
    )
    return list(enumerate(batch.questions, 1)), None if is_recorded else batch


def _present(state: ProjectState, ranked: RankedQuestions, audit: bool) -> list[Question]:
    """Add the user's ids and columns to recorded questions, and hide an audit's predictions."""
    version = state.version
    rows = version.details([version.index.position(question.node) or 0 for _, question in ranked])
    known = set(state.history.classes.names)  # a class may have gone since it was suggested
    ranked = [
        (
            rank,
            asked
            if known.issuperset(asked.suggested or ())
            else StoredQuestion(asked.node, None, None),
        )
        for rank, asked in ranked
    ]
    return [
        Question(
            version.to_user_id(version.index.name(node)),
            rank,
            None if audit or suggested is None else list(suggested),
            None if audit else confidence,
            details,
        )
        for (rank, (node, suggested, confidence, *_)), details in zip(ranked, rows, strict=True)
    ]


def _validate(state: ProjectState, request: BatchRequest) -> BatchRequest:
    """Check a request, and return it with `stratify` decided and `find` spelled as its class."""
    count, _, audit, stratify, find, recheck = request
    if not isinstance(count, int | np.integer) or count < 1:
        raise UserError(f"Ask for a whole number of nodes, at least one; got {count!r}.")
    limits.BATCH.check(count, f"A batch of {count}")
    if audit + (find is not None) + recheck > 1:
        raise UserError("Choose one of `audit`, `find` and `recheck`.")
    if stratify and not audit:
        raise UserError("`stratify` applies only to an `audit`. Ask for one.")
    if audit and state.open and not state.can_predict:
        raise UserError("An audit measures predictions, and there are none yet. Add labels first.")
    if stratify is None:
        stratify = state.setting("goal") == "balanced"
    find = None if find is None else state.history.classes.resolve(find)
    annotator = state.history.spelling(request.annotator)
    return request._replace(annotator=annotator, stratify=audit and bool(stratify), find=find)


def _explain_empty_batch(state: ProjectState, request: BatchRequest) -> str:
    if request.recheck:
        return "No answer is disputed, doubted or model-labelled, or others are rechecking them."
    if state.open:
        return (
            "All open nodes wait for other annotators. They return after "
            f"{state.setting('hold_hours'):g} hours, which `hold_hours` can change."
        )
    if any(map(is_model_labelled, state.votes.values())):
        return "Every node has an answer, but some only from a model. Ask for a `recheck`."
    return "Every node has an answer or was skipped, so only predicting is left."


def _resume_audit(state: ProjectState, request: BatchRequest) -> RankedQuestions:
    """Return the rest of a partly answered audit, unless its annotator moved on to other nodes."""
    audit, remaining = find_unfinished_audit(state, request.annotator)
    if audit is None or bool(audit.sizes) != request.stratify:
        return []
    answered = {
        vote.node
        for change in state.history.active_changes
        for vote in (change.votes if change.number > audit.after else ())
        if request.annotator in ("", vote.annotator) and vote.role != MODEL
    }
    answered -= state.history.votes_until(audit.after).keys()
    return remaining if answered and answered <= {q.node for q in audit.questions} else []


def _draw_audit(state: ProjectState, batch: Batch, request: BatchRequest) -> Batch:
    """Fill a batch with random open nodes. From one state, a larger draw extends a smaller one."""
    if not state.open:
        return batch
    name = request.annotator.encode(errors="replace")
    rng = np.random.default_rng([state.history.settings["seed"], len(state.votes), True, *name])
    nodes = np.flatnonzero(state.model.open_mask(state.votes))
    learner = state.build_learner()
    if request.stratify:
        decided = state.model.predict(learner, nodes).decided
        rows, strata, sizes = draw_stratified(decided, request.size, rng)
        if request.size < len(sizes):
            raise UserError(
                f"An audit with `stratify` needs a node of each of the {len(sizes)} predicted "
                "classes. Ask for more, or turn that off."
            )
        picks, batch = nodes[rows], batch._replace(strata=strata.tolist(), sizes=sizes)
    else:
        picks = rng.permutation(nodes)[: request.size]
    return batch._replace(questions=make_questions(state, learner, picks.tolist()))


def _add_rechecks(state: ProjectState, batch: Batch, request: BatchRequest) -> Batch:
    """Fill up a batch with labelled nodes that need a recheck, and that nobody is rechecking."""
    if not state.label_votes:
        return batch
    diagnostics = ModelDiagnostics(state.model, state.label_votes, state.votes)
    past, key = state.history, state.version.index.key
    taken = {node for name, node in live_assignments(state) if past.is_rechecking(name, node)}
    taken |= {question.node for question in batch.questions}
    free = (node for node, _, _ in find_rechecks(state, diagnostics) if key(node) not in taken)
    nodes = list(islice(free, request.size - len(batch.questions)))
    # A recheck suggests the current label, with its leave-one-out probability as the confidence.
    support = diagnostics.label_support()
    questions = (StoredQuestion(key(node), state.labels[node], support[node]) for node in nodes)
    return batch._replace(questions=(*batch.questions, *questions))


def _add_picks(state: ProjectState, batch: Batch, request: BatchRequest) -> Batch:
    """Fill up a batch with the strategy's picks, and the annotator's share of second opinions."""
    rng = np.random.default_rng([state.history.settings["seed"], len(state.votes), False])
    seed, wanted = int(rng.integers(2**32)), request.size - len(batch.questions)
    shared = (
        draw_second_opinions(state, request.annotator, wanted, rng) if request.annotator else []
    )
    taken = assigned_nodes(state) | {question.node for question in batch.questions}
    pending = [node for node in state.version.index.positions(taken) if node not in state.votes]
    added: list[StoredQuestion] = []
    if count := min(wanted - len(shared), state.open - len(pending)):
        learner = build_query_learner(state, request.size, seed)
        picks = learner.ask(count, find=request.find, pending=pending)
        added += make_questions(state, learner, picks)
    for question in shared:  # at random places and not last, as sheets are often left unfinished
        added.insert(int(rng.integers(len(added) + 1)), question)
    return batch._replace(questions=(*batch.questions, *added))


def build_query_learner(state: ProjectState, count: int, seed: int) -> ActiveLearner:
    """Build a learner whose pool is the open nodes, with a budget of `count` more labels.

    A `Resumable` strategy gets its memory back. It learns over many batches, so it plans for at
    least the default budget.
    """
    step, pool = len(state.label_votes), state.model.open_mask(state.votes)
    if isinstance(state.model.strategy, Resumable):
        count = max(count, preset("budget", "default").labels(len(state.history.classes.names)))
    learner = state.build_learner(seed=seed, pool=pool, budget=step + count, step=step)
    learner.memory.update(restore_memory(state))
    return learner


def make_questions(
    state: ProjectState, learner: ActiveLearner, nodes: list[int]
) -> tuple[StoredQuestion, ...]:
    """Return a question for each position, with the learner's prediction if there can be one."""
    keys, memories = map(state.version.index.key, nodes), save_memory(state, learner, nodes)
    answers: list[Any] = [None] * len(nodes)
    confidences = answers
    if state.can_predict:
        predicted = state.model.predict(learner, np.array(nodes))
        answers, confidences = predicted.answers(), predicted.confidence.tolist()
    return tuple(map(StoredQuestion, keys, answers, confidences, repeat(False), memories))
