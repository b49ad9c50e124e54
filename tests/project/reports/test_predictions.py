"""What `predict` delivers: programs' answers as evidence, honest confidences, no blind guesses."""

import pandas as pd
import pytest

from graph_al import ActiveLearner, Project
from graph_al.testing.samples import small_data
from tests.town import CLASSES, TRUTH, first_labels, predicted_labels, tell, write_town

SWAPPED = {node: {"arts": "sport", "sport": "arts"}.get(c, c) for node, c in TRUTH.items()}


def test_a_programs_answers_are_delivered_until_people_contradict_them(project, run):
    tell(project, SWAPPED, annotator="gpt", role="model")
    project.tell(["n119"], [None], annotator="a")
    status = project.status()
    assert predicted_labels(project) == SWAPPED
    assert set(project.predict().source) == {"model-labelled"}
    assert (status.labelled, status.skipped, status.open, status.model_labelled) == (0, 1, 119, 120)
    assert status.annotators["gpt"].reliability is None and "is unknown" in run("status p")
    assert len(project.ask(119)) == 119

    for name in ("bert", "llama"):
        tell(project, SWAPPED, annotator=name, role="model")
    tell(project, first_labels(30), annotator="a")
    frame, status = project.predict().set_index("node"), project.status()
    assert frame.label.to_dict() == TRUTH and set(frame.confidence[:30]) == {1}
    assert set(frame[frame.source == "model-labelled"].label) == {"trade"}
    assert (status.model_labelled, status.disputed, status.doubts) == (30, 0, [])
    assert [step.labels for step in status.steps] == [0, 30]
    assert "'gpt' is right on 33% of the 30 nodes" in run("status p")
    assert all(q.suggested != ["trade"] for q in project.questions(60, recheck=True))


def test_a_label_without_a_name_keeps_the_programs_answer_to_rate_it(project):
    tell(project, SWAPPED, annotator="gpt", role="model")
    assert [row.node for row in tell(project, first_labels(3)).corrections] == ["n0", "n1"]
    assert project.status().annotators["gpt"].reliability == pytest.approx(1 / 3)


def test_a_program_is_not_asked_for_a_node_twice(project):
    asked = []
    for _ in range(3):
        asked += project.ask(40, annotator="gpt")
        project.tell(asked[-40:], TRUTH, annotator="gpt", role="model")
    assert sorted(asked) == sorted(TRUTH)
    with project.session() as session:
        view = session.next_view("a")
        assert (view.suggested, view.label) == ((TRUTH[view.node],), None)


def test_a_label_that_may_be_wrong_carries_its_probability(project):
    nodes = list(TRUTH)
    project.tell(nodes[:30], TRUTH, annotator="sound")
    project.tell(nodes[30:42], SWAPPED, annotator="careless")
    project.tell(nodes[42:45], TRUTH, annotator="a")
    project.tell(["n42"], ["trade"], annotator="b")
    project.tell(["n30"], ["arts"], annotator="r", role="reviewer")
    frame = project.predict(probabilities=True).set_index("node")
    assert set(frame.confidence[:31]) == {1}
    assert frame.confidence["n31"] < 0.5 < frame.confidence["n32"] < 1
    assert frame.confidence["n42"] == pytest.approx(frame["p:arts"]["n42"], abs=1e-3)
    assert frame.confidence["n42"] < 1


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("goal", ["accuracy", "balanced"])
def test_a_class_without_evidence_is_never_guessed(folder, multilabel, goal):
    write_town(600)
    classes = [*CLASSES, *(f"c{number}" for number in range(197))]
    options = {"classes": classes, "multilabel": multilabel, "goal": goal}
    project = Project.create("p", edges="edges.csv", nodes="nodes.csv", **options)
    tell(project, first_labels(2))
    assert set(project.predict().label) <= {"arts", "sport", "arts;sport", ""}
    assert {name for q in project.questions() for name in q.suggested or ()} <= {"arts", "sport"}


def test_a_learner_guesses_no_class_without_evidence():
    learner = ActiveLearner(small_data().graph, range(200), multilabel=True)
    learner.tell([0, 1], [[3], [7]])
    assert set().union(*learner.predict()) == {3, 7}


def test_the_list_of_predictions_follows_a_node_table_in_any_order(folder):
    write_town()
    nodes = pd.read_csv("nodes.csv").sample(frac=1, random_state=0)
    project = Project.create("p", edges="edges.csv", nodes=nodes, classes=CLASSES)
    tell(project, first_labels(30))
    with project.session() as session:
        rows = session.review.predictions(None, (0, 1), True, 1, None).rows
    assert [row.classes for row in rows] == [[TRUTH[row.summary.node]] for row in rows]
