"""The adapter for scikit-activeml."""

import sys

import numpy as np
import pytest

from graph_al import ActiveLearner, UserError
from graph_al.presets import preset
from graph_al.testing.samples import small_data

DATA = small_data()


def told(strategy):
    learner = ActiveLearner(DATA.graph, range(3), strategy, classifier="gcn")
    learner.tell(range(9), DATA.labels[:9].argmax(axis=1))
    return learner


def test_its_methods_read_the_learners_classifier():
    margin = preset("strategy", "activeml", options={"method": "margin_sampling"})
    assert told(margin).ask(4) == told("margin").ask(4)


def test_badge_starts_with_the_largest_gradient():
    learner = told("badge")
    probs, hidden = learner.predict_proba(final=False), learner._fitted().classifier.embed()
    errors = probs - np.eye(3)[probs.argmax(axis=1)]
    lengths = np.linalg.norm(errors, axis=1) * np.linalg.norm(hidden, axis=1)
    assert learner.ask(3)[0] == 9 + lengths[9:].argmax()


@pytest.mark.parametrize("method", ["CoreSet", "TypiClust", "Clue", "Falcun"])
def test_other_methods_give_new_nodes(method):
    picks = told(preset("strategy", "activeml", method=method)).ask(5)
    assert len(set(picks) - set(range(9))) == 5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "badge"}, "Badge"),
        ({"method": "QueryByCommittee"}, r"a separate model \(ensemble\)"),
        ({"method": "MonteCarloEER"}, "MonteCarloEER cannot make this query"),
        ({"options": {"depth": 2}}, "strategy.options.*depth"),
        ({"options": {"method": "best"}}, "UncertaintySampling.*best"),
    ],
)
def test_what_it_cannot_serve_is_refused(settings, message):
    with pytest.raises(UserError, match=message):
        told(preset("strategy", "activeml", **settings)).ask()


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "skactiveml.pool", None)
    with pytest.raises(UserError, match="pip install scikit-activeml"):
        told("badge")
