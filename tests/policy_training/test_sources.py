import numpy as np
import pytest

from graph_al import UserError
from graph_al.data.task import METRICS
from graph_al.policy_training.rollout_pool import RolloutPool
from graph_al.presets import preset
from graph_al.testing.samples import small_data, small_family, small_setup
from graph_al.utils.parallel import Workers
from tests.support import alone, write_sparse_npz


def source_names(dataset, **changes):
    graphs = preset("strategy", "dag_joint", **changes).source_graphs(dataset, small_setup())
    return [[data.name for data in role] for role in graphs]


def test_a_family_brings_its_sources():
    assert source_names(small_family()) == [["sbm_0", "sbm_1"], ["sbm_2"]]


def test_other_graphs_learn_from_cora_and_citeseer_but_never_from_themselves(real_data):
    real_data("cora"), real_data("citeseer")
    assert source_names(alone(small_data()))[0] == ["cora", "citeseer"]
    reordered_cora = preset("dataset", "npz", path=str(real_data("cora_npz/cora.npz"))).load()
    assert source_names(reordered_cora)[0] == ["citeseer"]


def test_a_copy_of_the_target_is_refused_as_a_source(tmp_path):
    data, order = small_data(), np.random.default_rng(0).permutation(120)
    copy, labels = data.graph.subgraph(order), data.labels[order].argmax(axis=1)
    path = write_sparse_npz(tmp_path / "copy.npz", copy.adjacency, copy.features, labels)
    with pytest.raises(UserError, match="source copy is a graph that is being scored"):
        source_names(alone(data), sources=[str(path)])


def test_tuned_age_keeps_the_best_weights_on_the_sources(monkeypatch, new_cache):
    new_cache()
    monkeypatch.setattr(
        RolloutPool,
        "validate",
        lambda _, age, __: dict.fromkeys(METRICS, (age.weights or {}).get("density", 0)),
    )
    trained = preset("strategy", "age_tuned").train(small_family(), small_setup(), Workers(1))
    assert trained[0].strategy.weights == {"entropy": 0, "centrality": 0, "density": 1}


def test_a_schedule_is_among_the_candidates_of_tuned_age(monkeypatch, new_cache):
    new_cache()
    monkeypatch.setattr(
        RolloutPool, "validate", lambda _, age, __: dict.fromkeys(METRICS, age.basef == 0.8)
    )
    (trained, *_) = preset("strategy", "age_tuned").train(small_family(), small_setup(), Workers(1))
    assert (trained.strategy.basef, trained.strategy.weights) == (0.8, None)
