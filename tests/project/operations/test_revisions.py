"""Tests undoing merges, withdrawing rulings, removing classes, and what the commands say of it."""

import pytest

from graph_al import Project, UserError
from graph_al.exchange.sheets import add_sheet
from graph_al.project.operations import update
from tests.town import CLASSES, TRUTH, first_labels, stored_labels, tell, write_rows, write_town


def add(project, answers, **options):
    write_rows("s.csv", [("node", "label"), *answers.items()])
    return add_sheet(project, "s.csv", **options).added


@pytest.mark.parametrize("record", [add, tell])
def test_an_answer_gets_its_class_back_when_a_merge_is_undone(project, record):
    record(project, {"n0": "sport", "n3": "trade"})
    project.rename_class("trade", "shops")
    merge = project.merge_classes(["shops"], into="sport")
    added = record(project, {"n0": "shops", "n1": "sport", "n2": "Trade", "n3": "trade"})
    assert (added.labels, set(stored_labels().values())) == (3, {"sport"})
    assert project.classes == ["arts", "sport"]
    project.undo(merge.number)
    assert stored_labels() == {"n0": "shops", "n1": "sport", "n2": "shops", "n3": "shops"}


def test_a_multilabel_answer_gets_its_classes_back_too(folder):
    write_town()
    project = Project.create("p", edges="edges.csv", classes=CLASSES, multilabel=True)
    merge = project.merge_classes(["sport", "trade"], into="other")
    add(project, {"n0": "trade;sport"})
    project.tell(["n1"], [["trade", "arts"]])
    assert stored_labels() == {"n0": "other", "n1": "arts;other"}
    project.undo(merge.number)
    assert stored_labels() == {"n0": "sport;trade", "n1": "arts;trade"}


@pytest.mark.parametrize("is_concurrent", [True, False])
@pytest.mark.parametrize("edit", ["rename", "merge"])
def test_an_update_brings_no_old_class_back(project, monkeypatch, edit, is_concurrent):
    def edit_classes(*_):
        if edit == "rename":
            Project.open("p").rename_class("trade", "shops")
        else:
            Project.open("p").merge_classes(["trade"], into="sport")

    if is_concurrent:
        monkeypatch.setattr(update, "validate_components", edit_classes)
    else:
        edit_classes()
    write_rows("known.csv", [("id", "y"), *TRUTH.items()])
    project.update(nodes="known.csv", label_column="y", classes=CLASSES)
    assert "trade" not in project.classes
    assert stored_labels()["n2"] == ("shops" if edit == "rename" else "sport")
    if edit == "merge":
        project.undo(2)
        assert stored_labels() == TRUTH


def test_one_ruling_of_a_sheet_is_withdrawn(project, run):
    tell(project, first_labels(2), annotator="a")
    rulings = dict.fromkeys(["n0", "n1", "n2"], "trade")
    add(project, rulings, annotator="r", role="reviewer")
    assert "Changed 'n0' from 'trade' to 'arts'" in run("withdraw p n0")
    assert project.withdraw_ruling("n2").corrections == (("n2", ("trade",), None),)
    assert add(project, rulings, annotator="r", role="reviewer").number is None
    assert stored_labels() == {"n0": "arts", "n1": "trade"}
    assert [ruling.node for ruling in project.rulings()] == ["n1"]
    with pytest.raises(UserError, match="no ruling"):
        project.withdraw_ruling("n0")
    project.undo(4)
    assert stored_labels()["n0"] == "trade"


def test_a_withdrawal_takes_the_reviewers_earlier_versions_but_nobody_elses(project):
    for name, label in (("r", "arts"), ("s", "sport"), ("s", "trade")):
        project.tell(["n0"], [label], annotator=name, role="reviewer")
    project.withdraw_ruling("n0")
    assert stored_labels() == {"n0": "arts"}
    project.undo(4)
    project.undo(3)
    assert [ruling.annotator for ruling in project.rulings()] == ["r"]


def test_a_class_is_removed_and_loses_no_answer_by_default(project, run):
    tell(project, {"n0": "arts", "n1": "sprot"}, new_classes=["sprot", "unused"])
    project.ask(50, annotator="a")
    assert project.remove_class("Unused").corrections == ()
    with pytest.raises(SystemExit, match=r"'n1'.*--with-answers"):
        run("remove-class p sprot")
    assert "from 'sprot' to no label" in run("remove-class p sprot --with-answers")
    assert (project.classes, stored_labels()) == (CLASSES, {"n0": "arts"})
    assert ["sprot"] not in [q.suggested for q in project.questions(50, annotator="a")]
    project.undo(4)
    assert stored_labels()["n1"] == "sprot"
    tell(project, {"n1": "sport"})
    project.remove_class("sprot")
    assert (project.classes, stored_labels()) == (CLASSES, first_labels(2))


def test_a_former_name_does_not_remove_the_class_that_it_went_into(project):
    project.merge_classes(["trade"], into="sport")
    with pytest.raises(UserError, match="Unknown class"):
        project.remove_class("trade")


def test_history_says_who_answered_and_undo_says_what_changed(project, run):
    tell(project, first_labels(3), annotator="Ann")
    tell(project, {"n1": "arts"}, annotator="ann")
    _, several, single = run("history p").splitlines()
    assert several.endswith("3 answers from tell by 'Ann'")
    assert single.endswith("1 answer from tell by 'Ann' ('arts' for 'n1')")
    assert run("undo p").splitlines()[1:] == ["Changed 'n1' from 'arts' to 'sport'"]
