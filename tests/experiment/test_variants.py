"""Tests that a paper's name is given only to the paper's method."""

import json
import shutil

import pandas as pd
import pytest
from omegaconf import OmegaConf

from graph_al.experiment.results import load_results
from graph_al.experiment.variants import resolve_strategy_name
from graph_al.presets import list_presets, preset, read_preset
from graph_al.strategies.dag import PRETRAINED
from tests.support import ROOT, ready, run_in_process


def reported(name, **changes):
    return resolve_strategy_name(name, {**read_preset("strategy", name), **changes})


def test_every_preset_is_reported_under_its_name():
    assert [reported(name) for name in list_presets("strategy")] == list_presets("strategy")
    assert resolve_strategy_name("anrmab_mine", {"greedy": True}) == "anrmab_mine"


@pytest.mark.parametrize("name", ["dag_single", "dag_joint", "dag_distill"])
def test_the_papers_policies_are_the_network_alone(name):
    policy = ready(name).policy
    assert (policy.direct.size, policy.attribute_columns, policy.abstains) == (0, 0, False)
    assert preset("strategy", name).trial_runs == 0


@pytest.mark.parametrize(
    ("name", "changes", "expected"),
    [
        ("anrmab", {"greedy": True}, "anrmab_greedy"),
        ("anrmab_no_entropy", {"greedy": True}, "anrmab_no_entropy_greedy"),
        ("anrmab_greedy", {"greedy": False}, "anrmab"),
        ("dag_single", {"direct_gain": 1}, "dag_single_plus"),
        ("dag_distill", {"trial_runs": 5}, "dag_distill_plus"),
        ("dag_joint", {"learning_rate": 1}, "dag_joint"),
        ("dag_joint", {"policy": PRETRAINED}, "dag_lookahead"),
    ],
)
def test_the_settings_decide_the_name(name, changes, expected):
    assert reported(name, **changes) == expected


@pytest.mark.parametrize("typed", ["dag_joint", "dag_joint_plus"])
@pytest.mark.parametrize("trained", ["dag_joint", "dag_joint_plus"])
def test_a_saved_policy_is_reported_as_what_it_is(typed, trained, tmp_path, capsys):
    ready(trained).policy.save(tmp_path / "saved.npz")
    job = [f"strategy={typed}", f"strategy.policy={tmp_path}/saved.npz", f"output_dir={tmp_path}"]
    assert run_in_process("graph_al", "dataset=sbm", "runs=1", "curve_points=1", *job) is None
    assert load_results(tmp_path / "results.json")["strategy"] == trained
    mentions = capsys.readouterr().out.count("Our variant, dag_joint_plus,")
    assert mentions == (trained == "dag_joint")


def report(folder, *words):
    assert run_in_process("graph_al.reproduce", *words, f"output_dir={folder}") is None
    return pd.read_csv(folder / "table.csv").query("metric == 'micro_f1' and method != 'constant'")


def test_an_earlier_releases_anrmab_is_reported_as_the_variant(tmp_path):
    job = shutil.copytree(ROOT / "tests/specimens/sweep-5e031ef", tmp_path / "old") / "0"
    results = json.loads((job / "results.json").read_text()) | {"strategy": "anrmab"}
    (job / "results.json").write_text(json.dumps(results))
    config = OmegaConf.load(job / "config.yaml")
    config.strategy = read_preset("strategy", "anrmab_greedy")
    OmegaConf.save(config, job / "config.yaml")
    table = report(tmp_path / "out", "experiment=sweep", f"experiment.folder={job.parent}")
    assert table.method.tolist() == ["anrmab_greedy"]


def test_a_change_to_every_job_gives_no_variant_a_papers_row(tmp_path):
    grid = ["experiment.datasets=[sbm]", "experiment.methods=[anrmab,anrmab_greedy]"]
    small = ["quick=true", "+budget.per_class=5", "hydra/launcher=basic"]
    table = report(tmp_path, "experiment=anrmab_table3", *grid, *small, "+strategy.greedy=true")
    assert table.method.tolist() == ["anrmab_greedy"]
