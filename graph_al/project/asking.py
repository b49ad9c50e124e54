"""Which nodes to ask for next."""

from contextlib import nullcontext
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock

from graph_al.ingest import limits
from graph_al.learner import ActiveLearner
from graph_al.project import history
from graph_al.project.history import Batch, batch_content
from graph_al.project.reports.audit import stratified_draw
from graph_al.project.reports.progress import Progress
from graph_al.project.state import State
from graph_al.project.store import Store
from graph_al.project.team.agreement import rechecks
from graph_al.project.team.assignments import held, holds, second_opinions, waiting_for
from graph_al.project.votes import MODEL, answered, is_model_labelled
from graph_al.utils.errors import UserError

Ranked = list[tuple[int, history.Question]]


@dataclass(frozen=True)
class Question:
    """A node to label.

    Attributes:
        node, rank: its id, and its place in the batch, from 1.
        suggested, confidence: the model's classes for it, and their chance of being right. They
            are None while nothing can be predicted, and in an audit, where they would sway the
            answer.
        details: the user's own columns.
    """

    node: Any
    rank: int
    suggested: list[str] | None
    confidence: float | None
    details: dict[str, str]


class Request(NamedTuple):
    """What is asked for. The fields are the arguments of `Project.questions`."""

    size: int
    annotator: str = ""
    audit: bool = False
    stratify: bool | None = None
    find: str | None = None
    recheck: bool = False


def ask(store: Store, request: Request) -> list[Question]:
    """Annotators take turns, so that no two are given the same node by chance."""
    with turn(store) if request.annotator else nullcontext():
        state = store.state()
        request = _checked(state, request)
        ranked, batch = _choose(state, request)
        if batch:
            store.record("batch", batch_content(batch))
    return _shown(state, ranked, request.audit)


def turn(store: Store) -> FileLock:
    return FileLock(store.folder / "asking.lock")


def empty_batch(state: State, request: Request) -> Batch:
    past, labels = state.history, sum(map(bool, map(answered, state.votes.values())))
    batch = Batch((), request.audit, past.standing[-1].number, labels, past.situation)
    return batch._replace(annotator=request.annotator, find=request.find, recheck=request.recheck)


def unfinished_audit(state: State, annotator: str) -> tuple[Batch | None, Ranked]:
    """Their last audit, and its rows that no person has answered."""
    theirs = [own for own in state.history.audits if own.annotator == annotator]
    if not theirs:
        return None, []
    votes, index = state.history.votes, state.version.index
    return theirs[-1], [
        (rank, own)
        for rank, own in enumerate(theirs[-1].questions, 1)
        if all(vote.role == MODEL for vote in votes.get(own.node, ()))
        and index.position(own.node) is not None
    ]


def _choose(state: State, request: Request) -> tuple[Ranked, Batch | None]:
    """The questions, and the batch to record if it is new. Asking again repeats them."""
    if request.audit and (rest := _audit_to_finish(state, request)):
        return rest[: request.size], None
    batch = empty_batch(state, request)
    earlier = [
        own.questions
        for own in state.history.batches
        if (own.situation, own.annotator, own.purpose, bool(own.sizes))
        == (batch.situation, batch.annotator, batch.purpose, request.stratify)
    ]
    if request.annotator and not request.audit:
        asked = tuple(waiting_for(state, request.annotator, batch))
    else:
        asked = max(earlier, key=len, default=())
    batch = batch._replace(questions=asked[: request.size])
    if request.size > len(asked):
        draw = _audited if request.audit else _rechecked if request.recheck else _picked
        batch = draw(state, batch, request)
    if not batch.questions:
        raise UserError(_why_none(state, request))
    is_known = batch.questions == asked[: request.size] and any(
        own[: len(batch.questions)] == batch.questions for own in earlier
    )
    return list(enumerate(batch.questions, 1)), None if is_known else batch


def _shown(state: State, ranked: Ranked, audit: bool) -> list[Question]:
    version = state.version
    details = version.details([version.index.position(own.node) or 0 for _, own in ranked])
    return [
        Question(
            version.typed(version.index.name(node)),
            rank,
            None if audit or suggested is None else list(suggested),
            None if audit else confidence,
            own,
        )
        for (rank, (node, suggested, confidence, _)), own in zip(ranked, details, strict=True)
    ]


def _checked(state: State, request: Request) -> Request:
    count, _, audit, stratify, find, recheck = request
    if not isinstance(count, int | np.integer) or count < 1:
        raise UserError(f"Ask for a whole number of nodes, at least one; got {count!r}.")
    limits.BATCH.check(count, f"A batch of {count}")
    if audit + (find is not None) + recheck > 1:
        raise UserError("Choose one of `audit`, `find` and `recheck`.")
    if stratify and not audit:
        raise UserError("`stratify` says how an `audit` draws. Ask for one.")
    if audit and state.open and not state.can_predict:
        raise UserError("An audit measures predictions, and there are none yet. Add labels first.")
    return request._replace(
        stratify=audit and (state.goal == "balanced" if stratify is None else bool(stratify)),
        find=None if find is None else state.history.classes.named(find),
    )


def _why_none(state: State, request: Request) -> str:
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


def _audit_to_finish(state: State, request: Request) -> Ranked:
    """The open rows of a begun audit, unless its annotator has answered other nodes since."""
    audit, rest = unfinished_audit(state, request.annotator)
    if audit is None or bool(audit.sizes) != request.stratify:
        return []
    since = {
        vote.node
        for change in state.history.standing
        for vote in (change.votes if change.number > audit.after else ())
        if request.annotator in ("", vote.annotator) and vote.role != MODEL
    }
    since -= state.history.votes_until(audit.after).keys()
    return rest if since and since <= {own.node for own in audit.questions} else []


def _audited(state: State, batch: Batch, request: Request) -> Batch:
    if not state.open:
        return batch
    stream = [
        state.history.settings["seed"],
        len(state.votes),
        True,
        *request.annotator.encode(errors="replace"),
    ]
    rng = np.random.default_rng(stream)
    nodes = np.flatnonzero(state.model.open_mask(state.votes))
    learner = state.model.learner(state.labels)
    if request.stratify:
        decided = state.model.predict(learner, nodes).decided
        rows, strata, sizes = stratified_draw(decided, request.size, rng)
        if request.size < len(sizes):
            raise UserError(
                f"An audit with `stratify` needs a node of each of the {len(sizes)} predicted "
                "classes. Ask for more, or turn that off."
            )
        picks, batch = nodes[rows], batch._replace(strata=strata.tolist(), sizes=sizes)
    else:
        picks = rng.permutation(nodes)[: request.size]
    return batch._replace(questions=with_suggestions(state, learner, picks.tolist()))


def _rechecked(state: State, batch: Batch, request: Request) -> Batch:
    if not state.labels:
        return batch
    progress, key = Progress(state.model, state.labels, state.votes), state.version.index.key
    past = state.history
    taken = {past.question(own).node for _, own in holds(state) if past.batches[own.batch].recheck}
    taken |= {question.node for question in batch.questions}
    wanted = (own.node for own in rechecks(state, progress.doubts()) if key(own.node) not in taken)
    nodes = list(islice(wanted, request.size - len(batch.questions)))
    # The suggestion is the label as it stands, and the confidence what other nodes say of it.
    support = progress.supports()
    questions = (history.Question(key(node), state.labels[node], support[node]) for node in nodes)
    return batch._replace(questions=(*batch.questions, *questions))


def _picked(state: State, batch: Batch, request: Request) -> Batch:
    index, asked = state.version.index, [*batch.questions]
    rng = np.random.default_rng([state.history.settings["seed"], len(state.votes), False])
    seed, wanted = int(rng.integers(2**32)), request.size - len(asked)
    shared = second_opinions(state, request.annotator, wanted, rng) if request.annotator else []
    taken = held(state) | {question.node for question in asked}
    pending = [node for node in index.positions(taken) if node not in state.votes]
    fresh: list[history.Question] = []
    if count := min(wanted - len(shared), state.open - len(pending)):
        learner = picking_learner(state, request.size, seed)
        picks = learner.ask(count, find=request.find, pending=pending)
        fresh += with_suggestions(state, learner, picks)
    for question in shared:  # not last, as sheets are often left unfinished
        fresh.insert(int(rng.integers(len(fresh) + 1)), question)
    return batch._replace(questions=(*asked, *fresh))


def picking_learner(state: State, count: int, seed: int) -> ActiveLearner:
    pace = {"budget": len(state.labels) + count, "step": len(state.labels)}
    model = state.model
    return model.learner(state.labels, seed=seed, pool=model.open_mask(state.votes), **pace)


def with_suggestions(
    state: State, learner: ActiveLearner, nodes: list[int]
) -> tuple[history.Question, ...]:
    keys = map(state.version.index.key, nodes)
    if not state.can_predict:
        return tuple(history.Question(key, None, None) for key in keys)
    predicted = state.model.predict(learner, np.array(nodes))
    return tuple(map(history.Question, keys, predicted.answers(), predicted.confidence.tolist()))
