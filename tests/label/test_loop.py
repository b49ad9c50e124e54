"""next, add, undo and predict."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.label.support import answer, fill, label_batch, read_rows, stored, write_rows


def test_from_files_to_predictions_in_a_folder_that_moves(run, town):
    first = label_batch(run, town, 6)
    Path("edges.csv").unlink()
    Path("nodes.csv").unlink()
    shutil.move("p", "moved")
    run("next moved -n 6 --out second.csv")
    sheet = read_rows("second.csv")
    assert list(sheet[0]) == ["node", "label", "rank", "suggested", "confidence", "about", "age"]
    assert [row["rank"] for row in sheet] == list("123456")
    assert all(row["suggested"] in town.values() and not row["label"] for row in sheet)
    assert all(1 / 3 < float(row["confidence"]) <= 1 for row in sheet)
    second = fill("second.csv", town)
    run("add moved second.csv")

    run("predict moved --out all.csv")
    shutil.rmtree("moved/derived")
    run("predict moved --out all.parquet")
    table = pd.read_csv("all.csv")
    assert table.to_dict("list") == pd.read_parquet("all.parquet").to_dict("list")
    assert list(table) == ["node", "label", "confidence", "source"]
    assert table.node.tolist() == list(town)
    assert sorted(table.node[table.source == "given"]) == sorted(first + second)
    assert (table.label == table.node.map(town)).mean() > 0.95


def test_asking_again_gives_the_same_batch(run, town):
    def ask(count):
        run(f"next p -n {count} --out b.csv")
        return [row["node"] for row in read_rows("b.csv")]

    batch = ask(5)
    assert (ask(5), ask(2), ask(9)[:5]) == (batch, batch[:2], batch)
    assert len(set(ask(9))) == 9
    answer(run, {batch[0]: "arts"})
    assert batch[0] not in ask(5)
    run("undo p")
    assert ask(5) == batch


def test_skipped_nodes_are_predicted_but_never_asked_for(run, refused, town):
    answer(run, dict.fromkeys(list(town)[5:], "?") | {"n0": "arts", "n1": "sport", "n2": "Skip"})
    assert "No more are open" in run("next p --out b.csv")
    assert sorted(fill("b.csv", town)) == ["n3", "n4"]
    run("add p b.csv")
    assert "Every node has an answer" in refused("next p")
    assert "116 skipped" in run("status p")
    run("predict p")
    assert read_rows("all.csv")[2]["source"] == "predicted"


@pytest.mark.parametrize(
    "content",
    [
        b"node,label\nn1,sport\nn2,\nn5,trade\n",
        b"\xef\xbb\xbfNode;Label;confidence\r\nn1 ; Sport;0,5\r\n;;\r\nn2;;\r\nn5;TRADE;0,7\r\n",
        "My answers\n\nnote\tlabel\tnode\nsure\tsport\tn1\n\ttrade\tn5\n".encode("utf-16"),
        "node,label,note\nn1,sport,café\nn2\nn5,trade\nn1,sport\n".encode("cp1252"),
    ],
)
def test_a_sheet_however_it_was_saved(run, town, content):
    Path("sheet.csv").write_bytes(content)
    assert "Added 2 labels" in run("add p sheet.csv")
    assert stored() == {"n1": "sport", "n5": "trade"}


def test_every_bad_row_is_named_and_nothing_is_added(refused, town):
    rows = [
        ("n1", "sport"),
        ("", ""),
        ("n17x", "arts"),
        ("n2", "trde"),
        ("n1", "arts"),
        ("", "arts"),
    ]
    write_rows("s.csv", [("node", "label"), *rows])
    message = refused("add p s.csv")
    assert "row 4: Unknown node 'n17x'. The nearest is 'n17'." in message
    assert "row 5: Unknown class 'trde'. Did you mean 'trade'?" in message
    assert "row 6: Node 'n1' is 'arts' here, but 'sport' in row 2" in message
    assert "row 7: The label 'arts' has no node" in message
    assert stored() == {}


def test_changes_are_reported_and_undone_in_turn(run, refused, town):
    answer(run, {"n0": "arts", "n1": "arts"})
    assert "Changed 'n1' from 'arts' to 'sport'" in answer(run, {"n0": "arts", "n1": "sport"})
    assert "2 known already" in run("add p answers.csv")
    assert "1 answer from answers.csv" in run("undo p")
    assert stored() == {"n0": "arts", "n1": "arts"}
    run("undo p")
    assert stored() == {}
    assert "no add to take back" in refused("undo p")


def test_a_class_is_added_only_on_purpose(run, refused, town):
    write_rows("s.csv", [("node", "label"), ("n0", "law"), ("n1", "sport")])
    assert "--new-class" in refused("add p s.csv")
    many = " ".join(f"--new-class c{number}" for number in range(20))  # these widen the model
    run(f"add p s.csv --new-class law {many}")
    run("predict p")
    assert [row["label"] for row in read_rows("all.csv")[3:5]] == ["law", "sport"]
    run("undo p")
    assert "Unknown class 'law'" in refused("add p s.csv")


@pytest.mark.parametrize(
    ("typed", "names"),
    [("a,b", ["a", "b"]), ("a;b", ["a", "b"]), ("a;b,c", ["a;b", "c"])],
)
def test_classes_may_be_typed_with_commas_or_semicolons(run, town, typed, names):
    run(f"init q --edges edges.csv --classes {typed}")
    assert re.findall(r"^(\S+) +0$", run("status q"), re.MULTILINE) == names


def test_a_project_can_start_without_classes_or_features(run, town):
    shutil.rmtree("p")
    assert "no features" in run("init p --edges edges.csv")
    run("next p -n 3")
    answer(run, {"n0": "arts"}, "--new-class arts")
    assert "too early" in run("status p --html page.html")
    answer(run, dict(list(town.items())[:15]), "--new-class sport --new-class trade")
    run("predict p")
    assert sum(town[row["node"]] == row["label"] for row in read_rows("all.csv")) > 90


def test_several_labels_for_a_node(run, town):
    shutil.rmtree("p")
    run("init p --edges edges.csv --nodes nodes.csv --classes a,b,c --multilabel")
    typed = {"arts": "b; A", "sport": "c", "trade": "b,c"}
    truth = {node: typed[name] for node, name in town.items()}
    label_batch(run, truth, 21)
    label_batch(run, truth, 9, "--audit")
    answer(run, {"n0": "none"})
    assert "Mean F1 of a node: 100%" in run("status p")
    run("predict p")
    assert [row["label"] for row in read_rows("all.csv")[:4]] == ["", "c", "b;c", "a;b"]


def test_no_file_with_work_in_it_is_overwritten(run, refused, town):
    run("next p -n 4")
    fill("batch.csv", town, slice(2))
    before = {name: Path(name).read_bytes() for name in ("batch.csv", "nodes.csv")}
    for command in ("next p --out", "predict p --out"):
        assert "answers that were not added" in refused(command, "batch.csv")
        assert "is not a sheet" in refused(command, "nodes.csv")
    assert "is not a sheet" in refused("predict p --out p/nodes.parquet")
    write_rows("people.csv", [("id", "label", "phone"), ("n0", "", "123")])
    assert "is not a sheet" in refused("next p --out people.csv")
    assert "is a project already" in refused("init p --edges edges.csv")
    assert "is in use" in refused("init . --edges edges.csv")
    assert before == {name: Path(name).read_bytes() for name in before}
    run("add p batch.csv")
    run("next p -n 4")
    assert not any(row["label"] for row in read_rows("batch.csv"))


def test_mistakes_name_their_remedy(run, refused, town):
    assert "no labels to predict from" in refused("predict p")
    assert "Add labels first" in refused("next p --audit")
    assert "Make one with init" in refused("status elsewhere")
    assert "must end in .csv or .xlsx" in refused("next p --out b.pdf")
    assert "limit of 2,000" in refused("next p -n 2001")
    assert "needs the columns node and label" in refused("add p nodes.csv")
    run("next p")
    assert "has no answers" in refused("add p batch.csv")
    answer(run, {"n0": "arts"})
    run("predict p")
    assert "holds predictions" in refused("add p all.csv")
