"""`goal="balanced"` and `find`, from no known member."""

from itertools import product

import numpy as np
import pytest

from graph_al import ActiveLearner, Graph, UserError
from graph_al.data.decisions import fit_balanced_rule
from graph_al.data.task import Task


def pockets(std):
    """3,000 nodes in twelve clusters, and two small clusters that are the rare class."""
    rng = np.random.default_rng(0)
    clusters = np.repeat(np.arange(14), [250] * 12 + [30, 30])
    points = rng.normal(size=(14, 16))[clusters] + rng.normal(0, std, (len(clusters), 16))
    return Graph([], len(clusters), points), clusters


def labelled(graph, truth, batches, find=None, **options):
    learner = ActiveLearner(graph, ["common", "rare"], **options)
    for _ in range(batches):
        nodes = learner.ask(20, find=find)
        learner.tell(nodes, np.where(truth[nodes], "rare", "common"))
    return learner


def test_find_goes_on_to_a_pocket_that_it_has_not_met():
    graph, clusters = pockets(0.4)
    asked = list(labelled(graph, clusters >= 12, 6, find="rare").labels())
    assert np.bincount(clusters[asked])[12:].min() >= 25


def test_the_balanced_goal_predicts_the_rare_class():
    graph, clusters = pockets(0.8)
    truth = clusters >= 12

    def f1(goal):
        learner = labelled(graph, truth, 5, goal=goal)
        is_open = ~np.isin(np.arange(len(truth)), list(learner.labels()))
        said, true = (np.array(learner.predict()) == "rare")[is_open], truth[is_open]
        return 2 * np.sum(said & true) / (said.sum() + true.sum())

    assert f1("balanced") > max(f1("accuracy") + 0.1, 0.6)


def test_each_search_repeats_its_own_batch():
    graph, clusters = pockets(0.4)
    learner = ActiveLearner(graph, ["common", "rare"], "random")
    learner.tell([0, 3000], ["common", "rare"])
    searched, plain = learner.ask(10, find="rare"), learner.ask(10)
    assert np.sum(clusters[searched] == 12) >= 8 > np.sum(clusters[plain] == 12)
    assert learner.ask(12, find="rare")[:10] == searched


@pytest.mark.parametrize("goal", ["accuracy", "balanced"])
@pytest.mark.parametrize("find", [None, "b"])
def test_a_multilabel_pool_can_be_used_up_one_by_one(goal, find):
    points = np.random.default_rng(0).normal(size=(12, 2))
    learner = ActiveLearner(Graph([], 12, points), ["a", "b"], multilabel=True, goal=goal)
    answers = [["a"] * int(x > 0) + ["b"] * int(y > 0.5) for x, y in points]
    for _ in range(12):
        (node,) = learner.ask(find=find)
        learner.tell([node], [answers[node]])
    assert learner.predict() == answers


def test_the_rule_is_as_good_as_the_best_of_many():
    rng, task = np.random.default_rng(0), Task(3, False)
    logits = (rng.normal(0, 1.5, (20_000, 3)) + np.array([4, 1, 0])).astype(np.float32)
    probs = task.probabilities(logits)
    truth = task.decide(logits + rng.gumbel(size=logits.shape))

    def score(decided):
        return task.f1_scores(decided, truth)["macro_f1"]

    tilts = product([1], np.geomspace(1, 8, 7), np.geomspace(1, 8, 7))
    best = max(score(task.decide(probs * tilt)) for tilt in tilts)
    assert score(fit_balanced_rule(task, probs).decide(task, probs)) > best - 0.005
    assert best > score(task.decide(probs)) + 0.02


def test_an_unknown_goal_or_class_is_refused():
    graph = Graph([(0, 1)], 2)
    with pytest.raises(UserError, match="balanced"):
        ActiveLearner(graph, ["a", "b"], goal="balance")
    with pytest.raises(UserError, match="fraud"):
        ActiveLearner(graph, ["fine", "fraud"]).ask(find="Fraud")
