"""A stored project opens whole in every later version. Never remake a specimen.

`project-2` was made of 12 nodes, with a label for n0. Two annotators answered, an addition was
taken back, `games` was renamed to `sport`, `shops` was merged into `trade`, and an audit was
answered. Then an update put n12 in the place of n11, and two more nodes were asked for.

The other specimens have 36 nodes, an answered audit and an open batch. `project-2-team` also has
two annotators, a ruling and a program's answers, and its components were changed once.
`project-2-policy` has a copied policy. Release 5e031ef wrote those two.
"""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest

from graph_al import Project, UserError
from graph_al.exchange.sheets import add_sheet
from graph_al.presets import preset
from graph_al.project.components import build_components
from graph_al.project.operations import migration
from graph_al.project.storage import journal
from graph_al.project.team import assignments
from tests.support import ROOT
from tests.town import CLASSES, TRUTH, predicted_labels, stored_labels, write_rows

SPECIMENS = ROOT / "tests/specimens"
MADE = datetime(2026, 12, 27, 11, tzinfo=UTC)
ANSWERS = {node: TRUTH[node] for node in ("n0", "n1", "n2", "n5", "n8", "n10")} | {"n3": None}

# What the version that wrote each specimen asked and predicted.
RECORDED = json.loads((SPECIMENS / "projects.json").read_text())
KILLED_AT_COMMIT = """
import os, sqlite3
from graph_al import Project
connect = sqlite3.connect
def traced(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.execute("PRAGMA cache_size = 1")  # so that it writes before the commit
    connection.set_trace_callback(lambda sql: sql == "COMMIT" and os.kill(os.getpid(), 9))
    return connection
sqlite3.connect = traced
Project.open("p")
"""


def run_sql(statement):
    with closing(sqlite3.connect("p/answers.sqlite", isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def audit_scores(project):
    return [(audit.labels, audit.scored, audit.accuracy) for audit in project.status().audits]


def open_format_2_with(settings):
    shutil.copytree(SPECIMENS / "project-2", "p")
    with journal.open_journal(Path("p")) as opened, opened.transaction():
        opened.append("settings", settings)
    return Project.open("p")


@pytest.fixture
def specimen(folder):
    shutil.copytree(SPECIMENS / "project-2", "p")
    return Project.open("p")


def test_format_2_keeps_its_history(specimen):
    assert (stored_labels(), specimen.classes) == (ANSWERS, CLASSES)
    assert [change.number for change in specimen.changes() if change.undone] == [4]
    assert specimen.export().drop(columns="time")[1:6].to_numpy().tolist() == [
        ["n1", "sport", "first", "sure"],
        ["n2", "trade", "first", ""],
        ["n1", "sport", "second", ""],
        ["n3", "?", "second", ""],
        ["n11", "trade", "second", ""],
    ]
    status = specimen.status()
    assert (status.labelled, status.skipped, status.open, status.absent) == (6, 1, 5, 1)
    assert audit_scores(specimen) == [(4, 3, 1.0)]


def test_format_2_keeps_its_graph_and_its_open_batch(specimen, monkeypatch):
    graph = specimen._store.state().version.graph
    weights = {relation.name: set(relation.weights) for relation in graph.relations}
    assert weights == {"knows": {1.5}, "owes": {-2}}
    assert [block.kind for block in graph.blocks] == ["measurements", "counts", "embedding"]
    # On the day on which it was made, or the batch would have returned to the pool.
    monkeypatch.setattr(assignments, "datetime", Mock(now=lambda zone: MADE))
    questions = specimen.questions(2, annotator="first")
    ages = [(question.node, question.details["age"]) for question in questions]
    assert ages == [("n6", "76"), ("n9", "60")]
    assert predicted_labels(specimen) == {f"n{n}": CLASSES[n % 3] for n in range(11)} | {
        "n12": "trade"
    }


def test_format_2_accepts_further_changes(specimen):
    specimen.tell(["n4"], ["games"])
    specimen.undo(5)
    assert (stored_labels()["n4"], stored_labels()["n2"]) == ("sport", "shops")
    updated = specimen.update(edges=pd.DataFrame({"from": ["n11"], "to": ["n8"]}))
    assert (updated.returned, stored_labels()["n11"]) == (1, "trade")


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


@pytest.mark.parametrize("name", RECORDED)
def test_a_configured_project_asks_and_predicts_as_it_did(folder, name):
    shutil.copytree(SPECIMENS / name, "p")
    recorded, entries = RECORDED[name], run_sql("SELECT * FROM entries")
    project = Project.open("p")
    assert recorded["settings"].items() <= project.configure().items()
    assert audit_scores(project) == [tuple(recorded["audit"])]
    assert project.ask(3) == recorded["open_batch"]
    assert run_sql("SELECT * FROM entries") == entries
    assert run_sql("PRAGMA user_version") == [(journal.FORMAT,)]

    predictions = project.predict()
    assert predictions.label.tolist() == CLASSES * 12
    # The release fitted the model on a program's answers too, of which the team's project has some.
    tolerance = 0.03 if name == "project-2-team" else 0.01
    assert predictions.confidence.tolist() == pytest.approx(recorded["confidence"], abs=tolerance)
    project.tell(recorded["open_batch"], TRUTH)
    # Another processor's rounding may break a near tie the other way.
    # The nodes that only a program answered are open now, and may be picked too.
    reopened = predictions.node[predictions.source == "model-labelled"]
    assert len(set(project.ask(3)) & {*recorded["next_batch"], *reopened}) >= 2


@pytest.mark.parametrize("path", [*migration._FORMAT_2_PRESETS, "strategies.age:PageRank"])
def test_every_import_path_of_format_2_becomes_a_name(folder, path):
    group = "strategy" if path.startswith("strategies") else "classifier"
    settings = {"column": 1} if "Search" in path else {}
    project = open_format_2_with({group: {"_target_": f"graph_al.{path}", **settings}})
    name = path.replace(":", ".").split(".")[-1].lower().replace("anrmab", "anrmab_greedy")
    assert project.configure()[group] == {"name": name, **settings}
    assert build_components(Path("p"), project.configure())[group]


@pytest.mark.parametrize(
    ("stored", "changes"),
    [
        ({"name": "anrmab"}, {}),
        ({"name": "anrmab", "greedy": False}, {"greedy": False}),
        ({"name": "anrmab_equal"}, {"adapt": False}),
        ({"name": "anrmab_no_entropy"}, {"arms": ["centrality", "density"]}),
        ({"name": "anrmab_no_centrality"}, {"arms": ["entropy", "density"]}),
        ({"name": "anrmab_no_density", "arms": ["entropy"]}, {"arms": ["entropy"]}),
        ({"name": "anrmab_no_density"}, {"arms": ["entropy", "centrality"]}),
    ],
)
def test_anrmab_in_format_2_stays_the_greedy_variant(folder, stored, changes):
    project = open_format_2_with({"strategy": stored})
    released = preset("strategy", "anrmab", **{"advice": "percentile", "greedy": True} | changes)
    assert build_components(Path("p"), project.configure())["strategy"] == released
    project.configure(strategy="anrmab")
    assert Project.open("p").configure()["strategy"] == {"name": "anrmab"}


def test_a_users_class_keeps_its_path_and_other_code_stays_refused(folder):
    strategy, classifier = {"_target_": "mine.AGE", "basef": 1}, {"_target_": "os.mkdir"}
    settings = open_format_2_with({"strategy": strategy, "classifier": classifier}).configure()
    assert (settings["strategy"], settings["classifier"]) == (strategy, classifier)
    with pytest.raises(UserError, match="is not a class of classifier"):
        build_components(Path("p"), settings | {"strategy": {"name": "random"}})


def test_a_killed_migration_leaves_format_2_and_concurrent_ones_take_turns(folder):
    shutil.copytree(SPECIMENS / "project-2-team", "p")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_COMMIT], env=environment, check=False)
    assert (killed.returncode, run_sql("PRAGMA user_version")) == (-signal.SIGKILL, [(2,)])
    start = threading.Barrier(4)

    def stored_classifier(_):
        start.wait()
        return Project.open("p").configure()["classifier"]["name"]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(stored_classifier, range(4))) == ["gcn"] * 4
    assert run_sql("SELECT count(*) FROM amendments") == [(2,)]


@pytest.mark.parametrize(("table", "version"), [("entries", 2), ("amendments", journal.FORMAT)])
def test_altered_settings_count_as_damage_before_and_after_migration(folder, table, version):
    shutil.copytree(SPECIMENS / "project-2-team", "p")
    if version > 2:
        Project.open("p")
    run_sql(f"DROP TRIGGER no_UPDATE_{table}")
    run_sql(f"UPDATE {table} SET content = replace(content, '0.99', '0.98')")
    with pytest.raises(UserError, match="is damaged"):
        Project.open("p")
    assert run_sql("PRAGMA user_version") == [(version,)]


def test_a_read_only_project_of_format_2_opens_unless_it_holds_import_paths(folder, monkeypatch):
    shutil.copytree(SPECIMENS / "project-2", "p")
    shutil.copytree(SPECIMENS / "project-2-team", "team")
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert (stored_labels(), run_sql("PRAGMA user_version")) == (ANSWERS, [(2,)])
    with pytest.raises(UserError, match="has to be upgraded, but is read-only"):
        Project.open("team")
