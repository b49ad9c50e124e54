"""Hold a learner's classifier and its one Bayesian model, and fit each only when it is used."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from graph_al.classifiers.base import Estimator, SampleWeight
from graph_al.classifiers.diffusion import BayesianEstimator
from graph_al.classifiers.program_evidence import ProgramAnswers, ProgramStack
from graph_al.data.decisions import DecisionRule, fit_balanced_rule
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats, Goal, Targets, best_f1_cutoff
from graph_al.presets import preset

AnyEstimator = TypeVar("AnyEstimator", bound=Estimator)

_CUTOFF_NODES = 20_000  # enough to place the cutoffs, on a graph of any size


class LearnerModels:
    """Gives the strategy, the predictions and the diagnostics the same fitted models.

    Args:
        classifier: not yet fitted. If it is Bayesian, no second model is ever built.
        tunes_cutoff: whether a multi-label task is cut at the best expected micro-F1, or at 0.5.
    """

    def __init__(self, classifier: Estimator, tunes_cutoff: bool) -> None:
        self._classifier, self._tunes_cutoff = classifier, tunes_cutoff
        self._bayesian = classifier if isinstance(classifier, BayesianEstimator) else None
        self.set_labels(classifier.nodes, classifier.targets, None, [])

    def set_labels(
        self,
        nodes: Nodes,
        targets: Targets,
        sample_weight: SampleWeight | None,
        batch_ends: Sequence[int],
        programs: Sequence[ProgramAnswers] = (),
    ) -> None:
        """Replace the training set, without fitting. Batch i ends after `batch_ends[i]` nodes."""
        self._programs = [*programs]
        self._stack: ProgramStack | None = None
        self._labels, self._batch_ends = (nodes, targets, sample_weight), [*batch_ends]
        self._stale = [self._classifier, self._bayesian]
        self._probabilities: Floats | None = None
        self._cutoff: float | None = None
        self._balanced_rule: DecisionRule | None = None

    @property
    def classifier(self) -> Estimator:
        """Return the fitted classifier."""
        return self._fitted(self._classifier)

    @property
    def bayesian(self) -> BayesianEstimator:
        """Return the fitted Bayesian model, which is the classifier or is built on first use."""
        if self._bayesian is None:
            other = self._classifier
            factory = preset("classifier", "diffusion")
            self._bayesian = factory.build(other.graph, other.task, other.seed, other.hints)
            self._stale.append(self._bayesian)
        return self._fitted(self._bayesian)

    @property
    def final(self) -> Estimator | ProgramStack:
        """Return what gives the delivered predictions: the converged classifier, with programs."""
        if not self._programs:
            return self.classifier.converged()
        self._stack = self._stack or ProgramStack(self.classifier, self._programs)
        return self._stack

    def probabilities(self) -> Floats:
        """Return the classifier's read-only (N, C) probabilities, before any final epochs."""
        if self._probabilities is None:
            self._probabilities = np.asarray(self.classifier.predict_proba()).view()
            self._probabilities.flags.writeable = False
        return self._probabilities

    def cutoff(self) -> float:
        """Return the probability above which a label of a multi-label task is predicted."""
        if not (self._classifier.task.multilabel and self._tunes_cutoff):
            return 0.5
        if self._cutoff is None:
            self._cutoff = best_f1_cutoff(self._predict_sample(self._classifier.graph.target_nodes))
        return self._cutoff

    def decision_rule(self, goal: Goal) -> DecisionRule:
        """Return the rule that turns an unlabelled node's probabilities into its classes."""
        task = self._classifier.task
        if goal == "accuracy":
            return DecisionRule.unweighted(task, self.cutoff())
        if self._balanced_rule is None:
            targets = self._classifier.graph.target_nodes
            nodes = targets[~np.isin(targets, self._labels[0])]
            probabilities = self._predict_sample(nodes if len(nodes) else targets)
            self._balanced_rule = fit_balanced_rule(task, probabilities)
        return self._balanced_rule

    def _predict_sample(self, nodes: Nodes) -> Floats:
        if len(nodes) > _CUTOFF_NODES:
            nodes = np.sort(np.random.default_rng(0).choice(nodes, _CUTOFF_NODES, False))
        return self.final.predict_proba(nodes)

    def _fitted(self, estimator: AnyEstimator) -> AnyEstimator:
        """Return the estimator, fitted on the current labels.

        A warm-starting estimator is first fitted on each batch that it has missed, in order.
        """
        if estimator in self._stale:
            nodes, targets, weights = self._labels
            for end in self._batch_ends[:-1] if estimator.warm_start else ():
                if end > len(estimator.nodes):
                    estimator.fit(nodes[:end], targets[:end], None)
            estimator.fit(nodes, targets, weights)
            self._stale = [other for other in self._stale if other is not estimator]
        return estimator
