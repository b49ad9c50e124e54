"""Tests that `append` gives the graph of the concatenated files, and keeps every answer."""

import json
import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from graph_al import Project, UserError
from tests.support import ROOT
from tests.town import CLASSES, first_labels, stored_labels, tell


def version_of(folder):
    return Project.open(folder)._store.state().version


def assert_same_graph(folder, other):
    """Compare all stored arrays by their checksums, and the names and details."""
    ours, theirs = version_of(folder), version_of(other)
    for key in ("relations", "edge_attributes", "blocks", "columns", "shown", "checksums"):
        assert ours.description[key] == theirs.description[key]
    nodes = list(range(ours.description["nodes"]))
    assert ours.details(nodes) == theirs.details(nodes)
    assert stored_labels(folder) == stored_labels(other)


def make_tables(numbers):
    """Return 60 nodes and 200 edges, of which the last 10 and 20 are today's."""
    rng = np.random.default_rng(0)
    nodes = pd.DataFrame({"key": [f"n{i}" for i in rng.permutation(60)], "source": ["a", "b"] * 30})
    nodes["about"] = ["likes old cars a lot"] * 50 + ["likes new bikes a lot"] * 10
    nodes["topic"] = [*CLASSES * 19, "new", None, None]
    nodes["vector"] = [str(row) if row[0] > 0.1 else "" for row in rng.random((60, 3)).tolist()]
    for column in range(numbers):
        nodes[f"x{column}"] = rng.integers(0, 90, 60) / 4 * (rng.random(60) < (0.3, 1)[column < 2])
    ends = np.vstack([rng.integers(0, 50, (180, 2)), rng.integers(40, 59, (20, 2))])
    edges = pd.DataFrame(nodes.key.to_numpy()[ends], columns=["source", "target"])
    edges["weight"] = rng.integers(1, 9, 200)
    edges["time"] = [*range(1_700_000_000, 1_700_018_000, 100), *[1_700_090_000] * 20]
    return nodes, edges


@pytest.mark.parametrize("numbers", [2, 20])
def test_appending_equals_reading_the_concatenated_files(run, numbers):
    nodes, edges = make_tables(numbers)
    for name, rows in {"nodes": nodes[:50], "edges": edges[:180]}.items():
        rows.to_csv(f"{name}.csv", index=False)
    for name in "pq":
        run(f"init {name} --nodes nodes.csv --edges edges.csv --label-column topic")
    nodes.to_csv("nodes.csv", index=False)
    edges.to_csv("edges.csv", index=False)
    run("update q --nodes nodes.csv --edges edges.csv")
    edges[180:].to_csv("today.csv", index=False)
    command = "update p --append --edges today.csv --nodes"
    nodes[50:].to_csv("new nodes.csv", index=False)
    assert "Added 10 nodes" in run(command, "new nodes.csv")
    assert_same_graph("p", "q")

    again = run(command, "new nodes.csv")
    assert "every edge of today.csv already" in again and "replaces" not in again
    assert_same_graph("p", "q")


def test_a_row_for_a_stored_id_replaces_its_filled_cells(project):
    tell(project, first_labels(9))
    answers, (before,) = stored_labels(), version_of("p").details([0])
    rows = pd.DataFrame({"age": [99, 30], "id": ["n0", "z"], "about": None, "more": [1, 2]})
    updated = project.update(nodes=rows, append=True)
    assert (updated.added, updated.removed, updated.edges_removed) == (["z"], [], 0)
    assert "replaces stored values of 1 node: 'n0'" in updated.report.warnings[0]
    assert version_of("p").details([1]) == [before | {"age": "99"}]  # `z` is the shortest id
    assert stored_labels() == answers


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"nodes": pd.DataFrame({"id": ["z"], "age": [3]})}, "lacks the column 'about'"),
        ({"nodes": pd.DataFrame({"age": [0.5], "about": ["a b"]})}, "needs ids"),
        ({"nodes": "nodes.csv", "label_column": "topic"}, "Unknown column"),
        ({"features": np.ones((2, 2))}, "none that can be extended"),
        ({}, "nothing to update"),
    ],
)
def test_a_refused_append_changes_nothing(project, options, message):
    before = version_of("p").description
    with pytest.raises(UserError, match=message):
        project.update(append=True, **options)
    assert version_of("p").description == before and len(list(Path("p/graphs").iterdir())) == 1


def test_new_edges_and_rows_find_their_relation_and_kind(folder):
    Path("bought.csv").write_text("user,item,price\nu1,1,2\nu2,2,3\nu3,1,4\n")
    Path("viewed.csv").write_text("user,item\nu1,2\nu2,1\n")
    Path("users.csv").write_text("id,age,land\nu1,20,x\nu2,30,y\nu3,35,x\n")
    Path("items.csv").write_text("id,size\n1,5\n2,7\n")
    files = {"edges": ["bought.csv", "viewed.csv"], "nodes": ["users.csv", "items.csv"]}
    options = {"ends": "user,item", "target": "user", "only": "land=x", "ignore_column": "land"}
    project = Project.create("p", classes="a,b", header=True, **files, **options)
    for name in ("today.csv", "bought 2.csv", "viewed 2.csv"):
        Path(name).write_text("user,item\nu1,3\n")
    with pytest.raises(UserError, match="any of the relations 'bought', 'viewed'"):
        project.update(edges="today.csv", append=True)
    with pytest.raises(UserError, match="have 'price'"):
        project.update(edges="bought 2.csv", append=True)
    items = pd.DataFrame({"id": [3, 4], "size": 1})
    report = project.update(edges="viewed 2.csv", nodes=items, append=True).report
    assert report.relations == {"bought": 3, "viewed": 3}
    assert (report.kinds, report.targets) == ({"user": 3, "item": 4}, 2)
    users = pd.DataFrame({"id": ["u4", "u5"], "age": 9, "land": ["x", "y"]})
    assert project.update(nodes=users, append=True).report.targets == 3


def test_new_edges_are_read_with_the_stored_types(folder):
    head, old = "source,target,day,size\n", "a,b,25/01/2024,7\nb,c,26/01/2024,90\n"
    new = "c,d,01/02/2024,1500000000\n"  # alone, the day is ambiguous and the size like a time
    for name, rows in (("p", old), ("q", old + new)):
        Path("edges.csv").write_text(head + rows)
        Project.create(name, edges="edges.csv", classes="u,v")
    Path("today.csv").write_text(head + new)
    Project.open("p").update(edges="today.csv", append=True)
    assert_same_graph("p", "q")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("id,x\na,1.5\nb,2.25\n", "id;x\nc;4,5\n"),
        ("id;x\na;1,5\nb;2,25\n", "id,x\nc,4.5\n"),
    ],
)
def test_new_numbers_may_have_another_decimal_mark(folder, old, new):
    Path("old.csv").write_text(old)
    Path("new.csv").write_text(new)
    project = Project.create("p", nodes="old.csv", classes="u,v")
    project.update(nodes="new.csv", append=True)
    assert version_of("p").graph.blocks[0].values.tolist() == [[1.5], [2.25], [4.5]]
    with pytest.raises(UserError, match="'x' is no longer read as numbers"):
        project.update(nodes=pd.DataFrame({"id": ["d", "e"], "x": ["big", "small"]}), append=True)


def test_a_graph_file_extends_the_stored_attributes(folder):
    old, new = nx.Graph([("a", "b"), ("b", "c")]), nx.Graph([("c", "d")])
    nx.set_node_attributes(old, {"a": 1, "b": 2, "c": 3}, "size")
    new.nodes["d"]["size"] = 4
    nx.write_graphml(new, "today.graphml")
    for name, graph in (("p", old), ("q", nx.compose(old, new))):
        nx.write_graphml(graph, "graph.graphml")
        Project.create(name, edges="graph.graphml", classes="u,v")
    Project.open("p").update(edges="today.graphml", append=True)
    assert_same_graph("p", "q")


def test_new_features_get_the_stored_columns(folder):
    Path("words.json").write_text(json.dumps({"a": ["x", "y"], "b": ["z"]}))
    nodes, edges = pd.DataFrame({"id": ["b", "a"]}), pd.DataFrame({"source": ["a"], "target": "b"})
    project = Project.create(
        "p", edges=edges, nodes=nodes, features=["words.json", np.eye(2)], classes="u,v"
    )
    project.update(edges=edges)
    Path("new.json").write_text(json.dumps({"c": ["z", "unseen"], "d": ["x", "z"]}))
    new = pd.DataFrame({"id": ["d", "c"]})
    project.update(nodes=new, features=["new.json", np.array([[2, 3], [4, 5]])], append=True)
    words, matrix = (
        sp.csr_array(b.values).toarray().tolist() for b in version_of("p").graph.blocks
    )
    assert words == [[1, 1, 0], [0, 0, 1], [0, 0, 1], [1, 0, 1]]
    assert matrix == [[0, 1], [1, 0], [4, 5], [2, 3]]


def test_projects_of_earlier_formats(folder):
    rows = pd.DataFrame({"id": ["z"], "about": ["likes paint a lot"], "age": [30]})
    edges = pd.DataFrame({"source": ["z"], "target": "n1", "relation": "knows", "weight": 1})
    for number in (1, 2):
        shutil.copytree(ROOT / f"tests/specimens/project-{number}", f"p{number}")
    with pytest.raises(UserError, match="only in reduced form"):
        Project.open("p1").update(nodes=rows, append=True)
    for name, files in (("p1", {}), ("p2", {"nodes": rows})):
        answers, blocks = stored_labels(name), version_of(name).description["blocks"]
        updated = Project.open(name).update(edges=edges, append=True, **files)
        assert (updated.added, updated.removed, updated.edges_added) == (["z"], [], 1)
        assert updated.edges_removed == 0 and stored_labels(name) == answers
        assert version_of(name).description["blocks"] == blocks
