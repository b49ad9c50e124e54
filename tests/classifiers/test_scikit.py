"""Any scikit-learn classifier serves a learner, from no labels on."""

from functools import partial

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.multiclass import OutputCodeClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from graph_al import ActiveLearner, UserError
from graph_al.presets import build_component, preset
from graph_al.testing.samples import small_data

DATA = small_data(noise=0.3)
TRUTH, FEATURES = DATA.labels.argmax(axis=1), DATA.graph.features.toarray()
CLASSIFIERS = [
    RandomForestClassifier(10),
    make_pipeline(StandardScaler(), LogisticRegression()),
    SVC(decision_function_shape="ovo"),
    RidgeClassifier,
    partial(KNeighborsClassifier, 7),
    GaussianNB(),
    LinearDiscriminantAnalysis(),
    CalibratedClassifierCV(SVC()),
    OutputCodeClassifier(LogisticRegression(), code_size=4),
    VotingClassifier([("a", KNeighborsClassifier()), ("b", GaussianNB())], voting="soft"),
    MultiOutputClassifier(LogisticRegression()),
]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::UserWarning")


def build(classifier, data=DATA, seed=0):
    return preset("trainer", "default").build_estimator(
        classifier, data.graph, data.task, seed, None
    )


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=lambda c: repr(c)[:20])
def test_it_learns_from_no_labels_on(classifier):
    learner = ActiveLearner(DATA.graph, range(3), "entropy", classifier=classifier)
    for count in (1, 1, 1, 3, 54):
        nodes = learner.ask(count)
        learner.tell(nodes, TRUTH[nodes])
        np.testing.assert_allclose(learner.predict_proba().sum(axis=1), 1, rtol=1e-4)
    assert np.mean(learner.predict_proba().argmax(axis=1) == TRUTH) > 0.85
    soft = build(classifier).fit(np.arange(90), DATA.labels[:90] * 0.7 + 0.1, np.full(90, 0.8))
    assert np.mean(soft.predict_proba().argmax(axis=1) == TRUTH) > 0.85


def test_the_probabilities_are_scikit_learns_in_the_columns_of_the_seen_classes():
    nodes = np.flatnonzero(TRUTH != 1)[::3]
    expected = LogisticRegression().fit(FEATURES[nodes], TRUTH[nodes]).predict_proba(FEATURES)
    predicted = build(LogisticRegression()).fit(nodes, DATA.labels[nodes]).predict_proba()
    np.testing.assert_allclose(predicted, np.insert(expected, 1, 0, axis=1), atol=1e-3)


@pytest.mark.parametrize("classifier", [SVC(), ClassifierChain(LogisticRegression())], ids=repr)
def test_a_multi_label_task_gets_a_model_for_each_label(classifier):
    data = small_data(multilabel=True, noise=0.3)
    predicted = build(classifier, data).fit(np.arange(60), data.labels[:60]).predict_proba()
    assert data.task.score(predicted, data.labels)["micro_f1"] > 0.75


@pytest.mark.parametrize("last", [LogisticRegression(), KNeighborsClassifier()], ids=repr)
def test_labels_of_little_weight_count_for_little(last):
    targets = np.vstack([DATA.labels[:40], np.roll(DATA.labels[40:], 1, axis=1)])
    weights = np.where(np.arange(120) < 40, 1, 0.01)
    model = build(make_pipeline(StandardScaler(), last)).fit(np.arange(120), targets, weights)
    assert np.mean(model.predict_proba().argmax(axis=1) == TRUTH) > 0.85


def test_the_seed_reaches_an_inner_model_and_the_users_instance_is_unchanged():
    pipeline = make_pipeline(StandardScaler(), RandomForestClassifier(3))
    first, again, other = (
        build(pipeline, seed=seed).fit(np.arange(20), DATA.labels[:20]).predict_proba()
        for seed in (0, 0, 1)
    )
    assert (first == again).all() and (first != other).any()
    assert pipeline[-1].random_state is None and not hasattr(pipeline[-1], "estimators_")


@pytest.mark.parametrize(
    ("classifier", "message"),
    [
        (Ridge(), "not a scikit-learn classifier"),
        (StandardScaler(), "not a scikit-learn classifier"),
        (RandomForestClassifier(-1), "cannot be fitted.*n_estimators"),
    ],
)
def test_a_faulty_one_is_refused(classifier, message):
    with pytest.raises(UserError, match=message):
        build(classifier).fit(np.arange(20), DATA.labels[:20]).predict_proba()


@pytest.mark.parametrize("flag", [{}, {"_partial_": True}], ids=str)
@pytest.mark.parametrize(
    "config",
    [
        {"_target_": "sklearn.svm.SVC", "C": 2},
        {"_target_": "sklearn.pipeline.make_pipeline", "_args_": [{"_target_": "sklearn.svm.SVC"}]},
        {"_target_": "examples.plain_dgl.PlainGCN", "hidden": 8},
        {"_target_": "graph_al.classifiers.linear.Linear", "inverse_penalty": 3},
    ],
    ids=lambda config: config["_target_"],
)
def test_a_config_works_with_or_without_partial(config, flag):
    model = build(build_component("classifier", config | flag)).fit(np.arange(60), DATA.labels[:60])
    assert np.mean(model.converged().predict_proba().argmax(axis=1) == TRUTH) > 0.8
