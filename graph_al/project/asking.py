"""Which nodes to ask for next."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from graph_al.errors import UserError
from graph_al.ingest import limits
from graph_al.learner import ActiveLearner
from graph_al.project import history
from graph_al.project.audit import stratified_draw
from graph_al.project.history import Batch
from graph_al.project.state import State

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

    def matches(self, batch: Batch) -> bool:
        own = batch.annotator, batch.audit, bool(batch.sizes), batch.find
        return own == (self.annotator, self.audit, self.stratify, self.find)


def choose(state: State, request: Request) -> tuple[Ranked, Batch | None]:
    """The questions, and the batch to record if it is new.

    Those asked in the same situation come first, so asking again repeats them.
    """
    request = _checked(state, request)
    if request.audit and (rest := _unfinished_audit(state, request)):
        return rest[: request.size], None

    past, count = state.history, min(request.size, state.open)
    earlier = (own for own in past.batches if own.situation == past.situation)
    asked = max((own.questions for own in earlier if request.matches(own)), key=len, default=())
    if count <= len(asked):
        return list(enumerate(asked[:count], 1)), None
    batch = Batch(
        asked,
        request.audit,
        past.standing[-1].number,
        len(state.labels),
        past.situation,
        request.annotator,
        find=request.find,
    )
    batch = _extended(state, batch, count, bool(request.stratify))
    return list(enumerate(batch.questions, 1)), batch


def shown(state: State, ranked: Ranked, audit: bool) -> list[Question]:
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
        for (rank, (node, suggested, confidence)), own in zip(ranked, details, strict=True)
    ]


def _unfinished_audit(state: State, request: Request) -> Ranked:
    """The open rows of the last audit, unless other nodes have been answered since."""
    past = state.history
    if not past.audits or bool(past.audits[-1].sizes) != request.stratify:
        return []
    audit = past.audits[-1]
    since = past.votes.keys() - past.votes_until(audit.after).keys()
    if not since or not since <= {question.node for question in audit.questions}:
        return []
    rows = (row for row in enumerate(audit.questions, 1) if row[1].node not in since)
    return [row for row in rows if state.version.index.position(row[1].node) is not None]


def _checked(state: State, request: Request) -> Request:
    count, _, audit, stratify, find = request
    if not isinstance(count, int | np.integer) or count < 1:
        raise UserError(f"Ask for a whole number of nodes, at least one; got {count!r}.")
    limits.BATCH.check(count, f"A batch of {count}")
    if audit and find is not None:
        raise UserError("An audit draws at random, so it cannot `find` a class. Choose one.")
    if stratify and not audit:
        raise UserError("`stratify` says how an `audit` draws. Ask for one.")
    if not state.open:
        raise UserError("Every node has an answer or was skipped, so only predicting is left.")
    if audit and not state.can_predict:
        raise UserError("An audit measures predictions, and there are none yet. Add labels first.")
    return request._replace(
        stratify=audit and (state.goal == "balanced" if stratify is None else bool(stratify)),
        find=None if find is None else state.history.classes.named(find),
    )


def _extended(state: State, batch: Batch, count: int, stratify: bool) -> Batch:
    model, index = state.model, state.version.index
    is_open = model.open_mask(state.answers)
    rng = np.random.default_rng([state.history.settings["seed"], len(state.answers), batch.audit])
    pace = {"budget": len(state.labels) + count, "step": len(state.labels)}
    seed = 0 if batch.audit else int(rng.integers(2**32))
    learner = model.learner(state.labels, seed=seed, pool=is_open, **pace)
    if stratify:
        nodes = np.flatnonzero(is_open)
        rows, strata, sizes = stratified_draw(model.predict(learner, nodes).decided, count, rng)
        if count < len(sizes):
            raise UserError(
                f"An audit with `stratify` needs a node of each of the {len(sizes)} predicted "
                "classes. Ask for more, or turn that off."
            )
        picks, batch = nodes[rows].tolist(), batch._replace(strata=strata.tolist(), sizes=sizes)
    elif batch.audit:
        picks = rng.permutation(np.flatnonzero(is_open))[:count].tolist()
    else:
        picks = learner.ask(count, find=batch.find)
    taken = {index.position(question.node) for question in batch.questions}
    fresh = [node for node in picks if node not in taken][: count - len(taken)]
    return batch._replace(questions=(*batch.questions, *_with_suggestions(state, learner, fresh)))


def _with_suggestions(
    state: State, learner: ActiveLearner, nodes: list[int]
) -> Iterable[history.Question]:
    keys = map(state.version.index.key, nodes)
    if not state.can_predict:
        return (history.Question(key, None, None) for key in keys)
    predicted = state.model.predict(learner, np.array(nodes))
    return map(history.Question, keys, predicted.answers(), predicted.confidence.tolist())
