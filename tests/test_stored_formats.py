"""Files that a release stored must open in every later one. Add specimens, and never remake one."""

import shutil

import numpy as np
import pandas as pd
import pytest

from graph_al import ActiveLearner, Project
from graph_al.data.dataset import LabelledGraph
from graph_al.experiment.results import load_results
from graph_al.experiment.summary import format_table
from graph_al.policy.correction import WEIGHTS
from graph_al.strategies.dag import DAG
from graph_al.testing.samples import small_data
from graph_al.utils.array_cache import load_arrays
from tests.support import ROOT, run_in_process
from tests.town import predicted_labels, stored_labels

SPECIMENS = ROOT / "tests/specimens"
PICKS = [[39, 28, 91, 67, 25, 63], [68, 60, 77, 62, 42, 100]]
PICKS_WITH_A_DIRECT_TERM = [[39, 91, 28, 20, 0, 79], [68, 62, 60, 72, 42, 19]]


def test_results_format_1():
    results = load_results(SPECIMENS / "results-1.json")
    assert [run["queried"] for run in results["runs"]] == PICKS
    assert "89.6 ± 6.2" in format_table([results])


def test_policy_format_1():
    strategy = DAG.load(SPECIMENS / "policy-1.npz")
    assert [source.name for source in strategy.policy.sources] == ["sbm_0", "sbm_1", "sbm_2"]
    assert strategy.policy.history["validation_micro_f1"] == [(12, 0.875)]
    assert len(set(ActiveLearner(small_data().graph, ["a", "b"], strategy).ask(3))) == 3


def test_policy_format_3():
    strategy = DAG.load(SPECIMENS / "policy-3.npz")
    intercepts = dict(zip(WEIGHTS, strategy.policy.correction[0], strict=True))
    assert intercepts["likeness"] == pytest.approx(-0.04899687)
    assert intercepts["breadth"] == load_arrays(SPECIMENS / "policy-3.npz")["correction"][0, -1]
    assert intercepts["hubs"] == intercepts["degree"] and intercepts["typicality"] == 0
    assert [source.name for source in strategy.policy.sources] == ["sbm_0", "sbm_1"]
    assert len(set(ActiveLearner(small_data().graph, ["a", "b"], strategy).ask(3))) == 3


def test_policy_format_4():
    strategy = DAG.load(SPECIMENS / "policy-4.npz")
    intercepts = dict(zip(WEIGHTS, strategy.policy.correction[0], strict=True))
    assert (intercepts["likeness"], intercepts["hubs"]) == pytest.approx((-0.26973012, 0.08353681))
    assert len(set(ActiveLearner(small_data().graph, ["a", "b"], strategy).ask(3))) == 3


def test_policy_format_5():
    """Its source is `small_data()`, of which it read every label but each third node's."""
    (source,) = DAG.load(SPECIMENS / "policy-5.npz").policy.sources
    assert source.labels_seen.tolist() == [node for node in range(120) if node % 3]
    data = small_data()
    part = LabelledGraph.of("part", data.graph.subgraph(np.arange(30, 90)), data.labels[30:90])
    assert source.find_seen_nodes(part).tolist() == [node for node in range(60) if node % 3]


@pytest.mark.parametrize(("version", "picks"), [(1, PICKS), (2, PICKS_WITH_A_DIRECT_TERM)])
def test_the_stored_policy_still_makes_the_stored_picks(tmp_path, version, picks):
    overrides = load_results(SPECIMENS / "results-1.json")["overrides"]
    policy = f"strategy.policy={SPECIMENS / f'policy-{version}.npz'}"
    assert run_in_process("graph_al", *overrides, policy, f"output_dir={tmp_path}") is None
    assert [run["queried"] for run in load_results(tmp_path / "results.json")["runs"]] == picks


def test_labelling_project_format_1(folder):
    shutil.copytree(SPECIMENS / "project-1", "p")
    assert stored_labels() == {"n0": "arts", "n1": "sport", "n2": "trade", "n3": None}
    project = Project.open("p")
    assert [change.undone for change in project.changes()] == [False, False, False, True]
    assert project.export().time[0] == "2026-12-26T08:37:56+00:00"

    open_batch = [(row.node, row.details["age"], row.suggested) for row in project.questions(2)]
    assert open_batch == [("n9", "60", ["arts"]), ("n7", "78", ["sport"])]
    assert list(predicted_labels(project).values()) == ["arts", "sport", "trade"] * 4

    project.undo()
    assert "n2" not in stored_labels() and project.classes == ["arts", "sport"]


def test_a_project_of_format_1_keeps_its_reduced_features_until_it_gets_new_ones(folder):
    shutil.copytree(SPECIMENS / "project-1", "p")
    project, width = Project.open("p"), np.load(SPECIMENS / "project-1/features.npy").shape[1]
    updated = project.update(edges=pd.DataFrame({"from": ["n0"], "to": ["new"]}))
    assert (updated.added, updated.removed, updated.report.features) == (["new"], [], width)
    updated = project.update(nodes=pd.DataFrame({"id": ["n0", "n1", "new"], "size": [1, 2, 4]}))
    assert (updated.report.features, updated.absent) == (1, 2)
