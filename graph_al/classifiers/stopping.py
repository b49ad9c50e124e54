"""Choose the number of a network's final epochs by its score on validation labels."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from graph_al.classifiers.base import Estimator
from graph_al.data.decisions import DecisionRule, fit_balanced_rule
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats, Goal, Indicators, best_f1_cutoff

Checkpoint = TypeVar("Checkpoint")


class EarlyStopping:
    """Keeps the checkpoint with the best micro-F1 on the validation nodes, the first among equals.

    Args:
        nodes, labels: the validation set.
        lengths: the numbers of epochs to choose among. If it is empty, every epoch is a candidate.
        patience: for how many epochs after the best one further candidates are tried; or None.
        goal, tunes_cutoff: how probabilities are turned into classes, as in `LearnerModels`.
    """

    def __init__(
        self,
        nodes: Nodes,
        labels: Indicators,
        lengths: Sequence[int],
        patience: int | None,
        goal: Goal,
        tunes_cutoff: bool,
    ) -> None:
        self._nodes, self._labels, self._patience = nodes, labels, patience
        self._lengths = sorted(lengths) if patience else lengths
        self._goal, self._tunes_cutoff = goal, tunes_cutoff

    def select(
        self,
        start: Checkpoint,
        train: Callable[[Checkpoint, int], Checkpoint],
        score: Callable[[Checkpoint], float],
        max_epochs: int,
    ) -> tuple[Checkpoint, int]:
        """Return the best checkpoint and its epochs. `train` returns a copy after so many more."""
        latest, best, best_epochs, best_score = start, start, 0, -np.inf
        for epochs in self._lengths or range(1, max_epochs + 1):
            # A listed length is trained in one go, so that it equals a run of that many epochs.
            latest = train(start, epochs) if self._lengths else train(latest, 1)
            if (value := score(latest)) > best_score:
                best, best_epochs, best_score = latest, epochs, value
            elif self._patience and epochs - best_epochs >= self._patience:
                break
        return best, best_epochs

    def score(self, estimator: Estimator, logits: Floats) -> float:
        """Return the validation micro-F1 of (N, C) logits, from a fit to the estimator's labels."""
        task, targets = estimator.task, estimator.graph.target_nodes
        if not np.isfinite(logits).all():
            return -1.0
        if self._goal == "balanced":
            open_nodes = np.setdiff1d(targets, estimator.nodes)
            rule = fit_balanced_rule(task, task.probabilities(logits[open_nodes]))
        elif task.multilabel and self._tunes_cutoff:
            rule = DecisionRule.unweighted(
                task, best_f1_cutoff(task.probabilities(logits[targets]))
            )
        else:
            rule = DecisionRule.unweighted(task, 0.5)
        predicted = rule.decide(task, task.probabilities(logits[self._nodes]))
        return task.f1_scores(predicted, self._labels)["micro_f1"]
