"""Fuzzing: a damaged file is read or refused, and a refusal changes nothing."""

import gzip
import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from tests.label.support import label_batch, stored, write_town
from tests.support import damaged

TRIALS = int(os.environ.get("FUZZ_TRIALS", 10))


def write_every_format():
    truth = write_town(30)
    edges, nodes = pd.read_csv("edges.csv"), pd.read_csv("nodes.csv")
    edges.to_parquet("edges.parquet")
    Path("edges.csv.gz").write_bytes(gzip.compress(Path("edges.csv").read_bytes(), mtime=0))
    nx.write_graphml(nx.from_pandas_edgelist(edges), "edges.graphml")
    nx.write_gexf(nx.from_pandas_edgelist(edges), "edges.gexf")
    nodes.to_excel("nodes.xlsx", index=False)
    np.save("features.npy", np.eye(30, 4))
    sp.save_npz("features.npz", sp.csr_array(np.eye(30, 4)), compressed=False)
    Path("features.json").write_text(json.dumps({node: [len(node)] for node in truth}))


def outcomes(run, file, line):
    """Whether `line` succeeded, for each damaged version of `file`."""
    rng, sound = np.random.default_rng(0), Path(file).read_bytes()
    for _ in range(TRIALS):
        Path(file).write_bytes(damaged(sound, rng))
        try:
            run(line)
        except SystemExit as stop:
            assert stop.code.startswith("Error: ")
            yield False
        else:
            yield True


@pytest.mark.parametrize(
    "file",
    [
        *(f"edges.{kind}" for kind in ("csv", "csv.gz", "parquet", "graphml", "gexf")),
        *(f"nodes.{kind}" for kind in ("csv", "xlsx")),
        *(f"features.{kind}" for kind in ("npy", "npz", "json")),
    ],
)
def test_init_leaves_a_whole_project_or_none(run, file):
    write_every_format()
    files = {"edges": "edges.csv", "nodes": "nodes.csv", file.partition(".")[0]: file}
    options = " ".join(f"--{option} {name}" for option, name in files.items())
    for succeeded in outcomes(run, file, f"init p --classes a,b {options}"):
        assert Path("p").exists() == succeeded
        if succeeded:
            assert stored() == {}
            shutil.rmtree("p")


@pytest.mark.parametrize("layout", ["csr", "csc"])
def test_a_stray_index_in_sparse_features_is_refused(refused, layout):
    write_town(30)
    parts = {"data": [1.0], "indices": [10**9], "indptr": [0] + [1] * 30, "shape": [30, 30]}
    np.savez("features.npz", format=layout, **parts)
    line = "init p --classes a,b --edges edges.csv --nodes nodes.csv --features features.npz"
    assert "indices must be < 30" in refused(line)


def test_add_takes_a_damaged_sheet_whole_or_not_at_all(run, town):
    label_batch(run, town, 6)
    run("undo p")
    for succeeded in outcomes(run, "batch.csv", "add p batch.csv"):
        if succeeded and stored():
            run("undo p")
        assert stored() == {}


@pytest.mark.parametrize("file", ["answers.sqlite", "edges.npz", "features.npy", "nodes.parquet"])
def test_a_damaged_project_gives_no_traceback(run, town, file):
    label_batch(run, town, 6)

    def rebuilding(line):
        shutil.rmtree("p/derived", ignore_errors=True)
        run("status p")
        run(line)

    assert not all(list(outcomes(rebuilding, f"p/{file}", "next p -n 2 --out next.csv")))


@pytest.mark.parametrize(
    "change",
    [
        "node = 'x' WHERE rowid = 1",
        "classes = '[\"a'",
        "classes = '7'",
    ],
)
def test_values_that_sqlite_cannot_check_are_blamed_on_the_history(run, refused, town, change):
    label_batch(run, town, 6)
    with closing(sqlite3.connect("p/answers.sqlite")) as connection:
        connection.executescript(f"DROP TRIGGER no_UPDATE_answers; UPDATE answers SET {change}")
    assert "answers.sqlite is damaged" in refused("predict p --out all.csv")


def test_a_fault_of_ours_is_not_blamed_on_a_sound_history(run, town, monkeypatch):
    label_batch(run, town, 6)
    monkeypatch.setattr("graph_al.label.model.Model.predict", lambda *_: {}["ours"])
    with pytest.raises(KeyError, match="ours"):
        run("predict p --out all.csv")


@pytest.mark.parametrize("spoil", [lambda x: x * 1e30, lambda x: x * np.nan, lambda x: x[1:]])
def test_impossible_stored_features_are_refused(refused, town, spoil):
    np.save("p/features.npy", spoil(np.load("p/features.npy")))
    shutil.rmtree("p/derived")
    assert "features.npy" in refused("next p --out next.csv")


@pytest.mark.parametrize("value", [np.nan, 1e30, 5.0])
def test_damaged_channels_are_rebuilt(run, town, value):
    label_batch(run, town, 6)
    run("predict p --out before.csv")
    (path,) = Path("p/derived").glob("*.npy")
    vectors = np.load(path)
    vectors[0, 3] = value
    np.save(path, vectors)
    run("predict p --out after.csv")
    assert Path("after.csv").read_text() == Path("before.csv").read_text()
