"""Finds the nodes that a reviewer should look at again."""

from typing import Literal, NamedTuple

import numpy as np

from graph_al.annotations.votes import Vote, has_ruling, is_disputed
from graph_al.ingest.classes import Answer
from graph_al.project.reports.diagnostics import ModelDiagnostics
from graph_al.project.state import ProjectState

Reason = Literal["disputed", "doubted", "model-labelled"]


class Recheck(NamedTuple):
    """Names a node to recheck, by its position, and says why."""

    node: int
    reason: Reason
    expected: Answer  # the leave-one-out prediction, if that contradicts the label
    label: Answer  # as `predict` delivers it
    support: float  # the probability of that label, without people's votes for the node


def find_rechecks(state: ProjectState, diagnostics: ModelDiagnostics) -> list[Recheck]:
    """List the disputed nodes, then those whose label the model doubts, then the model-labelled.

    Each node is listed once. None of them has a ruling, and no audit waits for any.
    """
    expected = {suspect.node: suspect.expected for suspect in diagnostics.find_suspect_labels()}
    votes = state.votes
    reasons: dict[int, Reason] = {node: "disputed" for node in votes if is_disputed(votes[node])}
    for node in expected:
        if not has_ruling(votes[node]):
            reasons.setdefault(node, "doubted")
    support = diagnostics.label_support() if reasons else {}
    return [
        Recheck(node, reason, expected.get(node), state.labels[node], support[node])
        for node, reason in reasons.items()
    ] + _list_program_nodes(state, diagnostics)


def _list_program_nodes(state: ProjectState, diagnostics: ModelDiagnostics) -> list[Recheck]:
    """List the nodes that only programs answered: the overruled first, then the least confident."""
    if not state.programs:
        return []
    nodes, predicted = diagnostics.predict_program_nodes()
    is_kept = state.model.is_programs_answer(nodes, predicted.decided)
    labels, confidences = predicted.answers(), predicted.confidence.tolist()
    if not state.labels and len(nodes):
        # Without people's labels, only the other nodes' answers can cast doubt on a program's.
        votes = {
            node: [Vote(node, label)] for node, label in zip(nodes.tolist(), labels, strict=True)
        }
        confidences = [*ModelDiagnostics(state.model, votes, votes).label_support().values()]
    ties = np.random.default_rng(0).random(len(nodes))  # the nodes are often sorted by class
    rows = np.lexsort((ties, confidences, is_kept))
    return [
        Recheck(
            int(nodes[row]),
            "model-labelled",
            None if is_kept[row] else labels[row],
            labels[row],
            confidences[row],
        )
        for row in rows[~np.isin(nodes[rows], [*state.blind_nodes.values()])]
    ]
