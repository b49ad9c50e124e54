import json

import numpy as np
import pytest

from graph_al import ActiveLearner, UserError
from graph_al.policy.direct import direct_width
from graph_al.policy.network import initial_weights
from graph_al.policy.policy import Policy, SourceRecord
from graph_al.policy.state import StateFeatures
from graph_al.strategies.dag import DAG
from graph_al.testing.samples import small_data
from graph_al.utils.array_cache import load_arrays, save_arrays

GRAPH = small_data().graph
COLUMNS = GRAPH.features.shape[1]


@pytest.fixture
def policy():
    rng = np.random.default_rng(0)
    return Policy(
        StateFeatures(heuristic="computed", structure="struc2vec", history="computed"),
        initial_weights(4, 8, rng),
        {GRAPH.structure_key: rng.normal(size=(120, 4)).astype(np.float16)},
        [SourceRecord("g", "signature", "key", np.array([1, 5]), np.uint32([0, 7]))],
        {"return": [(6, 0.5)]},
        direct=rng.normal(size=direct_width(COLUMNS)).astype(np.float32),
        attribute_columns=COLUMNS,
    )


@pytest.fixture
def saved(policy, tmp_path):
    policy.save(tmp_path / "policy.npz")
    return tmp_path / "policy.npz"


def test_a_saved_policy_picks_the_same_and_needs_no_unpickling(policy, saved):
    assert json.loads(np.load(saved, allow_pickle=False)["header"].item())["format"] == 5
    loaded = DAG.load(saved)
    assert loaded.policy.history == policy.history
    assert loaded.policy.sources[0].labels_seen.tolist() == [1, 5]
    assert loaded.policy.sources[0].row_hashes.tolist() == [0, 7]
    picks = [ActiveLearner(GRAPH, range(3), dag).ask(8) for dag in (loaded, DAG(policy, True))]
    assert picks[0] == picks[1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"header": json.dumps({"format": 6})}, "policy format 6.*Upgrade"),
        ({"header": "{"}, "Cannot read the policy"),
        ({"weights": np.ones((12, 8))}, "do not fit together"),
        ({"correction": np.ones((2, 2))}, "do not fit together"),
        ({"row_hashes/0": np.uint32([7])}, "do not fit together"),
        ({"direct": np.ones(9)}, "do not fit together"),
        ({"direct": np.full(direct_width(COLUMNS), np.inf)}, "not finite"),
        ({"weights": np.full((13, 8), np.nan)}, "not finite"),
        ({"weights": np.full((13, 8), 1e30)}, "huge"),
    ],
)
def test_a_damaged_file_is_refused(saved, change, message):
    save_arrays(saved, load_arrays(saved) | change)
    with pytest.raises(UserError, match=message):
        Policy.load(saved)


def test_a_missing_or_cut_file_is_refused(saved):
    saved.write_bytes(saved.read_bytes()[:500])
    for path in (saved, saved.with_name("absent.npz")):
        with pytest.raises(UserError, match=f"Cannot read the policy .*{path.name}"):
            Policy.load(path)


def test_struc2vec_features_do_not_apply_to_a_new_graph(policy):
    with pytest.raises(UserError, match="not fitted on this graph"):
        ActiveLearner(small_data(seed=1).graph, range(3), DAG(policy, True))
