"""A project stores built-in components by name, however they were given."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from examples.plain_dgl import PlainGCN
from graph_al import Project, Strategy, UserError
from graph_al.classifiers.gnn.gcn import GCN
from graph_al.presets import list_presets, preset, read_preset
from graph_al.project.components import build_components, serialise_component
from graph_al.strategies.pagerank import PageRank
from graph_al.strategies.search import Search
from tests.town import TRUTH

DEFAULTS = {"strategy": {"name": "random"}, "classifier": {"name": "constant"}}
UNTRAINED = [
    (group, name)
    for group in DEFAULTS
    for name in list_presets(group)
    if not {"sources", "episodes"} & read_preset(group, name).keys() and name != "dag_pretrained"
]


@dataclass
class Mine(Strategy):
    damping: float

    def select(self, view, count):
        return view.pool[:count]


def store(group, component):
    return serialise_component(group, component, Path())


def build(group, stored):
    return build_components(Path(), DEFAULTS | {group: stored})[group]


@pytest.mark.parametrize(("group", "name"), UNTRAINED)
def test_a_built_preset_is_stored_without_a_path_and_comes_back_equal(group, name):
    component = preset(group, name)
    stored = store(group, component)
    assert "graph_al" not in str(stored)
    built = build(group, stored)
    if isinstance(component, partial):
        assert (built.func, built.keywords) == (component.func, component.keywords)
    else:
        assert built == component


@pytest.mark.parametrize(
    ("group", "component", "stored"),
    [
        ("strategy", "pagerank", {"name": "pagerank"}),
        ("strategy", PageRank, {"name": "pagerank"}),
        ("strategy", f"{PageRank.__module__}.PageRank", {"name": "pagerank"}),
        ("strategy", read_preset("strategy", "anrmab_equal")._target_, {"name": "anrmab"}),
        (
            "strategy",
            read_preset("strategy", "dag_pretrained")._target_,
            {"name": "dag_pretrained"},
        ),
        ("strategy", partial(Search, column=1), {"name": "search", "column": 1}),
        ("strategy", Mine(0.5), {"_target_": f"{__name__}.Mine", "damping": 0.5}),
        ("classifier", partial(GCN, hidden=8), {"name": "gcn", "hidden": 8}),
        ("classifier", {"name": "gcn", "hidden": 8}, {"name": "gcn", "hidden": 8}),
    ],
)
def test_only_the_given_settings_are_stored(group, component, stored):
    assert store(group, component) == stored
    assert build(group, stored)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("defaults: [age]\nbasef: 0.5", preset("strategy", "age", basef=0.5)),
        ("defaults: [anrmab_equal, _self_]", preset("strategy", "anrmab_equal")),
        ("defaults: [_self_, pagerank]\ndamping: 0.1", preset("strategy", "pagerank")),
        (f"defaults: [pagerank]\n_target_: {__name__}.Mine", Mine(0.85)),
    ],
)
def test_a_yaml_file_can_inherit_from_a_preset(tmp_path, text, expected):
    (tmp_path / "mine.yaml").write_text(text)
    stored = store("strategy", tmp_path / "mine.yaml")
    assert "graph_al" not in str(stored)
    assert build("strategy", stored) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("defaults: [agee]", "Did you mean 'age'"),
        ("defaults: [dag_joint]", "has to be trained first"),
        ("- age", "Cannot read"),
        ("_target_: graph_al.presets.preset", "is not a class of strategy"),
        ("_target_: graph_al.presets", "is not a class of strategy"),
        ("_target_: pathlib.Path", "is not a class of strategy"),
        ("name: ../trainer/default", "Unknown strategy"),
    ],
)
def test_a_yaml_file_can_name_no_other_code(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        build("strategy", store("strategy", tmp_path / "mine.yaml"))


PIPELINE = make_pipeline(
    MinMaxScaler((0, 2)), RandomForestClassifier(np.int64(5), class_weight={0: 2.0, 1: 1.0})
)


def test_a_pipeline_is_stored_by_public_names_and_comes_back_equal():
    stored = store("classifier", PIPELINE)
    assert stored["steps"][1][1] == {
        "_target_": "sklearn.ensemble.RandomForestClassifier",
        "n_estimators": 5,
        "class_weight": {"0": 2.0, "1": 1.0},
    }
    for built, given in zip(build("classifier", stored), PIPELINE, strict=True):
        assert built.get_params() == given.get_params()


@pytest.mark.parametrize(
    "classifier",
    [
        partial(PlainGCN, hidden=8),
        make_pipeline(MinMaxScaler((0, 2)), RandomForestClassifier(20)),
        "sklearn.linear_model.LogisticRegression",
    ],
    ids=["module", "pipeline", "path"],
)
def test_a_reopened_project_predicts_with_a_users_classifier(project, classifier):
    project.configure(classifier=classifier)
    nodes = list(TRUTH)[::2]
    project.tell(nodes, [TRUTH[node] for node in nodes])
    predicted = Project.open("p").predict()
    assert np.mean(predicted.iloc[:, 1] == predicted.iloc[:, 0].map(TRUTH)) > 0.8


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        ({"_target_": "builtins.dict"}, "not a class of classifier"),
        ({"_target_": "sklearn.base.clone"}, "not a class of classifier"),
        ({"_target_": "sklearn.linear_model.Ridge"}, "not a scikit-learn classifier"),
        ({"_target_": "sklearn.svm.SVC", "C": {"_target_": "builtins.float"}}, "not a class of"),
        ({"_target_": "sklearn.pipeline.Pipeline", "steps": [], "memory": "."}, "memory"),
        (PlainGCN(2, 2), "not an instance"),
    ],
)
def test_a_stored_classifier_can_name_no_other_code(stored, message):
    with pytest.raises(UserError, match=message):
        build("classifier", store("classifier", stored))
