"""Finds the labelled nodes that a reviewer should look at again."""

from typing import Literal, NamedTuple

from graph_al.annotations.votes import has_ruling, is_disputed, is_model_labelled
from graph_al.ingest.classes import Answer
from graph_al.project.reports.diagnostics import ModelDiagnostics
from graph_al.project.state import ProjectState

Reason = Literal["disputed", "doubted", "model-labelled"]


class Recheck(NamedTuple):
    """Names a node to recheck, by its position, and says why."""

    node: int
    reason: Reason
    expected: Answer  # the leave-one-out prediction, if that contradicts the label


def find_rechecks(state: ProjectState, diagnostics: ModelDiagnostics) -> list[Recheck]:
    """List the disputed nodes, then those whose label the model doubts, then the model-labelled.

    Each node is listed once, and none of them has a ruling.
    """
    expected = {suspect.node: suspect.expected for suspect in diagnostics.find_suspect_labels()}
    votes = state.votes
    reasons: dict[int, Reason] = {node: "disputed" for node in votes if is_disputed(votes[node])}
    for node in expected:
        if not has_ruling(votes[node]):
            reasons.setdefault(node, "doubted")
    for node in votes:
        if is_model_labelled(votes[node]):
            reasons.setdefault(node, "model-labelled")
    return [Recheck(node, reason, expected.get(node)) for node, reason in reasons.items()]
