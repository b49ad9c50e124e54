"""Decides which predictions an audit describes, and whether those are still today's."""

from collections.abc import Hashable
from typing import Literal, get_args

from graph_al.project.history import Batch, Change, StoredAudit
from graph_al.project.replay import History

# "labels" stands for people's answers that the predictions rested on, and that were undone.
Cause = Literal["graph", "classes", "classifier", "goal", "programs", "labels"]


def find_changes_since(history: History, audit: StoredAudit) -> list[Cause]:
    """List what has changed since an audit was drawn. If nothing has, the audit is current.

    People's later answers are no such change, and neither is one that was reverted since.
    """
    batch, then, now = history.batches[audit.batch], audit.setup, history.setup
    changes = history.changes.values()
    undone = [change for change in changes if change.undone and batch.rests_on(change)]
    later = [change for change in history.active_changes if change.number > batch.after]
    of_programs = [history.changes[number] for number in history.program_changes]
    met = {name for change in later for name in _find_met_classes(change, batch)} - then.classes
    differs = {
        "graph": then.graph != now.graph,
        "classes": then.classes != now.classes - met
        or (then.graph == now.graph and then.hint_names != now.hint_names - met)
        or any(change.is_merge for change in later)
        or any(change.classes or change.kind in ("merge", "removal") for change in undone),
        "classifier": then.classifier != now.classifier,
        "goal": then.goal != now.goal,
        "programs": any(
            # Without a `population`, the audit could not draw the nodes that programs had answered.
            change.undone or not batch.population if batch.rests_on(change) else not change.undone
            for change in of_programs
        ),
        "labels": any(
            change.votes and change.number not in history.program_changes for change in undone
        ),
    }
    return [cause for cause in get_args(Cause) if differs[cause]]


def identify_predictions(history: History, audit: StoredAudit) -> Hashable:
    """Return a value that audits share if they were drawn from the same predictions."""
    batch = history.batches[audit.batch]
    is_partial = not batch.population and any(n <= batch.after for n in history.program_changes)
    return audit.setup, batch.situation.partition(" ")[2], is_partial


def _find_met_classes(change: Change, audit: Batch) -> set[str]:
    """Return the classes that a change added for its answers to an audit.

    The audit scores those nodes as wrong, so such a class does not outdate it.
    """
    if not change.classes:
        return set()
    nodes = {question.node for question in audit.questions}
    return {name for vote in change.votes if vote.node in nodes for name in vote.answer or ()}
