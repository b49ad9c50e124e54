"""The model learns classes that show only in one block, relation, direction or edge weight."""

import numpy as np
import pytest

from graph_al import ActiveLearner, Block, Graph, Relation
from graph_al.features.channel_cache import channels_of
from graph_al.features.channels import COMMON_CHANNELS

SIZE = 1200
TRUTH = np.arange(SIZE) % 2


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def accuracy(edges, features=None):
    learner = ActiveLearner(Graph(edges, SIZE, features), range(2))
    learner.tell(range(100), TRUTH[:100])
    return np.mean(learner.predict_proba().argmax(axis=1)[100:] == TRUTH[100:])


def random_pairs(rng, count, parity=None):
    """Draw edges, which join nodes of one class if `parity` is 0, and of two if it is 1."""
    ends = rng.integers(SIZE, size=(count, 2))
    if parity is not None:
        ends[:, 1] ^= (ends.sum(axis=1) + parity) % 2
    return ends


def test_classes_that_show_in_the_direction_are_learned(rng):
    ends = random_pairs(rng, 6000, parity=1)
    ends = np.where(ends[:, :1] % 2 == 1, ends, ends[:, ::-1])
    assert accuracy([Relation("pays", ends)]) > 0.95
    assert accuracy([Relation("pays", ends, directed=False)]) < 0.85


def test_classes_that_show_in_the_weights_are_learned(rng):
    ends = random_pairs(rng, 9000)
    ratings = 4 * TRUTH[ends[:, 1]] - 2 + rng.normal(0, 2, 9000)
    ratings[::10] = np.nan
    assert accuracy([Relation("rates", ends, weights=ratings)]) > 0.93
    assert accuracy([Relation("rates", ends)]) < 0.6


@pytest.mark.parametrize("by", ["type", "weight"])
def test_one_sort_of_edge_joins_like_nodes(rng, by):
    like, unlike = random_pairs(rng, 5000, 0), random_pairs(rng, 5000, 1)
    both, noise = np.vstack([like, unlike]), rng.normal(size=(SIZE, 10))
    relations = {
        "type": [Relation("a", like, directed=False), Relation("b", unlike, directed=False)],
        "weight": [Relation("a", both, False, np.repeat([9, 1], 5000))],
    }
    assert accuracy(relations[by], noise) > 0.95
    assert accuracy(both, noise) < 0.6


def test_one_small_block_among_wide_noise(rng):
    informative = Block("age", "measurements", (TRUTH + rng.normal(0, 0.25, SIZE))[:, None])
    noise = [Block(name, "embedding", rng.normal(size=(SIZE, 100))) for name in "abc"]
    assert accuracy(random_pairs(rng, 3000), [*noise, informative]) > 0.93


def test_edges_that_are_listed_both_ways_with_one_value_add_no_channel(rng):
    ends = random_pairs(rng, 500)
    relation = Relation("knows", np.vstack([ends, ends[:, ::-1]]), weights=np.ones(1000))
    assert set(channels_of(Graph([relation], SIZE), 1).names) <= set(COMMON_CHANNELS)


@pytest.mark.parametrize("weights", [[0, 0, 3e38], [np.nan, 1, 2], [np.nan] * 3, [-1, -2, -2]])
def test_odd_values_and_clashing_names_give_finite_channels(weights):
    relations = [Relation("x", [(0, 1), (1, 1), (2, 0)], weights=weights), Relation("x", [(3, 3)])]
    blocks = [Block("x", "counts", np.zeros((5, 2))), Block("x", "embedding", [[1]], nodes=[4])]
    channels = channels_of(Graph(relations, 5, blocks), 1)
    assert np.isfinite(channels.rows(np.arange(5))).all()
    assert len(set(channels.names)) == len(channels.names) == channels.column_channels.max() + 1
