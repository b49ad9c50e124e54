"""Which nodes to ask for next."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graph_al.errors import UserError
from graph_al.ingest import limits
from graph_al.project import history
from graph_al.project.history import Batch
from graph_al.project.state import State

Ranked = list[tuple[int, history.Question]]


@dataclass(frozen=True)
class Question:
    """A node to label.

    Attributes:
        node, rank: its id, and its place in the batch, from 1.
        suggested, confidence: the model's classes for it, and their chance of being right. They
            are None before the first label, and in an audit, where they would sway the answer.
        details: the user's own columns.
    """

    node: Any
    rank: int
    suggested: list[str] | None
    confidence: float | None
    details: dict[str, str]


def choose(state: State, count: int, audit: bool, annotator: str) -> tuple[Ranked, Batch | None]:
    """The questions, and the batch to record if it is new.

    Those asked in the same situation come first, so asking again repeats them.
    """
    if not isinstance(count, int | np.integer) or count < 1:
        raise UserError(f"Ask for a whole number of nodes, at least one; got {count!r}.")
    limits.BATCH.check(count, f"A batch of {count}")
    if not state.open:
        raise UserError("Every node has an answer or was skipped, so only predicting is left.")
    if audit and not state.can_predict:
        raise UserError("An audit measures predictions, and there are none yet. Add labels first.")
    if audit and (rest := _unfinished_audit(state)):
        return rest[:count], None

    past, count = state.history, min(count, state.open)
    same = (past.situation, audit, annotator)
    earlier = (
        own.questions for own in past.batches if (own.situation, own.audit, own.annotator) == same
    )
    asked, batch = max(earlier, key=len, default=()), None
    if count > len(asked):
        asked += _draw(state, count, asked, audit)
        batch = Batch(
            asked, audit, past.standing[-1].number, len(state.labels), past.situation, annotator
        )
    return list(enumerate(asked[:count], 1)), batch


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


def _unfinished_audit(state: State) -> Ranked:
    """The open rows of the last audit, unless other nodes have been answered since."""
    past = state.history
    if not past.audits:
        return []
    audit = past.audits[-1]
    since = past.votes.keys() - past.votes_until(audit.after).keys()
    if not since or not since <= {question.node for question in audit.questions}:
        return []
    rows = (row for row in enumerate(audit.questions, 1) if row[1].node not in since)
    return [row for row in rows if state.version.index.position(row[1].node) is not None]


def _draw(
    state: State, count: int, asked: Sequence[history.Question], audit: bool
) -> tuple[history.Question, ...]:
    model, index = state.model, state.version.index
    is_open = model.open_mask(state.answers)
    rng = np.random.default_rng([state.history.settings["seed"], len(state.answers), audit])
    if audit:
        picks = rng.permutation(np.flatnonzero(is_open))[:count].tolist()
    else:
        pace = {"budget": len(state.labels) + count, "step": len(state.labels)}
        learner = model.learner(state.labels, seed=int(rng.integers(2**32)), pool=is_open, **pace)
        picks = learner.ask(count)
    taken = {index.position(question.node) for question in asked}
    nodes = [node for node in picks if node not in taken][: count - len(asked)]
    if not state.can_predict:
        return tuple(history.Question(index.key(node), None, None) for node in nodes)
    predicted = model.predict(state.labels, np.array(nodes))
    return tuple(
        map(
            history.Question,
            map(index.key, nodes),
            predicted.answers(),
            predicted.confidence.tolist(),
        )
    )
