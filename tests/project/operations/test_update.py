"""Tests that an update replaces the graph, and keeps every answer, skip and audit."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from graph_al import Project, UserError
from tests.town import (
    CLASSES,
    TRUTH,
    first_labels,
    label_batch,
    predicted_labels,
    stored_labels,
    tell,
)


@pytest.fixture
def town(project):
    return pd.read_csv("edges.csv"), pd.read_csv("nodes.csv")


def test_nodes_leave_and_return_with_their_answers(project, town):
    edges, nodes = town
    tell(project, first_labels(9) | {"n9": None})
    label_batch(project, TRUTH, 10, audit=True)
    answers, audit = stored_labels(), project.status().audit

    gone = ["n0", "n9"]
    fewer = edges[~edges.isin(gone).any(axis=1)]
    updated = project.update(edges=fewer, nodes=nodes[~nodes.id.isin(gone)][::-1])
    assert (updated.removed, updated.added, updated.absent) == (gone, [], 2)
    assert (updated.edges_added, updated.edges_removed) == (
        0,
        project.report.edges - updated.report.edges,
    )
    assert stored_labels() == {node: answer for node, answer in answers.items() if node not in gone}
    status = project.status()
    assert (status.audits[0].accuracy, status.audit, status.absent) == (audit.accuracy, None, 2)
    assert len(project.export()) == len(answers)

    assert project.update(edges="edges.csv", nodes="nodes.csv").returned == 2
    assert (stored_labels(), project.status().audit) == (answers, audit)


def test_what_is_left_out_stays_as_it_was(project, town):
    tell(project, first_labels(9))
    before = project.predict(probabilities=True)
    Path("nodes.csv").unlink()
    project.update(edges="edges.csv")
    pd.testing.assert_frame_equal(project.predict(probabilities=True), before, atol=1e-3)
    Path("edges.csv").unlink()
    project.update(nodes=town[1])
    pd.testing.assert_frame_equal(project.predict(probabilities=True), before, atol=1e-3)

    new = pd.DataFrame({"source": "new", "target": ["n1", "n4", "n7"]})
    updated = project.update(edges=[town[0], new])
    assert (updated.added, updated.edges_added, predicted_labels(project)["new"]) == (
        ["new"],
        3,
        "sport",
    )
    assert project.questions(1)[0].details.keys() == {"about", "age"}


def test_files_are_read_as_before_unless_told_otherwise(town):
    edges, nodes = town
    table = nodes.assign(secret=nodes.id.map(TRUTH), kind=["arts"] + [""] * 119)
    options = {"ignore_column": "secret", "label_column": "kind", "classes": CLASSES}
    project = Project.create("q", edges=edges, nodes=table, **options)
    assert project.update(nodes=table).report.features == project.report.features
    assert (
        project.update(nodes=table, ignore_column=["secret", "age"]).report.features
        == project.report.features - 1
    )
    with pytest.raises(UserError, match="give `nodes` with it"):
        project.update(edges=edges, ignore_column="about")


def test_a_label_column_adds_new_labels_and_overrules_nobody(town):
    edges, nodes = town

    def table(*labels):
        return nodes.assign(kind=[*labels] + [""] * (120 - len(labels)))

    project = Project.create("q", edges=edges, nodes=table("a", "a", "a"), label_column="kind")
    project.tell(["n0", "n3"], ["b", "b"], new_classes=["b"])
    updated = project.update(nodes=table("a", "c", "", "a", "a"))
    assert stored_labels("q") == {"n0": "b", "n1": "c", "n2": "a", "n3": "b", "n4": "a"}
    assert (updated.labels, updated.new_classes) == (2, ["c"])
    assert "'n3'" in updated.report.warnings[0]


def test_answers_follow_their_nodes_into_a_kind(folder):
    ratings = pd.DataFrame({"user": [1, 1, 2], "item": [1, 2, 3]})
    project = Project.create("p", edges=ratings, classes="a,b")
    project.tell([1, 3], ["a", "b"])
    with pytest.raises(UserError, match="Name the `target`"):
        project.update(edges=ratings, ends="user,item")
    updated = project.update(edges=ratings, ends="user,item", target="item")
    assert (updated.report.nodes, updated.absent, stored_labels()) == (5, 0, {"1": "a", "3": "b"})
    assert project.update(edges=ratings[:2]).report.kinds == {"item": 2, "user": 1}


def test_a_graph_file_replaces_its_attributes_but_no_node_table(project, town):
    graph = nx.from_pandas_edgelist(town[0])
    nx.write_graphml(graph, "g.graphml")
    assert project.update(edges="g.graphml").report.features == project.report.features
    other = Project.create("q", edges="g.graphml")
    graph.remove_node("n0")
    nx.set_node_attributes(graph, dict(graph.degree), "size")
    nx.write_graphml(graph, "g.graphml")
    updated = other.update(edges="g.graphml")
    assert (updated.removed, updated.report.features) == (["n0"], 1)


def test_kept_features_do_not_keep_a_removed_node(town):
    edges, nodes = town
    project = Project.create("q", edges=edges, nodes=nodes, features=np.arange(120.0)[:, None])
    updated = project.update(edges=edges.replace("n0", "new"), nodes=nodes.replace("n0", "new"))
    assert (updated.removed, updated.added) == (["n0"], ["new"])
    assert "`features`" in updated.report.warnings[0]
    version = project._store.state().version
    kept = version.graph.blocks[-1]
    assert kept.values.ravel().tolist() == list(range(1, 120))
    assert [version.index.name_at(node) for node in kept.nodes] == [f"n{i}" for i in range(1, 120)]


def test_indicator_label_columns_follow_a_renamed_class(town):
    edges, nodes = town
    table = nodes.assign(a=[1, 0] + [None] * 118, b=[0, 1] + [None] * 118)
    project = Project.create("q", edges=edges, nodes=table, label_column=["a", "b"])
    project.rename_class("a", "z")
    assert project.update(nodes=table).labels == 0
    assert (project.classes, stored_labels("q")) == (["z", "b"], {"n0": "z", "n1": "b"})


def test_ids_that_were_only_respelled_are_pointed_out(folder):
    edges = pd.DataFrame({"from": [1, 2], "to": [2, 3]})
    project = Project.create("p", edges=edges)
    edges.astype(float).to_csv("e.csv", index=False)
    assert "'1' and '1.0'" in project.update(edges="e.csv").report.warnings[0]


def test_votes_for_two_kinds_stay_apart_after_their_nodes_have_left(folder):
    ratings = pd.DataFrame({"user": [1, 2], "item": [1, 2]})
    project = Project.create("p", edges=ratings, ends="user,item", classes="a,b")
    project.tell(["user:1", "item:1"], ["a", "b"])
    project.update(edges=ratings[1:])
    assert project.export().node.tolist() == ["user:1", "item:1"]


def test_a_refused_update_changes_nothing(project):
    tell(project, first_labels(3))
    before, files = project.predict(), set(Path("p/graphs").iterdir())
    Path("bad.csv").write_text("source,target\nn0,\n")
    for options in ({"edges": "bad.csv"}, {}, {"edges": "edges.csv", "multilabel": True}):
        with pytest.raises(UserError):
            project.update(**options)
    assert Project.open("p").predict().equals(before)
    assert set(Path("p/graphs").iterdir()) == files


def test_a_column_that_was_ignored_can_become_the_labels(town, run):
    town[1].assign(topic=TRUTH.values()).to_csv("topics.csv", index=False)
    run(
        "init q --edges edges.csv --nodes topics.csv --ignore-column topic --classes",
        ",".join(CLASSES),
    )
    with pytest.raises(UserError, match='give `ignore_column` as ""'):
        Project.open("q").update(nodes="topics.csv", label_column="topic")
    output = run("update q --nodes topics.csv --label-column topic --ignore-column", "")
    assert "brought 120 new answers" in output and " given" not in output
