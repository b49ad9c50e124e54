"""`bald` and `epistemic` pick by their formulas, from `view.model` alone."""

import numpy as np

from graph_al import ActiveLearner, Estimator, Graph

GRAPH = Graph([], 4, np.eye(4))


def two_classes(first):
    return np.stack([first, 1 - np.array(first)], axis=-1).astype(np.float32)


class Scripted(Estimator):
    """Node 1 is uncertain by noise, node 2 for want of labels, and node 3 is certain."""

    capabilities = frozenset({"sample", "refit"})

    def predict_proba(self, nodes=None):
        first = [1, 0.51, 0.4, 0.9] if len(self.nodes) < 4 else [1, 0.52, 0.05, 0.99]
        return two_classes(first)[slice(None) if nodes is None else nodes]

    def sample(self, count):
        return two_classes([[1, 0.5, 0.1, 0.8], [1, 0.5, 0.7, 1.0]])


def picks(strategy):
    learner = ActiveLearner(GRAPH, ["a", "b"], strategy, classifier=Scripted)
    learner.tell([0], ["a"])
    return learner.ask(3)


def test_both_put_noise_last_where_entropy_puts_it_first():
    assert picks("entropy") == [1, 2, 3]
    assert picks("bald") == picks("epistemic") == [2, 3, 1]
