"""What a release stored must open in every later one. Add specimens, and never remake one."""

import shutil

from graph_al import ActiveLearner
from graph_al.experiment.results import load_results
from graph_al.experiment.table import format_table
from graph_al.label.cli import main
from graph_al.strategies.dag import DAG
from graph_al.testing.samples import small_data
from tests.label.support import read_rows, stored
from tests.support import ROOT, run_in_process

SPECIMENS = ROOT / "tests/specimens"
PICKS = [[39, 28, 91, 67, 25, 63], [68, 60, 77, 62, 42, 100]]


def test_results_format_1():
    results = load_results(SPECIMENS / "results-1.json")
    assert [run["queried"] for run in results["runs"]] == PICKS
    assert "89.6 ± 6.2" in format_table([results])


def test_policy_format_1():
    strategy = DAG.load(SPECIMENS / "policy-1.npz")
    assert [source.name for source in strategy.policy.sources] == ["sbm_0", "sbm_1", "sbm_2"]
    assert strategy.policy.history["validation_micro_f1"] == [(12, 0.875)]
    assert len(set(ActiveLearner(small_data().graph, ["a", "b"], strategy).ask(3))) == 3


def test_the_stored_policy_still_makes_the_stored_picks(tmp_path):
    words = load_results(SPECIMENS / "results-1.json")["overrides"]
    policy = f"strategy.policy={SPECIMENS / 'policy-1.npz'}"
    assert run_in_process("graph_al", *words, policy, f"output_dir={tmp_path}") is None
    assert [run["queried"] for run in load_results(tmp_path / "results.json")["runs"]] == PICKS


def test_labelling_project_format_1(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(SPECIMENS / "project-1", "p")
    assert stored() == {"n0": "arts", "n1": "sport", "n2": "trade", "n3": None}

    main(["next", "p", "-n", "2", "--out", "batch.csv"])
    open_batch = [(row["node"], row["age"]) for row in read_rows("batch.csv")]
    assert open_batch == [("n9", "60"), ("n7", "78")]

    main(["predict", "p"])
    assert [row["label"] for row in read_rows("all.csv")] == ["arts", "sport", "trade"] * 4

    main(["undo", "p"])
    assert "n2" not in stored()
