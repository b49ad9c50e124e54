"""From probabilities to classes, so as to maximise the expected macro-F1."""

from typing import NamedTuple

import numpy as np

from graph_al.data.task import Floats, Indicators, Task, best_f1_cutoff

_ROUNDS = 20


class Rule(NamedTuple):
    """Saying class c of a node is worth (its probability − `cutoffs[c]`) × `worths[c]`."""

    cutoffs: Floats
    worths: Floats

    @classmethod
    def plain(cls, task: Task, cutoff: float) -> "Rule":
        """All classes count alike."""
        ones = np.ones(task.num_classes, np.float32)
        return cls(np.float32(cutoff * task.multilabel) * ones, ones)

    def decide(self, task: Task, probabilities: Floats) -> Indicators:
        return task.decide((probabilities - self.cutoffs) * self.worths, cutoff=0)


def balanced_rule(task: Task, probabilities: Floats) -> Rule:
    """For these nodes, if their probabilities are true.

    One more node of probability p adds about (2p − F1) / (predicted + true size) to a class's F1.
    """
    cutoffs = np.array([best_f1_cutoff(column) for column in probabilities.T], np.float32)
    sizes = probabilities.sum(axis=0) + 1
    rule = Rule(cutoffs, 1 / (2 * sizes))
    for _ in range(0 if task.multilabel else _ROUNDS):
        decided = rule.decide(task, probabilities)
        totals = sizes + decided.sum(axis=0, dtype=np.float32)
        halves = np.einsum("ij,ij->j", probabilities, decided) / totals
        rule = Rule((rule.cutoffs + halves) / 2, (rule.worths + 1 / totals) / 2)
    return rule
