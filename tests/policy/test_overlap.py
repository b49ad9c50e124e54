"""Tests the recognition of shared nodes by their feature rows."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from graph_al import Graph
from graph_al.data.blocks import Block
from graph_al.policy.overlap import find_shared_nodes, hash_rows
from graph_al.presets import preset

RNG = np.random.default_rng(0)
WORDS = (RNG.random((400, 300)) < 0.06).astype(float)


def graph_of(features, size=None):
    return Graph(np.array([[0, 1]]), size or features.shape[0], features)


def shared(source, target):
    return find_shared_nodes(hash_rows(graph_of(source)), graph_of(target)).tolist()


@pytest.mark.parametrize(
    "store", [np.array, sp.csr_array, lambda rows: rows / rows.sum(axis=1, keepdims=True)]
)
def test_shared_rows_are_found_in_any_order_storage_and_scale(store):
    assert shared(WORDS[:250], store(WORDS[:199:-1])) == list(range(150, 200))


def test_measurements_are_compared_before_they_are_standardised():
    values = RNG.normal(size=(100, 6))
    values[::2, 0] = np.nan
    whole = graph_of([Block("columns", "measurements", values, np.arange(100))], 120)
    part = whole.subgraph(np.arange(70, 120))
    assert find_shared_nodes(hash_rows(whole), part).tolist() == list(range(30))


def test_a_node_table_is_recognised_although_its_constant_columns_are_dropped(tmp_path):
    part = WORDS[:30].astype(int)
    assert not part.any(axis=0).all()
    table = pd.DataFrame(part).add_prefix("w").assign(label=["a", "b"] * 15)
    table.to_csv(tmp_path / "nodes.csv", index_label="id")
    files = preset("dataset", "files", nodes=str(tmp_path / "nodes.csv"), label_column="label")
    assert len(find_shared_nodes(hash_rows(graph_of(WORDS)), files.load().targets[0].graph)) == 30


def test_rows_that_many_nodes_share_are_no_evidence():
    common = np.vstack([WORDS[:20].repeat(5, axis=0), np.zeros((30, 300))])
    assert shared(np.vstack([common, WORDS[100:200]]), np.vstack([common, WORDS[200:]])) == []


def test_one_hot_ids_and_structural_features_are_no_evidence():
    assert shared(np.eye(200), np.eye(200)) == []
    featureless = Graph(RNG.integers(100, size=(400, 2)), 100)
    assert featureless.features.nnz and not hash_rows(featureless).any()


@pytest.mark.parametrize("columns", [8, 10, 12, 16, 20])
@pytest.mark.parametrize("sizes", [(2000, 2000), (5000, 200), (200, 5000)])
def test_rows_that_are_equal_by_chance_are_no_evidence(columns, sizes):
    rng = np.random.default_rng(columns)
    assert shared(*(rng.integers(2, size=(size, columns)) for size in sizes)) == []
