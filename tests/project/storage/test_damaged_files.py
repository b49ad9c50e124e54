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

from graph_al import Project, UserError
from graph_al.exchange.sheets import add_sheet, write_batch
from graph_al.utils.errors import wrap_read_errors
from tests.support import damaged
from tests.town import TRUTH, fill_sheet, first_labels, label_batch, stored_labels, tell, write_town

TRIALS = int(os.environ.get("FUZZ_TRIALS", 10))


def write_every_format():
    truth = write_town(30)
    edges, nodes = pd.read_csv("edges.csv"), pd.read_csv("nodes.csv")
    edges.to_parquet("edges.parquet")
    Path("edges.csv.gz").write_bytes(gzip.compress(Path("edges.csv").read_bytes(), mtime=0))
    nx.write_graphml(nx.from_pandas_edgelist(edges), "edges.graphml")
    nx.write_gexf(nx.from_pandas_edgelist(edges), "edges.gexf")
    nx.write_gml(nx.from_pandas_edgelist(edges), "edges.gml")
    nx.write_pajek(nx.from_pandas_edgelist(edges), "edges.net")
    Path("edges.json").write_text(
        json.dumps(nx.node_link_data(nx.from_pandas_edgelist(edges), edges="links"))
    )
    nx.to_pandas_adjacency(nx.from_pandas_edgelist(edges)).to_csv("edges.matrix")
    nodes.to_excel("nodes.xlsx", index=False)
    np.save("features.npy", np.eye(30, 4))
    sp.save_npz("features.npz", sp.csr_array(np.eye(30, 4)), compressed=False)
    Path("features.json").write_text(json.dumps({node: [len(node)] for node in truth}))


def outcomes(file, attempt):
    """Yield whether `attempt` succeeds, for each of several damaged versions of `file`."""
    rng, sound = np.random.default_rng(0), Path(file).read_bytes()
    for _ in range(TRIALS):
        Path(file).write_bytes(damaged(sound, rng))
        try:
            attempt()
        except UserError:
            yield False
        else:
            yield True


@pytest.mark.parametrize(
    "file",
    [
        *(f"edges.{kind}" for kind in ("csv", "csv.gz", "parquet", "graphml", "gexf")),
        *(f"edges.{kind}" for kind in ("gml", "net", "json", "matrix")),
        *(f"nodes.{kind}" for kind in ("csv", "xlsx")),
        *(f"features.{kind}" for kind in ("npy", "npz", "json")),
    ],
)
def test_create_leaves_a_whole_project_or_none(folder, file):
    write_every_format()
    files = {"edges": "edges.csv", "nodes": "nodes.csv", file.partition(".")[0]: file}
    for succeeded in outcomes(file, lambda: Project.create("p", classes="a,b", **files)):
        assert Path("p").exists() == succeeded
        if succeeded:
            assert stored_labels() == {}
            shutil.rmtree("p")


@pytest.mark.parametrize("layout", ["csr", "csc"])
def test_an_out_of_range_index_in_sparse_features_is_refused(folder, layout):
    write_town(30)
    parts = {"data": [1.0], "indices": [10**9], "indptr": [0] + [1] * 30, "shape": [30, 30]}
    np.savez("features.npz", format=layout, **parts)
    with pytest.raises(UserError, match="indices must be < 30"):
        Project.create("p", edges="edges.csv", nodes="nodes.csv", features="features.npz")


def test_a_damaged_sheet_is_added_whole_or_not_at_all(project):
    write_batch(project, "batch.csv", 6)
    fill_sheet("batch.csv", TRUTH)
    rows = Path("batch.csv").read_text().splitlines()
    for spoiled in range(1, 7):
        lines = [row.replace(",", ",x", 1) if n == spoiled else row for n, row in enumerate(rows)]
        Path("s.csv").write_text("\n".join(lines))
        with pytest.raises(UserError, match=f"row {spoiled + 1}"):
            add_sheet(project, "s.csv")
        assert stored_labels() == {}
    for succeeded in outcomes("batch.csv", lambda: add_sheet(project, "batch.csv")):
        assert bool(stored_labels()) == succeeded
        if succeeded:
            project.undo()


@pytest.mark.parametrize(
    "file", ["answers.sqlite", "nodes.sqlite", "ends-0.npy", "values-0.npy", "details.parquet"]
)
def test_a_damaged_project_gives_no_traceback(project, file):
    label_batch(project, TRUTH, 6)

    def rebuilding():
        shutil.rmtree("p/derived", ignore_errors=True)
        Project.open("p").status()
        Project.open("p").questions(2)

    assert not all(list(outcomes(next(Path("p").rglob(file)), rebuilding)))


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE entries SET content = replace(content, 'arts', 'sport') WHERE number > 4",
        "DELETE FROM entries WHERE number = 4",
        "DELETE FROM entries WHERE number = 5",
    ],
)
def test_damage_that_leaves_a_plausible_history_is_caught(project, change):
    label_batch(project, TRUTH, 6)
    with closing(sqlite3.connect("p/answers.sqlite")) as connection:
        unguarded = "DROP TRIGGER no_UPDATE_entries; DROP TRIGGER no_DELETE_entries"
        connection.executescript(f"{unguarded}; {change}")
    with pytest.raises(UserError, match=r"answers\.sqlite is damaged"):
        Project.open("p")


def test_a_lack_of_memory_is_not_blamed_on_a_file():
    with pytest.raises(MemoryError), wrap_read_errors("a file", "Restore it from a copy."):
        raise MemoryError


@pytest.mark.parametrize("strategy", ["lookahead", "dag_pretrained"])
@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("vectors", "bit"),
        ("raw", "zeros"),
        ("diffused", "cut"),
        ("spans", "bit"),
        ("entries", "zeros"),
    ],
)
def test_damaged_channels_are_rebuilt(project, caplog, strategy, name, damage):
    project.configure(strategy=strategy)
    tell(project, first_labels(60))
    intact = Project.open(shutil.copytree("p", "intact"))
    (path,) = Path("p/derived").glob(f"*.{name}.rows")
    sound = path.read_bytes()
    head, tail = sound[: len(sound) // 2], sound[len(sound) // 2 :]
    rest = {"bit": bytes([tail[0] ^ 1]) + tail[1:], "zeros": bytes(len(tail)), "cut": b""}
    path.write_bytes(head + rest[damage])
    project = Project.open("p")
    assert project.questions(5) == intact.questions(5)
    pd.testing.assert_frame_equal(project.predict(), intact.predict())
    assert path.read_bytes() == sound
    assert "damaged" in caplog.text
