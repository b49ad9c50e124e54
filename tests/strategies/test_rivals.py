"""What sets each rival apart, on graphs where the right picks are plain."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from graph_al import ActiveLearner, Graph
from graph_al.strategies import grain
from graph_al.strategies.geem import OneVsRestLogistic, expected_risks
from graph_al.testing.samples import small_data
from graph_al.utils.errors import UserError

SIZES = [30, 20, 12, 8]
COMMUNITY = np.repeat(np.arange(4), SIZES)
CLIQUES = Graph(
    np.argwhere(COMMUNITY[:, None] == COMMUNITY),
    len(COMMUNITY),
    np.eye(4)[COMMUNITY] + 0.01 * np.random.default_rng(0).random((len(COMMUNITY), 4)),
)


@pytest.mark.parametrize("name", ["featprop", "graphpart", "coreset", "grain", "geem"])
def test_four_picks_cover_four_communities(name):
    learner = ActiveLearner(CLIQUES, range(4), name, classifier="gcn", budget=4)
    assert sorted(COMMUNITY[learner.ask(4)]) == [0, 1, 2, 3]


def test_grain_covers_the_largest_community_first():
    assert COMMUNITY[ActiveLearner(CLIQUES, range(4), "grain").ask(4)].tolist() == [0, 1, 2, 3]


def test_grain_refuses_a_graph_past_its_limit(monkeypatch):
    monkeypatch.setattr(grain, "MAX_NODES", 50)
    with pytest.raises(UserError, match="at most 50"):
        ActiveLearner(CLIQUES, range(4), "grain")


def test_margin_asks_for_the_smallest_margin():
    learner = ActiveLearner(small_data().graph, range(3), "margin")
    learner.tell([0, 1, 2], [0, 1, 2])
    ordered = np.sort(learner.predict_proba(final=False)[3:])
    assert learner.ask() == [3 + np.argmin(ordered[:, -1] - ordered[:, -2])]


def refitted_probs(rows, answers, at):
    fits = (LogisticRegression(fit_intercept=False).fit(rows, column) for column in answers.T)
    return np.column_stack([fit.predict_proba(at)[:, 1] for fit in fits])


@pytest.mark.parametrize("multilabel", [False, True])
def test_geems_risks_are_those_of_refitting_for_every_answer(multilabel):
    rng, classes = np.random.default_rng(0), np.eye(3, dtype=bool)
    rows, candidates, references = (rng.normal(0, 0.5, (n, 5)).astype("f") for n in (9, 12, 50))
    answers = classes[np.arange(9) % 3]

    def risk(candidate, probs):
        grown = np.vstack([rows, candidate])
        after = [refitted_probs(grown, np.vstack([answers, row]), references) for row in classes]
        if not multilabel:
            errors = [1 - np.mean(row.max(axis=1) / row.sum(axis=1)) for row in after]
            return probs @ errors / probs.sum()
        errors = np.minimum(after, 1 - np.array(after)).mean(axis=1)  # by answer and label
        return np.mean(probs * errors.diagonal() + (1 - probs) * errors[[1, 2, 0], [0, 1, 2]])

    exact = list(map(risk, candidates, refitted_probs(rows, answers, candidates)))
    fitted = OneVsRestLogistic.fit(rows, answers, np.zeros((3, 5)))
    risks = expected_risks(fitted, candidates, references, multilabel)
    np.testing.assert_allclose(risks, exact, atol=np.std(exact) / 3)
