"""What sets each rival apart, on graphs where the right picks are plain."""

import numpy as np
import pytest

from graph_al import ActiveLearner, Graph
from graph_al.errors import UserError
from graph_al.presets import preset
from graph_al.strategies import grain
from graph_al.strategies.dag import PRETRAINED
from graph_al.testing.samples import small_data

SIZES = [30, 20, 12, 8]
COMMUNITY = np.repeat(np.arange(4), SIZES)
CLIQUES = Graph(
    np.argwhere(COMMUNITY[:, None] == COMMUNITY),
    len(COMMUNITY),
    np.eye(4)[COMMUNITY] + 0.01 * np.random.default_rng(0).random((len(COMMUNITY), 4)),
)


@pytest.mark.parametrize("name", ["featprop", "graphpart", "coreset", "grain"])
def test_four_picks_cover_four_communities(name):
    learner = ActiveLearner(CLIQUES, range(4), name, classifier="gcn", budget=4)
    assert sorted(COMMUNITY[learner.ask(4)]) == [0, 1, 2, 3]


def test_grain_covers_the_largest_community_first():
    assert COMMUNITY[ActiveLearner(CLIQUES, range(4), "grain").ask(4)].tolist() == [0, 1, 2, 3]


def test_grain_refuses_a_graph_past_its_limit(monkeypatch):
    monkeypatch.setattr(grain, "MOST_NODES", 50)
    with pytest.raises(UserError, match="at most 50"):
        ActiveLearner(CLIQUES, range(4), "grain")


def test_margin_asks_for_the_closest_call():
    learner = ActiveLearner(small_data().graph, range(3), "margin")
    learner.tell([0, 1, 2], [0, 1, 2])
    ordered = np.sort(learner.predict_proba(final=False)[3:])
    assert learner.ask() == [3 + np.argmin(ordered[:, -1] - ordered[:, -2])]


def test_the_shipped_policy_is_small_and_names_its_sources():
    policy = preset("strategy", "dag_pretrained").policy
    assert PRETRAINED.stat().st_size < 1e6
    assert [source.name for source in policy.sources] == ["cora", "citeseer"]
    assert not policy.embeddings
