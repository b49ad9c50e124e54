"""What every strategy owes its users. Each file in conf/strategy is held to it."""

import pickle
from functools import cache

import numpy as np
import pytest

from graph_al import ActiveLearner, Graph, UserError
from graph_al.classifiers.engine import CompiledGCN
from graph_al.data.dataset import LabelledGraph
from graph_al.parallel import Workers
from graph_al.presets import names, preset
from graph_al.reinforce.base import Trainable
from graph_al.simulation import Simulation
from tests.support import BRIEF_TRAINING, family, small_data, small_setup, with_shuffled_labels

DATA = small_data()
CLASSES = ["a", "b", "c"]


@cache
def ready(name):
    """A strategy that can pick on any graph; one that needs training gets a brief one."""
    strategy = preset("strategy", name)
    if not isinstance(strategy, Trainable):
        return strategy
    brief = BRIEF_TRAINING | {"state": {"structure": "rings"}}
    if name == "age_tuned":
        brief = {"grid": 2, "validation_runs": 1}
    if name == "gpa":
        brief = {"episodes": 4, "episodes_per_split": 2, "validation_runs": 1, "final_epochs": 5}
    trained = preset("strategy", name, **brief).train(family(seed=9), small_setup(), Workers(1))
    return trained[0].strategy


@pytest.fixture(params=names("strategy"))
def strategy(request):
    return ready(request.param)


def play(learner, rounds, count=1, answer=lambda node: CLASSES[node % 3]):
    asked = []
    for _ in range(rounds):
        nodes = learner.ask(count)
        assert len(nodes) == count
        learner.tell(nodes, [answer(node) for node in nodes])
        asked += nodes
    assert len(set(asked)) == len(asked)
    return asked


@pytest.mark.parametrize("count", [1, 7])
def test_picks_are_the_users_ids_from_the_pool(strategy, count):
    ids = [1000 - 3 * node for node in range(120)]
    edges = np.column_stack(DATA.graph.adjacency.nonzero())
    graph, pool = Graph(edges, 120, DATA.graph.features, ids), ids[60::2]
    assert set(play(ActiveLearner(graph, CLASSES, strategy, pool=pool), 4, count)) <= set(pool)


def test_ties_still_give_distinct_nodes_until_the_pool_is_exhausted(strategy):
    learner = ActiveLearner(Graph([], 12, np.ones((12, 2))), CLASSES, strategy)
    assert sorted(play(learner, 3, 4)) == list(range(12))
    with pytest.raises(UserError, match="exhausted"):
        learner.ask(1)


def test_the_seed_alone_decides_the_picks(strategy):
    def picks():
        return play(ActiveLearner(DATA.graph, CLASSES, strategy, seed=0), 5, 2)

    assert picks() == picks()


def test_another_seed_breaks_ties_differently(strategy):
    graph = Graph([], 50, np.ones((50, 2)))
    assert len({tuple(ActiveLearner(graph, CLASSES, strategy, s).ask(5)) for s in range(3)}) == 3


def test_it_works_while_classes_are_unseen(strategy):
    learner = ActiveLearner(DATA.graph, CLASSES, strategy)
    play(learner, 5, answer=lambda _: "b")
    np.testing.assert_allclose(learner.predict_proba().sum(axis=1), 1, rtol=1e-5)


def test_it_takes_answers_that_it_did_not_ask_for(strategy):
    learner = ActiveLearner(DATA.graph, CLASSES, strategy)
    asked = learner.ask(3)
    told = [asked[1], *sorted(set(range(120)) - set(asked))[:2]]
    learner.tell(told, CLASSES)
    assert not set(play(learner, 3, 2)) & set(told)


def test_a_saved_learner_resumes_exactly(strategy):
    learner = ActiveLearner(DATA.graph, CLASSES, strategy)
    play(learner, 4)
    resumed = pickle.loads(pickle.dumps(learner))
    assert play(resumed, 5, 2) == play(learner, 5, 2)
    assert resumed.diagnostics == learner.diagnostics
    np.testing.assert_array_equal(resumed.predict_proba(), learner.predict_proba())


def test_recording_a_label_trains_nothing(strategy, monkeypatch):
    learner = ActiveLearner(DATA.graph, CLASSES, strategy, classifier="gcn")
    nodes = learner.ask(2)
    monkeypatch.setattr(CompiledGCN, "train", lambda *_: pytest.fail("tell trained the model"))
    learner.tell(nodes, ["a", "b"])
    with pytest.raises(pytest.fail.Exception):
        learner.predict()


def test_multi_label_tasks_are_served(strategy):
    data = small_data(multilabel=True)
    simulation = Simulation(small_setup(budget={"total": 12}), data, strategy, seed=0).run()
    assert len(set(simulation.queried)) == 12
    assert not np.allclose(simulation.learner.predict_proba().sum(axis=1), 1, atol=0.01)


def test_hidden_labels_change_no_pick(strategy):
    def picks(data: LabelledGraph):
        return Simulation(small_setup(budget={"total": 10}), data, strategy, seed=0).run().queried

    original = picks(DATA)
    assert picks(with_shuffled_labels(DATA, np.delete(np.arange(120), original))) == original
