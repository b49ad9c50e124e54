"""Several answers for a node, corrections, and annotators who err."""

import pickle

import numpy as np
import pytest

from graph_al import ActiveLearner, UserError
from graph_al.testing.samples import small_data

DATA = small_data(nodes=900, noise=1.5)
TRUTH = DATA.labels.argmax(axis=1)


def crowd(count=150, signed=True):
    """No two of them meet, and `c` always says the next class."""
    learner, names = (
        ActiveLearner(DATA.graph, range(3)),
        np.array(list("abc"))[np.arange(count) % 3],
    )
    nodes = np.random.default_rng(0).permutation(900)[:count]
    answers = (TRUTH[nodes] + (names == "c")) % 3
    learner.tell(nodes, answers, annotator=names.tolist() if signed else None)
    return learner, nodes[names == "c"]


def accuracy(learner):
    return np.mean(learner.predict_proba().argmax(axis=1) == TRUTH)


def test_a_bad_annotator_is_singled_out_and_counts_for_little():
    learner, _ = crowd()
    found = learner.reliabilities()
    assert found["c"] < 0.3 and min(found["a"], found["b"]) > 0.9
    assert accuracy(learner) > accuracy(crowd(signed=False)[0]) + 0.05


def test_it_asks_someone_else_again_for_wrong_answers():
    learner, wrong = crowd()
    again = learner.ask(10, again=True, annotator="a")
    assert set(again) <= set(wrong)
    assert not set(learner.ask(10, again=True, annotator="c")) & set(wrong)
    assert not set(learner.ask(10, annotator="a")) & set(learner.labels())
    learner.tell(again, TRUTH[again], annotator="a")
    assert [learner.predict()[node] for node in again] == TRUTH[again].tolist()
    assert not set(learner.ask(10, again=True, annotator="b")) & set(again)


def test_a_pickled_crowd_resumes():
    learner, _ = crowd(30)
    assert pickle.loads(pickle.dumps(learner)).ask(5) == learner.ask(5)


def test_reliability_of_labels_in_a_multilabel_task():
    data = small_data(True, nodes=600, noise=1.0)
    learner = ActiveLearner(data.graph, range(data.task.num_classes), multilabel=True)
    for name, answers in (("a", data.labels), ("b", data.labels), ("c", ~data.labels)):
        learner.tell(range(60), answers[:60], annotator=name)
    assert learner.reliabilities()["c"] < 0.2 < 0.95 < learner.reliabilities()["a"]
    assert learner.labels()[7] == data.labels[7].nonzero()[0].tolist()


@pytest.mark.parametrize("classifier", ["diffusion", "gcn", "linear"])
def test_a_correction_is_as_if_it_had_been_right_at_once(classifier):
    right, mended = (ActiveLearner(DATA.graph, range(3), classifier=classifier) for _ in range(2))
    nodes = np.arange(0, 900, 45)
    for learner, first in ((right, TRUTH[nodes[:10]]), (mended, (TRUTH[nodes[:10]] + 1) % 3)):
        learner.tell(nodes[:10], first)
        learner.tell(nodes[10:], TRUTH[nodes[10:]])
        learner.predict_proba()
    mended.tell(nodes[:10], TRUTH[nodes[:10]], replace=True)
    np.testing.assert_allclose(mended.predict_proba(), right.predict_proba(), atol=1e-5)


def test_who_may_answer_twice():
    learner = ActiveLearner(DATA.graph, range(3))
    learner.tell([0, 0], [1, 1], annotator=["a", "b"])
    for nodes, options in (
        ([5, 0], {"annotator": "a"}),
        ([5, 0], {}),
        ([5, 5], {"replace": True}),
    ):
        with pytest.raises(UserError, match="two answers"):
            learner.tell(nodes, [2, 2], **options)
    with pytest.raises(UserError, match="one for each"):
        learner.tell([5, 6], [2, 2], annotator=["a"])
    assert learner.labels() == {0: 1}
    learner.tell([0], [2], replace=True)
    assert learner.labels() == {0: 2}
