"""The compiled engine against the torch trainer, which is its reference."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp

from graph_al.classifiers.compiled import operands
from graph_al.classifiers.compiled.engine import CompiledGCN
from graph_al.classifiers.gnn.torch_model import TorchModel
from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Graph
from graph_al.presets import preset
from graph_al.testing.samples import small_data


def with_sparse_features(data):
    """The engine has one path for dense features, such as `small_data`'s, and one for these."""
    features = sp.random(len(data.graph), 200, 0.03, random_state=0)
    edges = np.column_stack(data.graph.adjacency.nonzero())
    return replace(data, graph=Graph(edges, len(data.graph), features))


def start(data, engine, classifier=None, **changes):
    factory = preset("classifier", "gcn", **{"dropout": 0} | (classifier or {}))
    trainer = preset("trainer", "default", engine=engine, **changes)
    return trainer.build_network(factory, data.graph, data.task, seed=1)


def assert_engines_agree(data, **options):
    fast, reference = (start(data, engine, **options) for engine in ("auto", "dgl"))
    assert (type(fast), type(reference)) == (CompiledGCN, TorchModel)
    for nodes, epochs in (([3], 1), ([50, 7], 2), ([90, 91, 20], 25)):
        for model in (fast, reference):
            model.add(np.array(nodes), data.labels[nodes])
        np.testing.assert_allclose(fast.train(epochs), reference.train(epochs), 1e-3, 1e-5)
        np.testing.assert_allclose(fast.logits(), reference.logits(), atol=2e-3)
    np.testing.assert_allclose(fast.embed(), reference.embed(), atol=2e-3)


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("hidden", [5, 32, 70])
@pytest.mark.parametrize("sparse", [False, True])
def test_losses_and_logits_agree(multilabel, hidden, sparse):
    data = small_data(multilabel, mean_degree=2)
    data = with_sparse_features(data) if sparse else data
    assert_engines_agree(data, classifier={"hidden": hidden})


@pytest.mark.parametrize("norm", ["l1", "none"])
def test_they_agree_without_centring(norm):
    assert_engines_agree(small_data(), feature_norm=norm, centre_features=False, weight_decay=0)


def test_they_agree_with_more_classes_than_one_line_holds():
    data = with_sparse_features(small_data())
    classes = np.arange(len(data.graph)) % 37
    assert_engines_agree(LabelledGraph.of("many", data.graph, classes))


@pytest.mark.parametrize("multilabel", [False, True])
def test_they_agree_on_soft_targets_with_sample_weights(multilabel):
    data, rng = small_data(multilabel), np.random.default_rng(0)
    targets, weights = rng.dirichlet([0.3] * 3, 20), rng.uniform(0.01, 1, 20)
    fast, reference, unweighted = (start(data, engine) for engine in ("auto", "dgl", "auto"))
    for model in (fast, reference, unweighted):
        model.add(np.arange(20), targets)
    np.testing.assert_allclose(fast.train(25, weights), reference.train(25, weights), 1e-3, 1e-5)
    np.testing.assert_allclose(fast.logits(), reference.logits(), atol=2e-3)
    unweighted.train(25)
    assert np.abs(fast.logits() - unweighted.logits()).max() > 0.05


def test_they_agree_on_cora(real_data):
    real_data("cora")
    assert_engines_agree(preset("dataset", "cora").load().targets[0])


def trained_with_dropout(data, **changes):
    """Told in parts, so that the field grows and is sliced in between."""
    model = start(data, "auto", classifier={"dropout": 0.5, "hidden": 40}, **changes)
    losses = []
    for nodes in np.split(np.arange(60), [1, 30, 58]):
        model.add(nodes, data.labels[nodes])
        losses.extend(model.train(2 if len(nodes) < 3 else 30))
    return np.array(losses), model.logits()


@pytest.mark.parametrize("sparse", [False, True])
def test_training_in_16_bits_follows_that_in_floats(monkeypatch, sparse):
    data = with_sparse_features(small_data()) if sparse else small_data()
    losses, logits = trained_with_dropout(data)
    monkeypatch.setattr(operands, "tolerates_rounding", lambda *_: False)
    exact_losses, exact_logits = trained_with_dropout(data)
    assert not np.array_equal(losses, exact_losses)
    np.testing.assert_allclose(losses, exact_losses, rtol=0.01)
    assert np.abs(logits - exact_logits).mean() < 0.01 * exact_logits.std()


def test_a_column_far_from_zero_is_not_rounded_away():
    data = with_sparse_features(small_data())
    edges, size = np.column_stack(data.graph.adjacency.nonzero()), len(data.graph)
    years = 2000.0 + data.labels.argmax(axis=1)[:, None]
    graph = Graph(edges, size, sp.hstack([data.graph.features, years]))
    near_zero = Graph(edges, size, sp.hstack([data.graph.features, years - 2000]))
    far, near = (
        trained_with_dropout(replace(data, graph=variant), feature_norm="none")[1]
        for variant in (graph, near_zero)
    )
    assert np.abs(far - near).mean() < 0.02 * near.std()


def test_with_dropout_the_mean_losses_agree():
    data, nodes = small_data(), np.arange(40)
    losses = []
    for engine in ("auto", "dgl"):
        model = start(data, engine, classifier={"dropout": 0.5})
        model.add(nodes, data.labels[nodes])
        losses.append(model.train(150)[50:].mean())
    assert losses[0] == pytest.approx(losses[1], rel=0.05)


@pytest.mark.parametrize("engine", ["auto", "dgl"])
def test_a_copy_trains_like_its_parent_and_leaves_it_alone(engine):
    data, nodes = small_data(), np.arange(5)
    model = start(data, engine, classifier={"dropout": 0.5})
    model.add(nodes, data.labels[nodes])
    model.train(3)
    before, copy = model.logits(), model.copy()
    losses = copy.train(5)
    np.testing.assert_array_equal(model.logits(), before)
    np.testing.assert_array_equal(model.train(5), losses)


def test_a_copy_and_its_parent_may_take_different_labels():
    data = small_data(mean_degree=2)

    def told(model, *batches):
        for nodes in batches:
            model.add(np.array(nodes), data.labels[nodes])
        return model

    parent = told(start(data, "auto"), [0, 1, 2, 3, 4])
    copy = told(parent.copy(), [50])
    told(parent, [90])
    for model, last in ((copy, 50), (parent, 90)):
        alone = told(start(data, "auto"), [0, 1, 2, 3, 4], [last])
        np.testing.assert_array_equal(model.train(5), alone.train(5))


@pytest.mark.parametrize("engine", ["auto", "dgl"])
@pytest.mark.parametrize(("bias", "learns"), [("multilabel", True), ("never", False)])
def test_the_bias_lets_a_label_that_all_answers_have_be_predicted_everywhere(engine, bias, learns):
    """Rows of zeros stay at a logit of zero without one."""
    data = small_data(multilabel=True)
    blank = replace(data, graph=Graph([(0, 1)], len(data.graph), np.ones((len(data.graph), 2))))
    model = start(blank, engine, {"bias": bias})
    model.add(np.arange(4), np.tile([True, False, True], (4, 1)))
    model.train(30)
    expected = np.array([1, -1, 1]) * learns
    assert (np.sign(model.logits().round(2)) == expected).all()
