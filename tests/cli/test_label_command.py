"""`graph-al label` only parses and formats, so each command is run once."""

import json
from pathlib import Path

import pytest

from graph_al import Project
from tests.support import run_command
from tests.town import TRUTH, fill_sheet, first_labels, read_rows, stored_labels, tell, write_town


def test_every_command_in_turn(run):
    write_town()
    run("init p --edges edges.csv --nodes nodes.csv --classes arts;sport;trade --seed 3")
    run("next p -n 30 --annotator first")
    asked = fill_sheet("batch.csv", TRUTH)
    run("add p batch.csv")
    assert stored_labels() == {node: TRUTH[node] for node in asked}

    status = json.loads(run("status p --json --html page.html"))
    assert (status["nodes"], status["labelled"], status["skipped"], status["open"]) == (
        120,
        30,
        0,
        90,
    )
    assert sum(row["labels"] + row["predicted"] for row in status["classes"].values()) == 120
    assert (status["warnings"], status["annotators"]["first"]["answers"]) == ([], 30)
    assert Path("page.html").read_text("utf-8").count("translate(") == 120
    assert "30 labelled" in run("status p --html page.html")

    run("rename p arts culture")
    run("merge p culture sport --into leisure")
    run("predict p --probabilities")
    assert list(read_rows("all.csv")[0])[4:] == ["p:leisure", "p:trade"]
    run("export p")
    assert len(read_rows("votes.csv")) == 30
    run("update p --edges edges.csv --undirected")
    assert run("configure p --strategy degree").count("degree") == 1
    assert len(run("history p").splitlines()) == 3
    run("undo p 3")
    run("undo p")
    assert (stored_labels(), Project.open("p").classes) == ({}, ["culture", "sport", "trade"])


def test_messages_name_flags_where_the_library_names_options(run):
    Path("ratings.csv").write_text("user,item\n1,1\n1,2\n2,1\n")
    assert "--ends" in run("init p --edges ratings.csv")
    with pytest.raises(SystemExit, match="give --nodes"):
        run("init q --edges ratings.csv --label-column y")


def test_many_labels_of_one_class_are_not_called_too_few(run, project):
    tell(project, dict.fromkeys(first_labels(50), "arts"))
    assert "at least" not in run("status p")


@pytest.mark.parametrize("words", ["graph_al.label history p", "graph_al label history p"])
def test_the_module_forms_are_the_same_commands(run, project, words):
    assert run_command(*words.split()).stdout == run("history p")
