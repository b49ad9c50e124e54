"""Tests that labels which a source shares with the scored graph are counted or refused."""

from dataclasses import replace

import numpy as np
import pytest

from graph_al import Graph, UserError
from graph_al.data.dataset import LabelledGraph
from graph_al.policy.policy import Policy
from graph_al.policy_training.base import prepare_strategy
from graph_al.presets import preset
from graph_al.strategies.dag import DAG
from graph_al.testing.samples import small_data, small_family, small_setup
from graph_al.utils.parallel import Workers
from tests.support import BRIEF_TRAINING, ROOT, alone, write_sparse_npz

DATA, SETUP = small_data(), small_setup()
RINGS = BRIEF_TRAINING | {"state": {"structure": "rings"}}


def cut(data, nodes, dropped_edges=0):
    graph = data.graph.subgraph(nodes)
    edges = np.argwhere(np.triu(graph.adjacency.toarray()))[dropped_edges:]
    edited = Graph(edges, len(graph), graph.features)
    return LabelledGraph.of("part", edited, data.labels[nodes].argmax(axis=1))


def write(data, path):
    graph, classes = data.graph, data.labels.argmax(axis=1)
    return str(write_sparse_npz(path, graph.adjacency, graph.features, classes))


def train(name, dataset, **changes):
    return preset("strategy", name, **changes).train(dataset, SETUP, Workers(1))


@pytest.mark.parametrize(("nodes", "dropped"), [(np.arange(90)[::-1], 0), (np.arange(120), 3)])
def test_a_part_or_an_edited_copy_of_a_source_is_counted_or_refused(nodes, dropped, tmp_path):
    (trained,) = train("dag_single", alone(DATA), **RINGS)
    trained.policy.save(path := tmp_path / "policy.npz")
    part = alone(cut(DATA, nodes, dropped))
    (applied,) = train("dag_single", part, policy=str(path))
    assert sorted(nodes[applied.target_labels_seen]) == sorted(
        {*nodes} & {*trained.target_labels_seen}
    )
    assert applied.leaking_sources == [DATA.name] * bool(
        np.isin(SETUP.test_nodes(part.targets[0]), applied.target_labels_seen).any()
    )
    with pytest.raises(UserError, match=f"was trained on {DATA.name}, which is part"):
        train("dag_joint", part, policy=str(path))
    with pytest.raises(UserError, match="source whole is a graph that is being scored"):
        train("dag_joint", part, sources=[write(DATA, tmp_path / "whole.npz")])


def test_a_default_source_that_shares_any_nodes_is_left_out(tmp_path):
    parts = {"near": np.arange(40, 120), "far": np.arange(60, 120)}
    files = [write(cut(DATA, nodes), tmp_path / f"{name}.npz") for name, nodes in parts.items()]
    method = preset("strategy", "dag_joint", fallback_sources=files)
    graphs = method.source_graphs(alone(cut(DATA, np.arange(60))), SETUP)
    assert [data.name for data in graphs.all] == ["far"]


@pytest.mark.parametrize(
    ("name", "brief"),
    [
        ("dag_distill", RINGS),
        ("age_tuned", {"grid": 1, "basefs": [], "validation_runs": 3}),
        ("gpa", {"episodes": 4, "episodes_per_split": 2, "validation_runs": 2, "final_epochs": 5}),
    ],
)
def test_nodes_that_a_family_shares_are_reported_and_not_refused(name, brief):
    family = small_family()
    sharing = cut(family.validation[0], np.arange(110)[::-1])
    shares, apart = train(name, replace(family, targets=[sharing, family.targets[0]]), **brief)
    assert len(shares.target_labels_seen) > 20 and "shares nodes with sbm_2," in shares.note
    assert (apart.target_labels_seen, apart.note) == ([], "")


def test_the_shipped_policy_recognises_a_part_of_cora_and_no_stranger(real_data):
    real_data("cora")
    cora, strategy = (
        preset("dataset", "cora").load().targets[0],
        preset("strategy", "dag_pretrained"),
    )
    trained = prepare_strategy(strategy, cut(cora, np.arange(1000, 2000)), SETUP)
    assert 690 < len(trained.target_labels_seen) < 720  # Cora's test nodes start at 1708
    assert "shares nodes with cora," in trained.note
    assert prepare_strategy(strategy, DATA, SETUP).target_labels_seen == []


def test_the_shipped_policy_has_a_hash_for_each_label_that_it_read():
    for source in preset("strategy", "dag_pretrained").policy.sources:
        assert len(source.row_hashes) == len(source.labels_seen)
        assert source.row_hashes.any() == (source.name != "europe")  # which has no features


def test_an_earlier_format_says_that_it_cannot_tell(tmp_path):
    Policy.load(ROOT / "tests/specimens/policy-4.npz").save(tmp_path / "again.npz")
    trained = prepare_strategy(DAG.load(tmp_path / "again.npz"), small_data(seed=7), SETUP)
    assert "would go unnoticed" in trained.note
