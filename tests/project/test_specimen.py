"""A stored project of format 2 opens whole in every later version. Never remake the specimen.

It was made of 12 nodes, with a label for n0. Two annotators answered, an addition was taken back,
`games` was renamed to `sport`, `shops` was merged into `trade`, and an audit was answered. Then an
update put n12 in the place of n11, and two more nodes were asked for.
"""

import shutil
from datetime import UTC, datetime
from unittest.mock import Mock

import pandas as pd
import pytest

from graph_al import Project
from graph_al.exchange.sheets import add_sheet
from graph_al.project.team import assignments
from tests.support import ROOT
from tests.town import CLASSES, TRUTH, predicted, stored, write_rows

SPECIMENS = ROOT / "tests/specimens"
MADE = datetime(2026, 12, 27, 11, tzinfo=UTC)
ANSWERS = {node: TRUTH[node] for node in ("n0", "n1", "n2", "n5", "n8", "n10")} | {"n3": None}


@pytest.fixture
def specimen(folder):
    shutil.copytree(SPECIMENS / "project-2", "p")
    return Project.open("p")


def test_its_history(specimen):
    assert (stored(), specimen.classes) == (ANSWERS, CLASSES)
    assert [own.number for own in specimen.changes() if own.undone] == [4]
    assert specimen.export().drop(columns="time")[1:6].to_numpy().tolist() == [
        ["n1", "sport", "first", "sure"],
        ["n2", "trade", "first", ""],
        ["n1", "sport", "second", ""],
        ["n3", "?", "second", ""],
        ["n11", "trade", "second", ""],
    ]
    status = specimen.status()
    assert (status.labelled, status.skipped, status.open, status.absent) == (6, 1, 5, 1)
    assert [(own.labels, own.scored, own.accuracy) for own in status.audits] == [(4, 3, 1.0)]


def test_its_graph_and_its_open_batch(specimen, monkeypatch):
    graph = specimen.store.state().version.graph
    assert {own.name: set(own.weights) for own in graph.relations} == {"knows": {1.5}, "owes": {-2}}
    assert [own.kind for own in graph.blocks] == ["measurements", "counts", "embedding"]
    # On the day on which it was made, or the batch would have returned to the pool.
    monkeypatch.setattr(assignments, "datetime", Mock(now=lambda zone: MADE))
    questions = specimen.questions(2, annotator="first")
    assert [(own.node, own.details["age"]) for own in questions] == [("n6", "76"), ("n9", "60")]
    assert predicted(specimen) == {f"n{n}": CLASSES[n % 3] for n in range(11)} | {"n12": "trade"}


def test_work_goes_on(specimen):
    specimen.tell(["n4"], ["games"])
    specimen.undo(5)
    assert (stored()["n4"], stored()["n2"]) == ("sport", "shops")
    updated = specimen.update(edges=pd.DataFrame({"from": ["n11"], "to": ["n8"]}))
    assert (updated.returned, stored()["n11"]) == (1, "trade")


def test_a_sheet_of_format_1_does_not_pass_the_users_columns_off_as_votes(folder):
    shutil.copytree(SPECIMENS / "project-1", "p")
    details = pd.read_parquet("p/nodes.parquet")
    details.rename(columns={"age": "annotator", "about": "note"}).to_parquet("p/nodes.parquet")
    write_rows(
        "s.csv", [("node", "label", "rank", "note", "annotator"), ("n9", "arts", 1, "x", 60)]
    )
    project = Project.open("p")
    add_sheet(project, "s.csv")
    assert project.changes()[-1].votes[0][1:4] == (("arts",), "", "")
