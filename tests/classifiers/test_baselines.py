import numpy as np
import pytest

from graph_al import ActiveLearner, Graph

PATH_AND_LONER = Graph([(0, 1), (1, 2), (2, 3), (3, 4), (4, 5)], 7, np.arange(7.0)[:, None])


def told(name, answers, multilabel=False):
    classes = ["a", "b", "c"]
    learner = ActiveLearner(PATH_AND_LONER, classes, classifier=name, multilabel=multilabel)
    learner.tell(list(answers), answers)
    return learner


@pytest.mark.parametrize("name", ["linear", "propagation"])
def test_nodes_side_with_the_nearer_answer(name):
    predicted = told(name, {0: "a", 5: "c"}).predict()
    assert (predicted[1], predicted[4]) == ("a", "c")
    chances = told(name, {0: ["a", "b"], 5: ["b"]}, multilabel=True).predict_proba()
    assert (chances[[1, 4]] > 0.5).tolist() == [[True, True, False], [False, True, False]]


@pytest.mark.parametrize("name", ["linear", "propagation"])
def test_they_start_from_no_answer_and_from_one(name):
    np.testing.assert_allclose(told(name, {}).predict_proba(), 1 / 3)
    assert told(name, {2: "b"}).predict() == ["b"] * 7


def test_a_node_that_no_answer_reaches_gets_the_shares_of_all():
    chances = told("propagation", {0: "a", 1: "a", 2: "a", 5: "c"}).predict_proba()
    np.testing.assert_allclose(chances[6], [0.75, 0, 0.25], atol=1e-3)
