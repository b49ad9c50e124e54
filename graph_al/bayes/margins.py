"""The decisions that the whole model is least sure of, among many nodes."""

import numpy as np

from graph_al.bayes.acquisition import Margins, decision_margins
from graph_al.bayes.calibration import Calibrated
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats, Goal, best_f1_cutoff

_TILT = 0.5  # the power of its rarity by which a class is favoured, in placing its boundary


def close_calls(model: Calibrated, nodes: Nodes, goal: Goal) -> Margins:
    """All of `nodes`, the closest call first."""
    scores = model.scores(nodes)
    if goal == "balanced":
        gaps, worths = _balanced(model, scores)
    else:
        gaps = decision_margins(model.belief, scores)
        worths = np.ones_like(gaps)
    return Margins(nodes, gaps, worths).subset(np.argsort(np.abs(gaps).min(axis=1), kind="stable"))


def _balanced(model: Calibrated, scores: Floats) -> tuple[Floats, Floats]:
    """For macro-F1, a decision counts by the inverse size of its classes."""
    belief, logits = model.belief, model.typical_logits(scores)
    chances = belief.task.probabilities(logits)
    sizes = chances.sum(axis=0) + 1
    if belief.task.multilabel:
        cutoffs = np.array([best_f1_cutoff(column) for column in chances.T], np.float32)
        gaps = np.sqrt(np.float32(2)) * (scores - belief.scores_for(cutoffs))
        return gaps, np.broadcast_to(sizes.min() / sizes, gaps.shape)
    tilted = logits - np.float32(_TILT) * np.log(sizes)
    rivals = np.argsort(tilted, axis=1)[:, -2:]
    gaps = np.diff(np.take_along_axis(tilted, rivals, axis=1), axis=1) / np.float32(model.slope)
    return gaps.astype(np.float32), (sizes.min() / sizes)[rivals].sum(axis=1, keepdims=True)
