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


def disputes(classes, first):
    """Two annotators agree on 120 nodes, and are each right on half of 8 clear, disputed ones."""
    data = small_data(nodes=600, classes=classes, noise=0.3, homophily=0.97)
    truth, learner = data.labels.argmax(axis=1), ActiveLearner(data.graph, range(classes))
    disputed = 120 + np.flatnonzero(data.graph.degrees[120:] > 4)[:8]
    for name in (first, 1 - first):
        learner.tell(range(120), truth[:120], annotator=name)
        is_wrong = np.arange(8) % 2 == name
        learner.tell(disputed, (truth[disputed] + is_wrong) % classes, annotator=name)
    return learner, disputed, truth


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("classes", [2, 3])
def test_the_model_settles_a_dispute_between_equally_reliable_annotators(classes, first):
    learner, disputed, truth = disputes(classes, first)
    assert [learner.labels()[node] for node in disputed] == truth[disputed].tolist()
    probabilities = learner.label_proba()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities[np.arange(120, 128), truth[disputed]].min() > 0.8


@pytest.mark.parametrize("answers", [[0, 1], [1, 0], [2, 1]])
def test_the_later_vote_wins_where_nothing_tells_them_apart(answers):
    learner = ActiveLearner(DATA.graph, range(3))
    learner.tell([7, 7], answers, annotator=["a", "b"])
    assert learner.labels() == {7: answers[1]}


def test_a_trusted_vote_stands_against_any_number_of_others_and_the_model():
    learner = ActiveLearner(DATA.graph, range(3), trusted=["lead"])
    for name in range(20):
        learner.tell(range(60), TRUTH[:60], annotator=name)
    learner.tell([0], [wrong := (TRUTH[0] + 1) % 3], annotator="lead")
    assert learner.labels()[0] == wrong
    assert learner.label_proba()[0, wrong] == 1


def test_a_pending_node_is_not_asked_for_again():
    learner, _ = crowd()
    doubted = learner.ask(3, again=True, annotator="a")
    assert set(doubted) <= set(learner.labels())
    assert learner.ask(2, again=True, annotator="a", pending=doubted[:1]) == doubted[1:]


@pytest.mark.parametrize("classifier", ["diffusion", "gcn"])
def test_with_weighted_labels_a_prediction_changes_no_later_pick(classifier):
    def picks(peek):
        learner, asked = ActiveLearner(DATA.graph, range(3), "margin", classifier=classifier), []
        for batch in range(6):
            nodes = range(8 * batch, 8 * batch + 10)
            answers = (TRUTH[nodes] + (np.arange(10) < 3 * (batch % 2))) % 3
            learner.tell(nodes, answers, annotator=batch % 3)
            if peek:
                learner.predict_proba(), learner.reliabilities()
            asked += learner.ask(5) if batch in (2, 5) else []
        return asked, learner.predict_proba().tolist()

    assert picks(peek=True) == picks(peek=False)
