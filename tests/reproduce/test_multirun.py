"""Tests `experiment=sweep` on a job whose `_target_` paths name modules that have since moved."""

import json
import shutil

import pandas as pd
import pytest

from tests.support import ROOT, run_in_process


@pytest.fixture
def old_sweep(tmp_path):
    """Copy a sweep that release 5e031ef wrote: one job of `random` with `gcn` on `sbm`."""
    return shutil.copytree(ROOT / "tests/specimens/sweep-5e031ef", tmp_path / "old")


def read_results(sweep):
    return json.loads((sweep / "0/results.json").read_text())


def run_variant(old_sweep, override):
    """Repeat the old job with one more override, and return the new sweep's folder."""
    folder = old_sweep.with_name("new")
    overrides = [*read_results(old_sweep)["overrides"], override, f"output_dir={folder}"]
    assert run_in_process("graph_al", "-m", *overrides) is None
    return folder


def test_an_earlier_releases_sweep_is_reported(reproduce, old_sweep, tmp_path):
    assert reproduce("experiment=sweep", f"experiment.folder={old_sweep}") is None
    row = pd.read_csv(tmp_path / "out/table.csv").iloc[0]
    assert (row.dataset, row.method, row.classifier, row.own) == ("sbm", "random", "gcn", False)
    mean = read_results(old_sweep)["summary"]["micro_f1"]["mean"]
    assert row["mean"] == pytest.approx(100 * mean, abs=1e-3)


def test_its_jobs_are_tested_against_new_ones(reproduce, old_sweep, tmp_path):
    new_sweep = run_variant(old_sweep, "strategy=degree")
    assert reproduce("experiment=sweep", f"experiment.folder=[{old_sweep},{new_sweep}]") is None
    tests = pd.read_csv(tmp_path / "out/tests.csv")[["dataset", "classifier", "method", "rival"]]
    assert tests.drop_duplicates().to_numpy().tolist() == [["sbm", "gcn", "degree", "random"]]


def test_an_overridden_target_still_tells_methods_apart(reproduce, old_sweep, tmp_path):
    new_sweep = run_variant(old_sweep, "strategy._target_=graph_al.strategies.degree.Degree")
    assert reproduce("experiment=sweep", f"experiment.folder=[{old_sweep},{new_sweep}]") is None
    methods = set(pd.read_csv(tmp_path / "out/table.csv").method)
    assert methods == {"random _target_=Random", "random _target_=Degree"}
