"""Tests a whole project, through `Project` alone."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from graph_al import Project, UserError
from graph_al.presets import preset
from graph_al.strategies.dag import PRETRAINED
from tests.town import (
    CLASSES,
    TRUTH,
    first_labels,
    label_batch,
    predicted_labels,
    stored_labels,
    tell,
    write_town,
)


def test_from_files_to_predictions_in_a_folder_that_moves(project, capsys):
    asked = label_batch(project, TRUTH, 6)
    Path("edges.csv").unlink()
    Path("nodes.csv").unlink()
    project = Project.open(shutil.move("p", "moved"))
    questions = project.questions(6)
    assert [question.rank for question in questions] == [1, 2, 3, 4, 5, 6]
    assert all(q.suggested[0] in CLASSES and 1 / 3 < q.confidence <= 1 for q in questions)
    assert list(questions[0].details) == ["about", "age"]
    asked += label_batch(project, TRUTH, 6, annotator="first")

    table = project.predict()
    shutil.rmtree("moved/derived")
    assert Project.open("moved").predict().equals(table)
    assert list(table) == ["node", "label", "confidence", "source"]
    assert table.node.tolist() == list(TRUTH)
    assert sorted(table.node[table.source == "given"]) == sorted(asked)
    assert (table.label == table.node.map(TRUTH)).mean() > 0.95
    probabilities = project.predict(probabilities=True).set_index("label").filter(like="p:")
    assert (probabilities.idxmax(axis=1) == "p:" + probabilities.index).all()
    assert probabilities.sum(axis=1).tolist() == pytest.approx([1] * 120, abs=1e-4)
    assert project.status().labelled == len(project.export()) == 12
    assert not capsys.readouterr().out


def test_ids_from_frames_keep_their_type(folder):
    edges = pd.DataFrame({"src": range(10, 20), "dst": [*range(11, 20), 10]})
    project = Project.create(
        "p", edges=edges, nodes=pd.DataFrame({"size": range(10)}, range(10, 20)), classes=[0, 1]
    )
    (node,) = project.ask(1)
    assert node in range(10, 20)
    project.tell([node], [1])
    assert Project.open("p").predict().node.tolist() == list(range(10, 20))
    assert Project.create("q", edges=edges.astype(str)).ask(1)[0] in map(str, range(10, 20))


def test_asking_again_gives_the_same_batch(project):
    batch = project.ask(5)
    assert (project.ask(5), project.ask(2), project.ask(9)[:5]) == (batch, batch[:2], batch)
    assert len(set(project.ask(9))) == 9
    tell(project, {batch[0]: "arts"})
    assert batch[0] not in project.ask(5)
    project.undo()
    assert project.ask(5) == batch


def test_skipped_nodes_are_predicted_but_never_asked_for(project):
    tell(project, dict.fromkeys(list(TRUTH)[5:]) | {"n0": "arts", "n1": "sport", "n2": "Skip"})
    assert sorted(label_batch(project, TRUTH, 20)) == ["n3", "n4"]
    with pytest.raises(UserError, match="Every node has an answer"):
        project.ask()
    assert project.status().skipped == 116
    assert project.predict().source[2] == "predicted"


def test_corrections_are_reported_and_undone_in_turn(project):
    tell(project, {"n0": "arts", "n1": "arts"})
    added = tell(project, {"n0": "arts", "n1": "sport"})
    assert (added.labels, added.known, added.corrections) == (1, 1, [("n1", ("arts",), ("sport",))])
    assert tell(project, {"n0": "arts", "n1": "sport"}).number is None
    assert project.export().label.tolist() == ["arts", "arts", "sport"]
    assert project.undo().number == added.number
    assert stored_labels() == {"n0": "arts", "n1": "arts"}
    project.undo()
    assert stored_labels() == {}
    with pytest.raises(UserError, match="no add to take back"):
        project.undo()
    with pytest.raises(UserError, match="Change 1 made the project"):
        project.undo(1)


def test_any_earlier_addition_can_be_undone(project):
    early = tell(project, {"n0": "law", "n1": "art", "n2": "trade"}, new_classes=["law", "art"])
    tell(project, {"n1": "sport", "n3": "law"})
    project.undo(early.number)
    assert stored_labels() == {"n1": "sport", "n3": "law"}
    assert project.classes == [*CLASSES, "law"]
    for number in (early.number, 99):
        with pytest.raises(UserError, match=f"no change {number}"):
            project.undo(number)


def test_a_class_is_added_only_on_purpose(project):
    with pytest.raises(UserError, match="Unknown class 'law'"):
        tell(project, {"n0": "law"})
    many = [f"c{number}" for number in range(20)]  # these widen the model
    tell(project, {"n0": "law", "n1": "sport"}, new_classes=["law", *many])
    assert list(predicted_labels(project).values())[3:5] == ["law", "sport"]
    project.undo()
    assert project.classes == CLASSES


def test_classes_are_renamed_and_merged(project):
    tell(project, first_labels(6))
    label_batch(project, TRUTH, 10, audit=True)
    accuracy = project.status().audits[0].accuracy
    project.rename_class("ARTS", "culture")
    assert project.classes == ["culture", "sport", "trade"]
    assert (stored_labels()["n0"], project.status().audits[0].accuracy) == ("culture", accuracy)
    assert tell(project, {"n3": "arts"}).known == 1

    merge = project.merge_classes(["culture", "sport"], into="leisure")
    assert set(predicted_labels(project).values()) == {"leisure", "trade"} == set(project.classes)
    project.undo(merge.number)
    assert (stored_labels()["n0"], stored_labels()["n1"]) == ("culture", "sport")
    with pytest.raises(UserError, match="merge them"):
        project.rename_class("sport", "trade")
    with pytest.raises(UserError, match="only in spelling"):
        project.merge_classes(["culture", "sport"], into="Trade")


def test_a_merge_whose_old_name_was_reused_cannot_be_undone(project):
    tell(project, first_labels(3))
    merge = project.merge_classes(["sport"], into="arts")
    project.rename_class("arts", "sport")
    with pytest.raises(UserError, match="renamed to 'sport'"):
        project.undo(merge.number)


def test_a_series_of_answers_is_read_by_its_index(project):
    project.tell(["n0", "n1"], pd.Series({"n1": "sport", "n0": "arts"}))
    project.tell(["n2", "n3"], pd.Series(["trade", "arts"], index=[7, 3]))
    assert stored_labels() == first_labels(4)
    for answers in ({"arts", "sport"}, ["arts", pd.NA]):
        with pytest.raises(UserError):
            project.tell(["n4", "n5"], answers)


def test_a_project_can_start_without_classes_or_features(folder):
    write_town()
    project = Project.create("p", edges="edges.csv")
    assert (project.report.features, len(project.ask(3))) == (0, 3)
    tell(project, {"n0": "arts"}, new_classes=["arts"])
    assert project.status().outlook == "early"
    tell(project, first_labels(15), new_classes=CLASSES)
    assert sum(TRUTH[node] == label for node, label in predicted_labels(project).items()) > 90


def test_several_labels_for_a_node(folder):
    write_town()
    project = Project.create(
        "p", edges="edges.csv", nodes="nodes.csv", classes="a,b,c", multilabel=True
    )
    forms = {"arts": "b; A", "sport": ["c"], "trade": {"a": 0, "b": 1, "c": 1}}
    truth = {node: forms[name] for node, name in TRUTH.items()}
    label_batch(project, truth, 21)
    label_batch(project, truth, 9, audit=True)
    tell(project, {"n0": []})
    assert project.status().audits[0].accuracy == 1
    assert project.predict().label[:4].tolist() == ["", "c", "b;c", "a;b"]


def test_a_single_numeric_feature_keeps_its_magnitude(folder):
    ages = pd.Series(range(100), dtype=float).mask(lambda age: age % 10 == 5)
    project = Project.create(
        "p", nodes=pd.DataFrame({"id": range(100), "age": ages}), classes="old,young"
    )
    project.tell(range(0, 100, 3), ["old" if age > 80 else "young" for age in range(0, 100, 3)])
    labels = project.predict().label
    assert set(labels[ages < 77]) == {"young"} and set(labels[ages > 83]) == {"old"}


def test_only_the_target_is_asked_for_and_predicted(folder):
    writing = pd.DataFrame({"author": [1, 1, 2, 2, 3, 3], "paper": [1, 2, 2, 3, 4, 5]})
    papers = pd.DataFrame({"paper": range(1, 6), "year": [1, 1, 1, 2, 2]})
    options = {"edges": writing, "nodes": papers, "ends": ("author", "paper"), "target": "paper"}
    project = Project.create("p", classes="a,b", **options)
    assert sorted(project.ask(99)) == [1, 2, 3, 4, 5]
    project.tell([1, 5], ["a", "b"])
    assert predicted_labels(project) == {1: "a", 2: "a", 3: "a", 4: "b", 5: "b"}
    assert (project.status().nodes, project.status().open) == (8, 3)

    filtered = Project.create("q", classes="a,b", only={"year": 2}, **options)
    assert sorted(filtered.ask(99)) == [4, 5]
    with pytest.raises(UserError, match="not among the nodes to label"):
        filtered.tell([1], ["a"])


@pytest.mark.parametrize(
    "strategy",
    [
        "degree",
        "graph_al.strategies.degree.Degree",
        preset("strategy", "degree"),
        {"_target_": "graph_al.strategies.pagerank.PageRank", "damping": 0.5},
    ],
)
def test_a_project_keeps_its_strategy(folder, strategy):
    Project.create("p", edges=pd.DataFrame({"u": ["hub"] * 9, "v": range(9)}), strategy=strategy)
    assert Project.open("p").ask(1) == ["hub"]


@pytest.mark.parametrize("strategy", ["age", "featprop", PRETRAINED])
def test_the_strategy_and_classifier_can_be_replaced(project, strategy):
    tell(project, first_labels(9))
    before = project.predict()
    project.configure(strategy=strategy, classifier="gcn")
    project = Project.open("p")
    label_batch(project, TRUTH, 3)
    after = project.predict()
    assert (after.label == before.label).mean() > 0.9 and not after.confidence.equals(
        before.confidence
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"strategy": "agee"}, "Did you mean 'age'"),
        ({"strategy": "dag_distill"}, "has to be trained first"),
        ({"strategy": "absent.Mine"}, "is not installed"),
        ({"strategy": {"_target_": "os.mkdir", "path": "made"}}, "is not a class of strategy"),
        ({"classifier": {"name": "diffusion", "directions": 0}}, "directions=0"),
    ],
)
def test_an_invalid_component_changes_nothing(project, change, message):
    before = project.configure()
    with pytest.raises(UserError, match=message):
        project.configure(**change)
    assert project.configure() == before


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda project: project.predict(), "no labels to predict from"),
        (lambda project: project.ask(audit=True), "Add labels first"),
        (lambda project: project.ask(2001), "limit of 2,000"),
        (lambda project: project.ask(0), "at least one"),
        (
            lambda project: project.tell(["n0", "nobody"], CLASSES[:2]),
            "'nobody' is not in the graph",
        ),
        (lambda project: project.tell(["n0", "n0"], CLASSES[:2]), "two answers"),
        (lambda project: project.tell(["n0"], [float("nan")]), "no answer"),
        (lambda project: project.tell(["n0"], [CLASSES]), "not multi-label"),
        (lambda project: project.tell("n0", "arts"), "as a list"),
        (lambda _: Project.open("elsewhere"), "is not a project"),
        (lambda _: Project.create("p", edges="edges.csv"), "is a project already"),
        (lambda _: Project.create(".", edges="edges.csv"), "is in use"),
        (lambda _: Project.create("q", edges="edges.csv", seed=-1), "seed"),
    ],
)
def test_mistakes_are_named(project, mistake, message):
    with pytest.raises(UserError, match=message):
        mistake(project)
    assert stored_labels() == {}
