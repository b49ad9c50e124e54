"""Who has which nodes to answer, so that a team does each once, but for the share that overlaps."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import numpy as np

from graph_al.project.history import Batch, Hold, Question
from graph_al.project.state import State
from graph_al.project.votes import MODEL, Key, is_ruled


def holds(state: State) -> Iterator[tuple[str, Hold]]:
    """The questions that still wait for a named annotator, oldest first."""
    history = state.history
    hours = state.setting("hold_hours")
    oldest = (datetime.now(UTC) - timedelta(hours=hours)).isoformat(timespec="seconds")
    for (annotator, node), hold in history.holds.items():
        is_current = annotator and history.batches[hold.batch].time > oldest
        if is_current and state.version.index.position(node) is not None:
            yield annotator, hold


def held(state: State) -> set[Key]:
    return {state.history.question(hold).node for _, hold in holds(state)}


def waiting_for(state: State, annotator: str, purpose: Batch) -> list[Question]:
    """Their own questions that were asked for the same purpose, and still need their answer."""
    history, found = state.history, []
    for name, hold in holds(state):
        if name != annotator or history.batches[hold.batch].purpose != purpose.purpose:
            continue
        question = history.question(hold)
        votes = history.votes.get(question.node, ())
        is_settled = is_ruled(votes) if purpose.recheck else votes and not question.shared
        if not is_settled:
            found.append(question)
    return found


def second_opinions(
    state: State, annotator: str, count: int, rng: np.random.Generator
) -> list[Question]:
    """The nodes of other people among their next `count`, to keep their share of those."""
    history = state.history
    mine = {
        question.node: question.shared
        for batch in history.batches
        if batch.annotator == annotator and not batch.audit and not batch.recheck
        for question in batch.questions
    }
    share = state.setting("overlap")
    due = min(
        int(share * (len(mine) + count) + 0.5) - sum(mine.values()), int(np.ceil(share * count))
    )
    if due <= 0:
        return []
    people: dict[Key, set[str]] = defaultdict(set)
    for name, hold in holds(state):
        if not history.batches[hold.batch].audit:  # its answer must stay the only one
            people[history.question(hold).node].add(name)
    for node, votes in history.votes.items():
        if any(vote.answer is not None and vote.role != MODEL for vote in votes):
            people[node] |= {vote.annotator for vote in votes if vote.role != MODEL}
    nodes = [
        node
        for node, names in people.items()
        if len(names) == 1
        and not names & {"", annotator}
        and not is_ruled(history.votes.get(node, ()))
    ]
    nodes = [node for node in nodes if state.version.index.position(node) is not None]
    # The model has been told the first answer since, so its suggestion would now give that away.
    first = {own.node: own for batch in reversed(history.batches) for own in batch.questions}
    return [
        first.get(nodes[at], Question(nodes[at], None, None))._replace(shared=True)
        for at in rng.permutation(len(nodes))[:due]
    ]
