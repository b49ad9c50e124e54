"""Stores a `Resumable` strategy's memory with its picks, and gives it back for the next batch.

Each question carries its own copy, as the server records only those picks that it gets to serve.
"""

import json
import logging
from typing import Any

from graph_al.data.task import Floats
from graph_al.learner import ActiveLearner
from graph_al.project.state import ProjectState, select_label_votes
from graph_al.strategies.resumable import Resumable, SavedMemory
from graph_al.utils.array_cache import digest

log = logging.getLogger(__name__)


def serialise_memory(state: ProjectState, learner: ActiveLearner, nodes: list[int]) -> list[str]:
    """Return the strategy's memory as JSON for each node, to be stored with its question.

    A node gets "" if the strategy keeps no memory, or did not pick that node.
    """
    strategy = state.model.strategy
    saved = strategy.save_memory(learner.memory) if isinstance(strategy, Resumable) else None
    if saved is None:
        return [""] * len(nodes)
    changes = state.history.active_changes
    origin = {"strategy": _identify_strategy(state), "after": changes[-1].number}
    common = origin | {"changes": len(changes), "run": saved.run}
    return [
        json.dumps(common | {"pick": saved.picks[node]}, separators=(",", ":"))
        if node in saved.picks
        else ""
        for node in nodes
    ]


def restore_memory(state: ProjectState) -> dict[str, Any]:
    """Return the strategy's memory after its last query, or an empty one if it keeps none."""
    if not isinstance(strategy := state.model.strategy, Resumable):
        return {}
    try:
        last, picks = _read_memories(state)
        if last is None:
            return {}
        then = select_label_votes(state.by_position(state.history.votes_until(last["after"])))
        labelled = list(state.label_votes)
        count = max((row for row, node in enumerate(labelled, 1) if node in then), default=0)

        def compute_probabilities() -> Floats:
            return state.model.build_learner(then).predict_proba(final=False)

        saved = SavedMemory(last["run"], picks)
        return strategy.restore_memory(saved, labelled[:count], compute_probabilities)
    except (ValueError, TypeError, KeyError) as error:
        log.warning("The strategy starts afresh, as its stored state is not valid: %s", error)
        return {}


def _read_memories(state: ProjectState) -> tuple[dict[str, Any] | None, dict[int, Any]]:
    """Read what the project's current strategy stored with the questions of all batches.

    Returns:
        The latest memory that depends on no undone change, or None if there is none; and, by
        position, what the strategy last recorded about each node that it picked.
    """
    history, strategy = state.history, _identify_strategy(state)
    counts = {change.number: count for count, change in enumerate(history.active_changes, 1)}
    last, picks = None, {}
    for question in (q for batch in history.batches for q in batch.questions if q.memory):
        memory = json.loads(question.memory)
        if memory["strategy"] != strategy:
            continue
        if (position := state.version.index.position(question.node)) is not None:
            picks[position] = memory["pick"]
        is_valid = counts.get(memory["after"]) == memory["changes"]
        if is_valid and (last is None or memory["after"] >= last["after"]):
            last = memory
    return last, picks


def _identify_strategy(state: ProjectState) -> str:
    """Return a short digest of the strategy's stored settings."""
    return digest(state.history.settings["strategy"])[:8]
