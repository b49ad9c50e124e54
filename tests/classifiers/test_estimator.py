"""What every classifier owes under the `Estimator` protocol, and the fit that a learner shares."""

import numpy as np
import pytest

from graph_al import ActiveLearner, Estimator, Strategy, UserError
from graph_al.bayes import gaussian_process, linear_model
from graph_al.presets import list_presets, preset
from graph_al.strategies import lookahead
from graph_al.testing.samples import small_data

DATA = small_data(nodes=400, noise=0.7, homophily=0.9)
TRUTH, NODES = DATA.labels.argmax(axis=1), np.arange(30)
WRONG = (TRUTH[30:90] == 0).astype(int)  # for nodes 30 to 89, and mostly class 0
TRAINER = preset("trainer", "default", epochs_per_query=30, final_epochs=20)
every_classifier = pytest.mark.parametrize("name", list_presets("classifier"))


def build(name):
    return TRAINER.build_estimator(preset("classifier", name), DATA.graph, DATA.task, 0, None)


@every_classifier
def test_labels_of_little_weight_count_for_little(name):
    is_wrong = np.arange(90) >= 30
    targets = np.vstack([DATA.labels[:30], np.eye(3, dtype=bool)[WRONG]])
    plain, weighted = (
        build(name).fit(np.arange(90), targets, weights).predict_proba()[30:90][targets[30:]].mean()
        for weights in (None, np.where(is_wrong, 0.01, 1))
    )
    assert weighted < plain - 0.1


@every_classifier
def test_booleans_and_probabilities_are_the_same_targets(name):
    hard, soft = (
        build(name).fit(NODES, DATA.labels[NODES].astype(dtype)).predict_proba()
        for dtype in (bool, float)
    )
    np.testing.assert_allclose(hard, soft, atol=1e-4)
    blurred = build(name).fit(NODES, 0.1 * DATA.labels[NODES] + 0.3).predict_proba()
    assert blurred.max(axis=1).mean() < hard.max(axis=1).mean()


@pytest.mark.parametrize("name", ["gcn", "gat"])
def test_a_compiled_network_trains_exactly_alike_on_booleans_and_on_zeros_and_ones(name):
    hard, soft = (
        build(name).fit(NODES, DATA.labels[NODES].astype(dtype)).predict_proba()
        for dtype in (bool, float)
    )
    np.testing.assert_array_equal(hard, soft)


@every_classifier
def test_a_refit_learns_more_and_leaves_the_model_alone(name):
    model, added = build(name).fit(NODES, DATA.labels[NODES]), np.arange(30, 90)
    before = model.predict_proba()
    refitted = model.refit(added, WRONG)
    assert refitted.predict_proba()[added, WRONG].mean() > before[added, WRONG].mean() + 0.01
    np.testing.assert_array_equal(model.predict_proba(), before)
    again = model.refit(added, np.eye(3)[WRONG])
    np.testing.assert_allclose(again.predict_proba(), refitted.predict_proba(), atol=1e-4)


@pytest.mark.parametrize(
    ("nodes", "answers"),
    [([0], [1]), ([40, 40], [1, 1]), ([400], [1]), ([40], [3]), ([40], [[0, 0, 0]]), ([40], [])],
)
def test_a_bad_refit_is_refused(nodes, answers):
    with pytest.raises(UserError, match="refit needs"):
        build("constant").fit(NODES, DATA.labels[NODES]).refit(nodes, answers)


@pytest.mark.parametrize("name", ["diffusion", "gcn", "linear", "propagation"])
def test_out_of_fold_probabilities_expose_a_wrong_label(name):
    nodes, targets = np.arange(120), DATA.labels[:120].copy()
    odd = int(np.argmax(DATA.graph.degrees[:120]))
    targets[odd] = np.roll(targets[odd], 1)
    predicted = build(name).fit(nodes, targets).out_of_fold_proba().argmax(axis=1)
    assert predicted[odd] == TRUTH[odd]
    assert np.mean(predicted == TRUTH[:120]) > 0.8


@pytest.mark.parametrize("name", ["diffusion", "gcn", "sage"])
def test_samples_are_seeded_and_scatter_around_the_prediction(name):
    model = build(name).fit(NODES, DATA.labels[NODES])
    predicted, samples = model.predict_proba(), model.sample(30)
    assert samples.shape == (30, 400, 3) and samples.std(axis=0).mean() > 0.005
    assert np.abs(samples.mean(axis=0) - predicted).mean() < 0.06
    np.testing.assert_array_equal(model.sample(30), samples)
    np.testing.assert_array_equal(model.predict_proba(), predicted)


class NearestLabel(Estimator):
    def predict_proba(self, nodes=None):
        features = self.graph.features.toarray()
        rows = features if nodes is None else features[nodes]
        return self.targets[(rows @ features[self.nodes].T).argmax(axis=1)].astype(np.float32)


def test_an_estimator_from_outside_needs_one_method_and_reaches_the_strategy():
    class Spy(Strategy):
        def select(self, view, count):
            assert isinstance(view.model, NearestLabel)
            assert view.model.nodes.tolist() == NODES.tolist()
            return view.best(-view.model.logits()[view.pool].max(axis=1), count)

    learner = ActiveLearner(DATA.graph, range(3), Spy(), classifier=NearestLabel)
    learner.tell(NODES, TRUTH[NODES])
    assert len(learner.ask(2)) == 2
    assert np.mean(learner.predict() == TRUTH) > 0.8


@pytest.mark.parametrize("classifier", ["diffusion", "gcn"])
def test_picks_predictions_and_diagnostics_share_one_fit(classifier, monkeypatch):
    fits, fit = [], linear_model.fit_kernel_variances
    for module in (linear_model, gaussian_process):
        monkeypatch.setattr(
            module, "fit_kernel_variances", lambda *args: fits.append(1) or fit(*args)
        )
    learner = ActiveLearner(DATA.graph, range(3), classifier=classifier)
    learner.tell(range(320), TRUTH[:320], annotator="a")
    learner.ask(2), learner.ask(2, find=1), learner.ask(2, again=True, annotator="b")
    learner.predict(), learner.held_out_proba(), learner.influences(5), learner.reliabilities()
    assert len(fits) == 2  # the linear model's, and the Gaussian process's


@pytest.mark.parametrize("classifier", ["diffusion", "gcn"])
def test_lookahead_keeps_its_directions_after_a_search(classifier, monkeypatch):
    widths, gains = [], lookahead.VarianceReduction.gains
    monkeypatch.setattr(
        lookahead.VarianceReduction,
        "gains",
        lambda self: widths.append(self._covariance.shape) or gains(self),
    )
    strategy = preset("strategy", "lookahead", directions=4)
    learner = ActiveLearner(DATA.graph, range(3), strategy, classifier=classifier)
    learner.tell(NODES, TRUTH[NODES])
    before = learner.predict_proba()
    learner.ask(1, find=0), learner.ask(1)
    assert widths == [(4, 4)]
    np.testing.assert_array_equal(learner.predict_proba(), before)
