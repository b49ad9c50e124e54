"""Oracles from outside the package: soft answers are learned, and invalid ones are refused."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from graph_al import ActiveLearner, Oracle, Strategy, UserError
from graph_al.presets import preset
from graph_al.simulation.run import Simulation
from graph_al.testing.samples import small_data, small_setup


@dataclass
class Changed(Oracle):
    change: object

    def answers(self, data, rng):
        return self.change(data.labels)


def simulate(change, classifier="diffusion", multilabel=False):
    setup = small_setup(classifier, budget={"total": 24, "batch": 8})
    data = small_data(multilabel, noise=0.5)
    oracle = replace(setup, oracle=Changed(change))
    return Simulation(oracle, data, preset("strategy", "random"), 0).run().learner


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("classifier", ["diffusion", "gcn", "linear"])
def test_probabilities_are_soft_targets(classifier, multilabel):
    hard, floats, soft = (
        simulate(change, classifier, multilabel)
        for change in (lambda y: y, lambda y: y * 1.0, lambda y: 0.22 + 0.34 * y)
    )
    np.testing.assert_array_equal(hard.predict_proba(), floats.predict_proba())
    assert soft.labels() == hard.labels()
    assert soft.predict_proba().std(axis=0).mean() < 0.7 * hard.predict_proba().std(axis=0).mean()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (np.zeros_like, "Changed's answer for node 0 does not add up to 1"),
        (np.ones_like, "does not add up to 1"),
        (lambda y: 2.0 * y - 0.5, "no probability"),
        (lambda y: y * np.nan, "no probability"),
        (lambda y: y.argmax(axis=1), r"of the shape \(120, 3\), not int64 of the shape \(120,\)"),
        (lambda y: y.astype(str), "must return booleans or probabilities"),
    ],
)
def test_any_other_answer_is_refused(change, message):
    with pytest.raises(UserError, match=message):
        simulate(change)


def test_soft_votes_of_several_annotators_stay_soft():
    learner = ActiveLearner(small_data().graph, range(3), classifier="constant")
    learner.tell([0, 0], [[0.6, 0.4, 0], [0.8, 0.2, 0]], annotator=["a", "b"])
    assert learner.labels() == {0: 0}
    np.testing.assert_allclose(learner.predict_proba()[5], [0.7, 0.3, 0], atol=1e-3)
    with pytest.raises(UserError, match="add up to 1"):
        learner.tell([1], [[0, 0, 0]])


def test_a_classifier_that_lacks_what_the_strategy_requires_is_refused_by_name():
    class Sampler(Strategy):
        requires = ("sample",)

        def select(self, view, count):
            return view.best(view.model.sample(3).std(axis=0).sum(axis=1)[view.pool], count)

    graph = small_data().graph
    assert len(ActiveLearner(graph, range(3), Sampler()).ask(2)) == 2
    for classifier, name in (("linear", "linear"), (preset("classifier", "linear"), "Linear")):
        with pytest.raises(UserError, match=f"Sampler needs view.model.sample.*classifier {name} "):
            ActiveLearner(graph, range(3), Sampler(), classifier=classifier)
