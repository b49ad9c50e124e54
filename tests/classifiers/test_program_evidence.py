"""A program's answers count as far as people's labels bear them out."""

from functools import cache

import numpy as np
import pytest

from graph_al import ActiveLearner, UserError
from graph_al.testing.samples import small_data

DATA = small_data(nodes=1500, classes=4, noise=2.5)
TRUTH, NODES, RNG = DATA.labels.argmax(axis=1), np.arange(1500), np.random.default_rng(0)
OTHERS = NODES[60:]
PROGRAMS = {
    "good": np.where(RNG.random(1500) < 0.95, TRUTH, (TRUTH + 1) % 4),
    "random": RNG.integers(4, size=1500),
    "swaps two classes": np.array([1, 0, 2, 3])[TRUTH],
    "merges two classes": np.array([0, 0, 2, 3])[TRUTH],
    # Its errors follow from the features, so a model that learned its answers would confirm them.
    "systematic": np.where(DATA.graph.features[:, [0]].toarray()[:, 0] > 0, 3, TRUTH),
}


def told(programs, people=60, answered=NODES, **options):
    learner = ActiveLearner(DATA.graph, range(4), programs=range(len(programs)), **options)
    for number, name in enumerate(programs):
        learner.tell(answered, PROGRAMS[name][answered], annotator=number)
    learner.tell(NODES[:people], TRUTH[:people], annotator="person")
    return learner


def accuracy(predicted):
    return np.mean(np.array(predicted)[OTHERS] == TRUTH[OTHERS])


@cache
def person_alone(classifier):
    return told([], classifier=classifier).predict()


@pytest.mark.parametrize("classifier", ["diffusion", "gcn"])
@pytest.mark.parametrize("share", [1, 3])
@pytest.mark.parametrize("name", PROGRAMS)
def test_together_they_are_about_as_good_as_the_better_alone(name, share, classifier):
    person = person_alone(classifier)
    program = np.where(NODES % share == 0, PROGRAMS[name], person)
    both = told([name], answered=NODES[::share], classifier=classifier).predict()
    assert accuracy(both) > max(accuracy(person), accuracy(program)) - 0.015


def test_a_consistent_confusion_is_undone():
    assert accuracy(told(["swaps two classes"]).predict()) > 0.97


def test_copies_of_a_program_add_nothing_and_a_useless_one_dilutes_nothing():
    once = told(["systematic"]).predict_proba()
    np.testing.assert_allclose(told(["systematic"] * 5).predict_proba(), once, atol=1e-5)
    assert accuracy(told(["good", "random"]).predict()) > accuracy(PROGRAMS["good"]) - 0.01


def test_programs_never_outvote_a_person():
    learner = told(["swaps two classes"] * 5)
    assert learner.predict()[:60] == TRUTH[:60].tolist()
    assert list(learner.labels()) == list(range(60))


@pytest.mark.parametrize("goal", ["accuracy", "balanced"])
def test_before_any_person_the_programs_answers_are_delivered(goal):
    learner = told(["random", "good", "good"], people=0, answered=NODES[:1000], goal=goal)
    predicted = np.array(learner.predict())
    assert (predicted[:1000] == PROGRAMS["good"][:1000]).all()
    assert np.mean(predicted[1000:] == TRUTH[1000:]) > 0.7
    assert learner.reliabilities() == {}


def test_a_few_labels_do_not_unseat_a_good_program():
    assert accuracy(told(["good"], people=2).predict()) > accuracy(PROGRAMS["good"]) - 0.01


def test_a_program_changes_no_pick_and_is_rated_on_peoples_labels():
    learner = told(["merges two classes"])
    assert learner.ask(10) == told([]).ask(10)
    assert learner.reliabilities()[0] == pytest.approx(np.mean(TRUTH[:60] != 1))
    with pytest.raises(UserError, match="separate calls"):
        learner.tell([70, 71], [0, 0], annotator=[0, "person"])


@pytest.mark.parametrize("skill", [0, 0.95])
def test_in_a_multi_label_task(skill):
    data = small_data(True, nodes=1500, classes=6, noise=2.5)
    knows = np.random.default_rng(1).random((1500, 1)) < skill
    said = np.where(knows, data.labels, np.roll(data.labels, 701, axis=0))
    learner = ActiveLearner(data.graph, range(6), multilabel=True, programs=["p"])

    def micro_f1(decided=None):
        if decided is None:
            decided = learner.decide(learner.predict_proba(), NODES)
        return data.task.f1_scores(decided[OTHERS], data.labels[OTHERS])["micro_f1"]

    learner.tell(NODES[:60], data.labels[:60])
    person = micro_f1()
    learner.tell(NODES, said, annotator="p")
    assert micro_f1() > max(person, micro_f1(said)) - 0.02
