"""Every sort of project either saves a model that predicts well, or says which step to take."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graph_al import Project, UserError, load_model
from graph_al.ingest import sentences
from graph_al.ingest.sentences import zero_shot
from graph_al.project.operations import creation
from tests.scoring.bank import accuracy, make_bank, save
from tests.support import ROOT
from tests.town import TRUTH, first_labels, tell

OLD, OLD_EDGES = make_bank(120)
NODES, EDGES = make_bank(90, seed=1, prefix="new")
UNLABELLED = OLD.drop(columns="label")


def score(project, *files):
    project.save_model("model.npz")
    return load_model("model.npz").predict(*files or (NODES, EDGES))


@pytest.mark.parametrize("classifier", ["stack", "trees", "diffusion"])
@pytest.mark.parametrize("count", [12, 120])
def test_without_edges_it_predicts_as_the_project(folder, classifier, count):
    nodes = pd.concat(
        [OLD.assign(label=OLD.label[:count]), NODES.drop(columns="label")], ignore_index=True
    )
    project, saved, model = save(folder, nodes=nodes, label_column="label", classifier=classifier)
    frame, expected = model.predict(nodes, probabilities=True), project.predict(True)
    pd.testing.assert_frame_equal(frame[count:], expected[count:], atol=2e-3)
    assert (saved.labels, saved.leans_on_graph, saved.score) == (count, False, saved.project_score)


def test_the_model_outlives_its_project_and_changes_nothing_in_it(folder):
    project = Project.create("p", nodes=OLD, edges=OLD_EDGES, label_column="label")
    before = {path: path.read_bytes() for path in Path("p").rglob("*") if path.is_file()}
    saved = project.save_model("fraud.model")
    assert {path: path.read_bytes() for path in Path("p").rglob("*") if path.is_file()} == before
    assert (saved.metric, sorted(Path().iterdir())) == ("accuracy", [saved.path, Path("p")])
    shutil.rmtree("p")
    assert accuracy(load_model("fraud.model").predict(NODES, EDGES), NODES) > 0.95


def test_only_an_earlier_model_is_replaced(project):
    tell(project, first_labels(9))
    project.save_model("model.npz"), project.save_model("model.npz")
    np.savez("features.npz", x=np.ones(3))
    for path in ("nodes.csv", "features.npz", "p"):
        with pytest.raises(UserError, match="exists and is not a saved model"):
            project.save_model(path)
    with pytest.raises(UserError, match="there is no folder"):
        project.save_model("absent/model.npz")


def test_what_cannot_be_saved_names_the_step_to_take(project):
    with pytest.raises(UserError, match="no model to save yet"):
        project.save_model("model.npz")
    tell(project, first_labels(9))
    project.configure(classifier="propagation")
    with pytest.raises(UserError, match=r"propagation cannot be saved.* configure `classifier`"):
        project.save_model("model.npz")
    assert not Path("model.npz").exists()


def test_it_follows_updates_and_changes_of_classes(folder):
    project = Project.create("p", nodes=OLD[:60], edges=OLD_EDGES[:90], label_column="label")
    project.update(nodes=OLD[60:], edges=OLD_EDGES[90:], append=True)
    assert accuracy(score(project), NODES) > 0.95
    project.update(edges=OLD_EDGES[["payer", "payee"]])
    assert accuracy(score(project, NODES, EDGES[["payee", "payer"]]), NODES) > 0.95
    project.update(nodes=OLD[["account", "memo", "label"]])
    project.rename_class("ok", "fine")
    frame = score(project, NODES[["account", "memo"]], EDGES)
    assert accuracy(frame, NODES.replace("ok", "fine")) > 0.95


@pytest.mark.parametrize(
    ("specimen", "files"),
    [("project-1", "all of its files"), ("project-2", "`edges` and `nodes` and `features`")],
)
def test_a_project_of_a_release_needs_one_update(folder, specimen, files):
    shutil.copytree(ROOT / "tests/specimens" / specimen, "p")
    project = Project.open("p")
    with pytest.raises(UserError, match=f"Run update once with {files}"):
        project.save_model("model.npz")
    ids = project.predict().node
    nodes, edges = (
        pd.DataFrame({"id": ids, "size": ids.index}),
        pd.DataFrame({"a": ids, "b": ids[0]}),
    )
    features = np.eye(len(ids))
    project.update(edges=edges)
    with pytest.raises(UserError, match="Run update once"):
        project.save_model("model.npz")
    project.update(nodes=nodes.assign(known=None, about="a tale"), edges=edges, features=features)
    assert score(project, nodes.assign(about=""), edges, features).node.tolist() == ids.tolist()


def test_a_graph_without_features_carries_its_roles_over(folder):
    def make_stars(first):
        leaves = np.setdiff1d(np.arange(120), np.arange(0, 120, 6))
        return pd.DataFrame({"source": leaves // 6 * 6 + first, "target": leaves + first})

    project = Project.create("p", edges=make_stars(0), classes=["hub", "leaf"], undirected=True)
    project.tell(range(24), ["hub", *["leaf"] * 5] * 4)
    assert score(project, None, make_stars(500)).label.tolist() == ["hub", *["leaf"] * 5] * 20
    with pytest.raises(UserError, match="trained on edges alone"):
        score(project, pd.DataFrame({"id": [1, 2]}))


def test_several_labels_for_a_node(folder):
    def add_label(nodes):
        return nodes.assign(label=nodes.label + np.where(nodes.branch == "north", ";remote", ""))

    options = {"edges": OLD_EDGES, "label_column": "label", "multilabel": True}
    _, saved, model = save(
        folder, nodes=add_label(OLD), classes="fraud,ok,remote,unused", **options
    )
    assert saved.metric == "micro-F1"
    assert accuracy(model.predict(NODES, EDGES), add_label(NODES)) > 0.9


def test_the_balanced_goal_keeps_its_decisions(folder):
    rng = np.random.default_rng(0)
    is_rare = np.arange(600) % 12 == 0
    nodes = pd.DataFrame({"id": range(600), "x": rng.normal(1.3 * is_rare)})
    project = Project.create("p", nodes=nodes, classes=["usual", "rare"], goal="balanced")
    project.tell(range(300), np.where(is_rare[:300], "rare", "usual"))
    frame = score(project, nodes)[300:]
    assert frame.label.equals(project.predict().label[300:])
    assert (frame.confidence[frame.label == "rare"] < 0.5).any()


def test_programs_answers_train_it_only_for_lack_of_peoples(folder):
    project = Project.create("p", nodes=UNLABELLED, edges=OLD_EDGES, classes=["fraud", "ok"])
    project.tell(OLD.account, OLD.label, annotator="llm", role="model")
    saved = project.save_model("model.npz")
    assert (saved.labels, saved.is_model_labelled) == (120, True)
    assert accuracy(load_model("model.npz").predict(NODES, EDGES), NODES) > 0.95
    project.tell(OLD.account[:6], OLD.label[:6])
    saved = project.save_model("model.npz")
    assert (saved.labels, saved.is_model_labelled, saved.programs) == (6, False, ["llm"])


def test_a_teams_votes_are_aggregated(project):
    wrong = dict.fromkeys(first_labels(60), "arts")
    for name, answers in (("ann", first_labels(60)), ("bo", first_labels(60)), ("cy", wrong)):
        tell(project, answers, annotator=name)
    frame = score(project, "nodes.csv", "edges.csv")
    assert (frame.label == frame.node.map(TRUTH)).mean() > 0.95


@pytest.mark.parametrize("count", [0, 60])
def test_embedded_texts_and_hints_carry_over(folder, monkeypatch, count):
    def embed(texts, model):
        words = ("urgent", "prize"), ("rent", "salary")
        return np.array([[any(w in t for w in pair) for pair in words] for t in texts], np.float32)

    monkeypatch.setattr(creation, "pin_model", lambda _: "tiny@unpinned")
    for module in (sentences, zero_shot):
        monkeypatch.setattr(module, "embedded", embed)
    options = {"embed": "memo", "describe": {"fraud": "urgent", "ok": "rent"}, "edges": OLD_EDGES}
    project = Project.create("p", nodes=UNLABELLED, classes=["fraud", "ok"], **options)
    project.tell(OLD.account[:count], OLD.label[:count])
    assert accuracy(score(project), NODES) == 1
    frauds = NODES[NODES.label == "fraud"]  # hints that were standardised anew would be all zero
    assert accuracy(load_model("model.npz").predict(frauds), frauds) == 1
    assert len(load_model("model.npz").predict(frauds.assign(memo=None), EDGES[:1])) == 30
