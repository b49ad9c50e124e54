import os
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch

import graph_al
from graph_al import ActiveLearner, Graph, Strategy, UserError
from graph_al.backend import dgl
from graph_al.testing.samples import small_data

DATA = small_data(noise=0.5, homophily=0.95)
CLASSES = ["ml", "db", "os"]
TRUTH = np.array(CLASSES)[DATA.labels.argmax(axis=1)]


class Repeater(Strategy):
    supports_multilabel = False

    def select(self, view, count):
        return [view.pool[0]] * count


@pytest.fixture
def learner():
    return ActiveLearner(DATA.graph, CLASSES, "age")


def test_the_public_names_all_resolve():
    assert [getattr(graph_al, name).__name__ for name in graph_al.__all__] == graph_al.__all__


def test_ask_tell_predict_on_a_dgl_graph():
    source = dgl.graph(DATA.graph.adjacency.nonzero(), num_nodes=120)
    source.ndata["feat"] = torch.from_numpy(DATA.graph.features.toarray())
    learner = ActiveLearner(Graph.from_dgl(source), classes=CLASSES, strategy="age", seed=0)
    nodes = learner.ask(15)
    learner.tell(torch.tensor(nodes), TRUTH[nodes])
    assert learner.predict_proba().shape == (120, 3)
    assert (np.array(learner.predict()) == TRUTH).mean() > 0.85


def test_asking_again_repeats_the_batch(learner):
    first = learner.ask(3)
    assert learner.ask(3) == first == learner.ask(5)[:3]


def test_a_prediction_changes_no_later_pick():
    def picks(peek):
        learner, asked = ActiveLearner(DATA.graph, CLASSES, "entropy"), []
        for _ in range(6):
            asked += learner.ask(1)
            learner.tell(asked[-1:], TRUTH[asked[-1:]])
            if peek:
                learner.predict_proba()[:] = 0
        return asked

    assert picks(peek=True) == picks(peek=False)


def test_a_labelled_node_keeps_its_answer():
    learner = ActiveLearner(DATA.graph, CLASSES, multilabel=True)
    learner.tell([4, 5], [["os", "ml"], []])
    assert learner.predict()[4:6] == [["ml", "os"], []]


@pytest.mark.parametrize(
    ("nodes", "answers", "message"),
    [
        ([1, 999], ["ml", "db"], "no node 999"),
        ([1, 2], ["ml", "dbs"], "Unknown class 'dbs'. Did you mean 'db'"),
        ([1, 2], ["ml"], "2 nodes but 1 answers"),
        ([1, 1], ["ml", "db"], "Node 1 would have two answers"),
        ([1], "ml", "as a list"),
        ([1], [["ml", "db"]], "multilabel=True"),
    ],
)
def test_a_bad_answer_records_nothing(learner, nodes, answers, message):
    with pytest.raises(UserError, match=message):
        learner.tell(nodes, answers)
    assert len(learner.ask(120)) == 120


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"strategy": "agee"}, "Did you mean 'age'"),
        ({"strategy": "dag_distill"}, "has to be trained first"),
        ({"strategy": Repeater}, r"as in Repeater\(\)"),
        ({"strategy": len}, "Give a Strategy"),
        ({"trainer": {"restart": True}}, "preset"),
        ({"seed": -1}, "whole number from 0"),
        ({"pool": [True, False]}, "needs 120 values"),
        ({"classes": ["a", "a"]}, "each once"),
        ({"graph": dgl.graph(([0], [1]))}, "Graph.from_dgl"),
        ({"graph": nx.path_graph(3)}, "not a networkx.Graph.*from_networkx"),
        ({"strategy": Repeater(), "multilabel": True}, "does not support multi-label"),
    ],
)
def test_a_bad_learner_is_refused(changes, message):
    with pytest.raises(UserError, match=message):
        ActiveLearner(**{"graph": DATA.graph, "classes": CLASSES} | changes)


def test_a_strategy_that_breaks_the_contract_is_named():
    with pytest.raises(UserError, match=r"Repeater\.select must return 2 distinct nodes"):
        ActiveLearner(DATA.graph, CLASSES, Repeater()).ask(2)


def test_scores_of_all_nodes_are_not_taken_for_the_pools():
    class Forgetful(Strategy):
        def select(self, view, count):
            return view.best(view.graph.degrees, count)

    with pytest.raises(UserError, match=r"Index the scores with view\.pool"):
        ActiveLearner(DATA.graph, CLASSES, Forgetful(), pool=range(100)).ask(1)


def test_a_pool_may_be_a_mask():
    learner = ActiveLearner(DATA.graph, CLASSES, pool=np.arange(120) >= 110)
    assert sorted(learner.ask(10)) == list(range(110, 120))


@pytest.mark.parametrize(
    "answers",
    [
        [[0], [1, 2]],
        np.array([[1, 0, 0], [0, 1, 1]]),
        np.array([[1, 0, 0], [0, 1, 1]], bool),
        {1: [1, 2], 0: [0]},
        [{0: 1, 1: 0}, {2: True, 1: True}],
        pd.DataFrame([[0, 0, 1], [1, 1, 0]], columns=[2, 1, 0]),
    ],
)
def test_each_form_of_several_labels_means_the_same(answers):
    learner = ActiveLearner(DATA.graph, [0, 1, 2], multilabel=True)
    learner.tell([0, 1], answers)
    assert learner.predict()[:2] == [[0], [1, 2]]


def test_a_mapping_gives_its_values():
    learner = ActiveLearner(DATA.graph, [0, 1])
    learner.tell([0, 1], {0: 1, 1: 0})
    assert learner.predict()[:2] == [1, 0]


@pytest.mark.parametrize("classifier", ["diffusion", "gcn", "sgc", "constant"])
def test_every_classifier_predicts_for_given_nodes_alone(classifier):
    learner = ActiveLearner(DATA.graph, CLASSES, "random", classifier=classifier)
    learner.tell(range(9), TRUTH[:9])
    np.testing.assert_allclose(
        learner.predict_proba(nodes=[50, 7]), learner.predict_proba()[[50, 7]], atol=1e-6
    )


def test_importing_the_package_leaves_the_environment_alone():
    script = (
        "import os; before = dict(os.environ); import graph_al, graph_al.experiment.mlflow_store; "
        "graph_al.Project, graph_al.Graph; assert os.environ == before"
    )
    quiet = {
        key: value for key, value in os.environ.items() if not key.startswith(("MLFLOW", "DGL"))
    }
    subprocess.run([sys.executable, "-c", script], env=quiet, check=True)
