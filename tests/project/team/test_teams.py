"""Tests assignments, overlap, weighted votes, rulings, and programs as annotators."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from graph_al import Project, UserError
from graph_al.project.storage import journal
from tests.town import (
    CLASSES,
    TRUTH,
    fill_sheet,
    first_labels,
    predicted_labels,
    read_rows,
    stored_labels,
    tell,
    write_rows,
)

WRONG = {node: CLASSES[(CLASSES.index(label) + 1) % 3] for node, label in TRUTH.items()}


def test_annotators_get_separate_nodes_except_for_a_tenth(project):
    with ThreadPoolExecutor(3) as pool:
        batches = list(pool.map(lambda name: Project.open("p").ask(20, annotator=name), "abc"))
    assert [len(set(batch)) for batch in batches] == [20] * 3
    assert len(set().union(*batches)) == 56
    assert not set(project.ask(20)) & set().union(*batches)
    assert project.status().annotators["b"].waiting == 20


def test_unanswered_nodes_come_first_and_return_to_the_pool_in_time(project, monkeypatch):
    project.configure(overlap=0)
    with monkeypatch.context() as patch:
        patch.setattr(journal, "utc_now", lambda: "2020-01-01T00:00:00+00:00")
        project.ask(120, annotator="absent")
    mine = project.ask(100, annotator="a")
    project.tell(mine[:10], TRUTH, annotator="a")
    assert project.ask(95, annotator="a")[:90] == mine[10:]
    assert len(project.ask(50, annotator="b")) == 15
    with pytest.raises(UserError, match="wait for other annotators"):
        project.ask(1, annotator="c")
    project.configure(hold_hours=0)
    assert len(project.ask(120, annotator="c")) == 110


def test_a_second_opinion_is_not_shown_the_first(project):
    project.configure(overlap=1)
    nodes = project.ask(10, annotator="a")
    project.tell(nodes, TRUTH, annotator="a")
    questions = project.questions(10, annotator="b")
    assert {question.node: question.suggested for question in questions} == dict.fromkeys(nodes)


def test_agreement_is_krippendorffs(project):
    answers = {"a": "0 1 0 0 0 0 0 0 1 0", "b": "1 1 1 0 0 1 0 0 0 0"}
    for name, row in answers.items():
        project.tell(
            first_labels(10), [CLASSES[int(digit)] for digit in row.split()], annotator=name
        )
    agreement = project.status().agreement
    assert (agreement.nodes, agreement.share, round(agreement.alpha, 3)) == (10, 0.6, 0.095)


def test_one_sound_annotator_outweighs_two_bad_ones(project, run):
    nodes = list(TRUTH)
    project.tell(nodes[:60], TRUTH, annotator="sound")
    for name, assigned in (("bad", nodes[59:75]), ("worse", nodes[59:60] + nodes[75:90])):
        added = project.tell(assigned, WRONG, annotator=name)
    assert (
        stored_labels()["n59"] == predicted_labels(project)["n59"] == TRUTH["n59"]
        and not added.corrections
    )
    status = project.status()
    assert (
        status.annotators["bad"].reliability < 0.5 < 0.95 < status.annotators["sound"].reliability
    )
    assert "answers of 'worse' seem wrong" in run("status p")


def test_a_skip_erases_only_the_same_annotators_answer(project):
    project.tell(["n0", "n1"], ["arts", "sport"], annotator="a")
    project.tell(["n0"], [None], annotator="b")
    project.tell(["n1"], [None], annotator="a")
    assert stored_labels() == {"n0": "arts", "n1": None}


@pytest.mark.parametrize("reviewer", ["--annotator r", ""])
def test_a_recheck_ends_in_rulings_that_later_votes_do_not_change(project, run, reviewer):
    tell(project, first_labels(45) | {"n7": "trade"}, annotator="a")
    for name in "bc":
        project.tell(["n0"], ["sport"], annotator=name)
    run(f"next p --recheck {reviewer}")
    assert fill_sheet("batch.csv", TRUTH | {"n0": "trade"}) == ["n0", "n7"]
    assert "Added 2 labels" in run("add p batch.csv") and "2 known" in run("add p batch.csv")
    for name in "def":
        project.tell(["n0"], ["sport"], annotator=name)
    assert (stored_labels()["n0"], stored_labels()["n7"], project.status().disputed) == (
        "trade",
        "sport",
        0,
    )
    with pytest.raises(UserError, match="No answer is disputed"):
        project.ask(recheck=True)
    project.tell(["n0"], ["arts"], annotator="s", role="reviewer")
    assert stored_labels()["n0"] == "arts"
    project.undo()
    assert stored_labels()["n0"] == "trade"


def test_a_programs_answers_are_marked_and_stay_out_of_audits(project, run):
    tell(project, first_labels(30))
    project.tell(list(TRUTH)[30:35], TRUTH, annotator="program", role="model")
    audited = project.ask(90, audit=True)
    project.tell(audited[:1], [None], annotator="program", role="model")
    status = project.status()
    assert (status.audits[0].scored, status.audits[0].waiting) == (0, 90)
    assert status.annotators["program"].model
    project.undo()
    assert "30 given, 5 model-labelled and 85 predicted" in run("predict p")

    rows = read_rows("all.csv")
    rows[-1]["label"] = WRONG[rows[-1]["node"]]
    write_rows("all.csv", [rows[0], *(row.values() for row in rows)])
    assert "Added 1 label " in run("add p all.csv")
    project.undo()
    project.tell(audited, TRUTH, annotator="r")
    assert (project.status().audit.accuracy, project.status().model_labelled) == (1, 0)


def test_roles_survive_an_export(project, run):
    project.tell(["n0"], ["arts"], annotator="program", role="model")
    project.tell(["n1"], ["sport"], annotator="r", role="reviewer")
    run("export p")
    run("init q --edges edges.csv --classes arts,sport")
    run("add q votes.csv")
    assert Project.open("q").export().answered_as.tolist() == ["model", "reviewer"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda project: project.configure(overlap=10), "from 0 to 1"),
        (lambda project: project.configure(hold_hours=float("nan")), "from 0 to"),
        (lambda project: project.configure(goal="f1"), "goal"),
        (lambda project: project.tell(["n0"], ["arts"], role="model"), "need its name"),
        (lambda project: project.tell(["n0"], ["arts"], role="boss"), "role"),
        (lambda project: project.ask(audit=True, find="arts"), "Choose one"),
        (lambda project: project.ask(stratify=True), "audit"),
        (lambda project: project.revoke("a"), "Nobody"),
    ],
)
def test_bad_requests(project, call, message):
    with pytest.raises(UserError, match=message):
        call(project)


def test_adding_an_export_again_repeats_no_vote(project, run):
    project.tell(["n0", "n1"], ["arts", "arts"], annotator="a")
    project.tell(["n0"], ["sport"], annotator="a")
    project.tell(["n1"], ["trade"], annotator="a", role="reviewer")
    project.tell(["n2"], ["arts"])
    project.tell(["n2"], ["trade"], annotator="r", role="reviewer")
    run("export p")
    project.tell(["n0"], ["trade"], annotator="a")
    assert "Added 0 labels (6 known already)" in run("add p votes.csv")


def test_each_annotator_audits_other_nodes(project):
    tell(project, first_labels(6))
    one, other = (set(project.ask(10, audit=True, annotator=name)) for name in "ab")
    assert len(one & other) < 5


def test_an_anonymous_recheck_may_come_back_under_a_name(project):
    for name, answer in zip("abc", ("arts", "arts", "sport"), strict=True):
        project.tell(["n0"], [answer], annotator=name)
    nodes = project.ask(recheck=True)
    assert project.tell(nodes, ["arts"], annotator="a").known == 1  # an old sheet is no ruling
    project.tell(nodes, ["trade"], annotator="r")
    project.tell(nodes, ["arts"], annotator="d")
    assert stored_labels() == {"n0": "trade"}


def test_a_name_is_a_programs_or_a_persons(project):
    project.tell(["n0"], ["arts"], annotator="a", notes=[float("nan")])
    project.tell(["n1"], ["sport"], annotator="program", role="model")
    project.tell(list(TRUTH)[2:], TRUTH, annotator="program", role="model")
    assert project.status().open == 119 and "note" not in project.export()
    with pytest.raises(UserError, match="as a person"):
        project.tell(["n1"], ["sport"], annotator="a", role="model")
    with pytest.raises(UserError, match="answered every open node"):
        project.ask(1, annotator="program")
