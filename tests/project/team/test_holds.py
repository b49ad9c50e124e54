"""Tests that a node is reserved for an annotator only while that serves a purpose."""

import pytest

from tests.town import TRUTH, first_labels, tell


def waiting(project, name):
    annotator = project.status().annotators.get(name)
    return annotator.waiting if annotator else 0


@pytest.mark.parametrize("is_invited", [True, False])
def test_revoking_ends_the_holds(project, is_invited):
    project.configure(overlap=0)
    if is_invited:
        project.invite("a")
    project.ask(120, annotator="a")
    project.revoke("a")
    assert len(project.ask(120, annotator="b")) == 120


def test_answers_under_another_name_end_the_holds_until_they_are_undone(project):
    nodes = project.ask(10, annotator="a")
    project.tell(nodes[:8], TRUTH, annotator="b")
    assert waiting(project, "a") == 2
    project.undo()
    assert waiting(project, "a") == 10


def test_a_recheck_that_another_answered_is_free_and_its_late_answer_is_a_ruling(project):
    for name, label in (("a", "arts"), ("b", "sport")):
        project.tell(["n0"], [label], annotator=name)
    project.ask(recheck=True, annotator="r")
    project.tell(["n0"], ["arts"], annotator="c")
    assert project.ask(recheck=True, annotator="s") == ["n0"]
    project.tell(["n0"], ["trade"], annotator="r")
    assert len(project.rulings()) == 1 and waiting(project, "s") == 0


def test_a_second_opinion_is_still_awaited_after_the_first_is_given_or_changed(project):
    project.configure(overlap=1)
    nodes = project.ask(3, annotator="a")
    assert set(project.ask(3, annotator="b")) == set(nodes)
    for label in ("arts", "sport"):
        project.tell(nodes, [label] * 3, annotator="a")
    assert waiting(project, "b") == 3


def test_a_new_audit_ends_the_holds_of_the_last(project):
    tell(project, first_labels(6))
    first = project.ask(30, audit=True, annotator="a")
    project.tell([next(node for node in list(TRUTH)[6:] if node not in first)], TRUTH)
    project.ask(5, audit=True, annotator="a")
    assert waiting(project, "a") == 5 and len(project.ask(120)) == 108
