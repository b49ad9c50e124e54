"""Turns probabilities into predicted classes, optionally maximising the expected macro-F1."""

from typing import NamedTuple

import numpy as np

from graph_al.data.task import Floats, Indicators, Task, best_f1_cutoff

_ITERATIONS = 20


class DecisionRule(NamedTuple):
    """Predicts classes from the gain (probability − `cutoffs[c]`) × `class_weights[c]`.

    A node gets the class with the largest gain or, in a multi-label task, all with a positive one.
    """

    cutoffs: Floats
    class_weights: Floats

    @classmethod
    def unweighted(cls, task: Task, cutoff: float) -> "DecisionRule":
        """Return the rule with equal class weights. `cutoff` applies only if multi-label."""
        ones = np.ones(task.num_classes, np.float32)
        return cls(np.float32(cutoff * task.multilabel) * ones, ones)

    def decide(self, task: Task, probabilities: Floats) -> Indicators:
        """Return the predicted classes for (n, C) probabilities."""
        return task.decide((probabilities - self.cutoffs) * self.class_weights, cutoff=0)


def fit_balanced_rule(task: Task, probabilities: Floats) -> DecisionRule:
    """Fit the rule that maximises the expected macro-F1 of nodes with these (n, C) probabilities.

    The probabilities are taken to be calibrated. Predicting a class for one more node of
    probability p adds about (2p − F1) / (predicted size + true size) to the class's F1. In a
    single-label task the classes compete, so the rule comes from a damped fixed-point iteration.
    """
    cutoffs = np.array([best_f1_cutoff(column) for column in probabilities.T], np.float32)
    sizes = probabilities.sum(axis=0) + 1
    rule = DecisionRule(cutoffs, 1 / (2 * sizes))
    for _ in range(0 if task.multilabel else _ITERATIONS):
        predicted = rule.decide(task, probabilities)
        totals = sizes + predicted.sum(axis=0, dtype=np.float32)
        half_f1 = np.einsum("ij,ij->j", probabilities, predicted) / totals
        rule = DecisionRule((rule.cutoffs + half_f1) / 2, (rule.class_weights + 1 / totals) / 2)
    return rule
