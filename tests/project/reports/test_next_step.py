from dataclasses import replace

from graph_al import Project
from graph_al.project import NextStep, choose_next_step
from tests.town import CLASSES, TRUTH, first_labels, label_batch, tell, write_town


def step_of(project):
    step = project.status().next_step
    return step.action, step.reason


def test_the_steps_lead_from_the_first_label_to_the_download(project):
    assert step_of(project) == ("label", "first")
    tell(project, first_labels(5))
    assert project.status().next_step == NextStep("label", "early", 15)
    tell(project, first_labels(30))
    assert project.status().next_step == NextStep("audit", "unmeasured", 50)
    assert choose_next_step(replace(project.status(), outlook="likely")).reason == "improving"
    label_batch(project, TRUTH, 3, audit=True)
    assert step_of(project) == ("audit", "remeasure")
    label_batch(project, TRUTH, 20, audit=True)
    status = project.status()
    assert status.next_step == NextStep("stop", "settled")
    outdated = replace(status, audit=replace(status.audit, answers_since=53))
    assert choose_next_step(outdated).reason == "remeasure"
    tell(project, TRUTH)
    assert step_of(project) == ("stop", "complete")


def test_only_a_reviewer_is_sent_to_the_disputes(project):
    tell(project, first_labels(9), annotator="a")
    tell(project, {"n0": "trade"}, annotator="b")
    assert project.status().next_step == NextStep("review", "disputed", 1)
    assert choose_next_step(project.status(), "b", reviewer=False).action == "label"
    tell(project, {"n0": "arts"}, annotator="c", role="reviewer")
    assert step_of(project) == ("label", "early")


def test_an_unfinished_audit_is_its_annotators_to_finish(project):
    tell(project, first_labels(30))
    project.ask(10, audit=True, annotator="Ann")
    status = project.status()
    assert choose_next_step(status, "ann") == NextStep("audit", "unfinished", 10, "Ann")
    assert choose_next_step(status, "bob").reason == "others_audit"


def test_the_search_for_a_class_that_has_no_member_ends(folder):
    truth = write_town(150)
    project = Project.create("p", edges="edges.csv", nodes="nodes.csv", classes=[*CLASSES, "law"])
    tell(project, first_labels(30))
    assert project.status().next_step == NextStep("find", "few_labels", 0, "law")
    label_batch(project, truth, 40, find="LAW")
    assert project.status().next_step.action != "find"


def test_a_programs_answers_are_audited_unless_they_are_few(project):
    tell(project, first_labels(6), annotator="gpt", role="model")
    assert step_of(project) == ("label", "first")
    tell(project, TRUTH, annotator="gpt", role="model")
    assert step_of(project) == ("audit", "unchecked_program")
