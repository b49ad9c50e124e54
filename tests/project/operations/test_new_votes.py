"""Tests which answers count when sheets come again, names vary, and reviewers lose their rights."""

import unicodedata
from pathlib import Path

import networkx as nx
import pytest

from graph_al import ActiveLearner, Graph, Project, UserError
from graph_al.annotations.votes import Vote
from graph_al.exchange.sheets import add_sheet, write_batch
from graph_al.project.history import encode_addition
from tests.town import TRUTH, fill_sheet, first_labels, stored_labels, tell, write_rows

SPELLINGS = ["Zoë Li", "zoë li", unicodedata.normalize("NFD", "ZOË LI"), " Zoë  Li"]


def add(project, answers, path="s.csv", **options):
    write_rows(path, [("node", "label"), *answers.items()])
    return add_sheet(project, path, **options).added


def dispute(project, node="n0"):
    project.tell([node], ["arts"], annotator="a")
    project.tell([node], ["sport"], annotator="b")


def record_as_released(project, votes, source="tell"):
    """Append votes as release 0.1 did, which kept every spelling and no checksum of a sheet."""
    project._store.record("addition", encode_addition(source, [], votes))


def test_a_longer_sheet_overturns_no_ruling(project):
    add(project, {"n0": "sport", "n1": "sport"})
    project.tell(["n0"], ["arts"], annotator="r", role="reviewer")
    added = add(project, {"n0": "sport", "n1": "sport", "n2": "trade"}, "longer.csv")
    assert (added.labels, added.known) == (1, 2)
    assert added.outdated == [("n0", ("sport",), ("arts",))]
    assert stored_labels() == first_labels(3)


@pytest.mark.parametrize("first", ["sport", "?"])
def test_an_old_sheet_reverts_no_correction_unless_asked_to(project, run, first):
    add(project, {"n0": first}, annotator="Ann")
    add(project, {"n0": "arts"}, "fix.csv", annotator="Ann")
    printed = run("add p s.csv --annotator ann")
    assert f"'n0' is {first!r} in the file, and 'arts'" in printed and "--again" in printed
    assert stored_labels() == {"n0": "arts"}
    run("add p s.csv --annotator ann --again")
    assert stored_labels() == {"n0": None if first == "?" else first}


def test_a_sheet_from_the_release_is_recognised_too(project):
    record_as_released(project, [Vote(("", "n0"), ("sport",))], "s.csv")
    tell(project, {"n0": "arts"})
    assert add(project, {"n0": "sport"}).number is None


def test_an_undone_sheet_counts_again_and_so_does_one_that_repeated_it(project):
    first = add(project, {"n0": "arts"}, "first.csv")
    add(project, first_labels(2))
    project.undo(first.number)
    assert add(project, first_labels(2)).labels == 1
    assert stored_labels() == first_labels(2)


def test_a_row_that_was_known_when_it_first_came_reverts_nothing(project):
    tell(project, {"n0": "sport"})
    assert add(project, {"n0": "sport"}).number is None
    tell(project, {"n0": "arts"})
    assert add(project, {"n0": "sport"}).outdated and stored_labels() == {"n0": "arts"}


def test_tell_always_counts(project):
    add(project, {"n0": "sport"}, annotator="a")
    tell(project, {"n0": "arts"}, annotator="a")
    assert tell(project, {"n0": "sport"}, annotator="a").labels == 1
    tell(project, {"n0": "trade"})  # this overrules the vote, which is then no longer known
    assert tell(project, {"n0": "sport"}, annotator="a").labels == 1


@pytest.mark.parametrize("name", ["a", None])
def test_a_recheck_may_confirm_a_sheet_but_the_old_sheet_is_no_ruling(project, name):
    add(project, first_labels(45) | {"n7": "trade"}, annotator=name)
    write_batch(project, "r.csv", recheck=True, annotator=name)
    assert add_sheet(project, "s.csv", annotator=name).added.number is None
    assert fill_sheet("r.csv", {"n7": "trade"}) == ["n7"]
    add_sheet(project, "r.csv")
    assert [ruling[:2] for ruling in project.rulings()] == [("n7", ("trade",))]


def test_a_sheet_can_be_added_again_as_rulings(project):
    add(project, {"n0": "arts"}, annotator="r")
    assert add(project, {"n0": "arts"}, annotator="r", role="reviewer").labels == 1


def test_a_note_is_cleared_in_the_browser_but_not_by_a_sheet_without_notes(project):
    with project.session() as session:
        session.answer("n0", ["arts"], "a", note="unsure")
        assert add(project, {"n0": "arts"}, annotator="a").number is None
        for _ in range(2):
            session.answer("n0", ["arts"], "a")
    assert project.export().note.tolist() == ["unsure", ""]


def test_all_spellings_are_one_annotator(project):
    nodes = project.ask(4, annotator=SPELLINGS[0])
    assert project.ask(4, annotator=SPELLINGS[1]) == nodes
    for node, name in zip(nodes, reversed(SPELLINGS), strict=True):
        project.tell([node], TRUTH, annotator=name)
    project.tell(["n0"], ["arts"], annotator="Zoe Li")
    annotators = project.status().annotators
    assert {name: (row.answers, row.waiting) for name, row in annotators.items()} == {
        "Zoë Li": (4, 0),
        "Zoe Li": (1, 0),
    }
    secret = project.invite(SPELLINGS[2])
    assert project.find_invitation(secret).annotator == "Zoë Li"
    project.revoke(SPELLINGS[1])
    assert not project.invited()


def test_a_learner_knows_the_spellings_too():
    graph = Graph.from_networkx(nx.path_graph(10))
    learner = ActiveLearner(graph, ["a", "b"])
    learner.tell(range(4), ["a", "b", "a", "b"], annotator=SPELLINGS)
    assert list(learner.reliabilities()) == ["Zoë Li"]
    with pytest.raises(UserError, match="two answers"):
        learner.tell([0], ["b"], annotator=SPELLINGS[1])


def test_a_project_with_several_spellings_keeps_every_vote(project):
    votes = [Vote(("", "n0"), ("sport",), "Ann"), Vote(("", "n0"), ("arts",), "ann")]
    votes += [Vote(("", "n1"), ("sport",), "Bo"), Vote(("", "n1"), ("arts",), "bo", "", "model")]
    record_as_released(project, votes)
    assert project.export().annotator.tolist() == ["Ann", "Ann", "Bo", "bo (model)"]
    assert stored_labels()["n0"] == "arts" and project.status().annotators["Bo"].answers == 1


def test_invite_takes_a_non_joiner_but_no_invisible_name(project):
    name = "\u0639\u0644\u06cc\u200c\u0631\u0636\u0627"
    assert project.find_invitation(project.invite(name)).annotator == name
    for bad in ("\u200c", "a\u202eb", "a\0"):
        with pytest.raises(UserError, match="printable"):
            project.invite(bad)


@pytest.mark.parametrize("drawn_for", ["r", None])
@pytest.mark.parametrize("demote", [Project.invite, Project.revoke])
def test_a_demoted_reviewer_cannot_rule_through_an_earlier_batch(project, drawn_for, demote):
    dispute(project)
    project.invite("r", reviewer=True)
    assert project.ask(recheck=True, annotator=drawn_for) == ["n0"]
    demote(project, "R")
    Path("s.csv").write_text("node,label,answered_as\nn0,trade,reviewer\n")
    assert add_sheet(project, "s.csv", annotator="r").added.labels == 1
    assert not project.rulings() and project.ask(recheck=True, annotator="s") == ["n0"]


def test_a_demoted_reviewer_cannot_rule_by_going_back(project):
    project.invite("r", reviewer=True)
    with project.session() as session:
        session.answer("n0", ["arts"], "r", role="reviewer")
        project.invite("r")
        session.answer("n0", ["sport"], "r")
        assert stored_labels() == {"n0": "arts"}
        project.invite("r", reviewer=True)
        session.answer("n0", ["trade"], "r")
    assert [ruling.label for ruling in project.rulings()] == [("trade",)]


def test_a_person_cannot_answer_under_a_programs_name(project):
    project.tell(["n0"], ["arts"], annotator="GPT", role="model")
    with project.session() as session:
        for attempt in (
            lambda: project.tell(["n1"], ["arts"], annotator="gpt"),
            lambda: add(project, {"n1": "arts"}, annotator="GPT", role="person"),
            lambda: session.answer("n1", ["arts"], "gpt"),
            lambda: project.invite("gpt"),
        ):
            with pytest.raises(UserError, match="has answered as a model"):
                attempt()
    assert len(project.export()) == 1
