import json
import re
import shutil

import pytest

from graph_al import UserError
from graph_al.experiment.mlflow_store import connect
from graph_al.experiment.mlflow_view import save_view
from graph_al.experiment.tracked_job import build_job, run_tracked
from graph_al.presets import list_presets, preset
from tests.support import composed

SMALL = ["dataset=sbm", "dataset.nodes=120", "dataset.classes=3", "runs=2", "budget.per_class=2"]
BRIEF = ["strategy.episodes=24", "strategy.state.structure=rings", "strategy.validation_runs=1"]


def run_job(folder, strategy, *overrides):
    overrides = [*SMALL, f"strategy={strategy}", *overrides]
    choices = {"dataset": "sbm", "strategy": strategy, "classifier": "gcn"}
    return run_tracked(composed("config", *overrides), choices, overrides, folder)


@pytest.mark.parametrize("group", ["dataset", "strategy"])
def test_hydra_and_python_build_the_same_components(group):
    for name in list_presets(group):
        built = getattr(build_job(composed("config", f"{group}={name}")), group)
        assert repr(built) == repr(preset(group, name))  # policies have no equality


def test_ppi_has_the_papers_budget():
    assert build_job(composed("config", "dataset=ppi")).setup.budget.labels(10) == 20


def test_a_job_logs_config_scores_curves_and_files(tmp_path):
    results = run_job(tmp_path, "dag_distill", *BRIEF)
    assert json.loads((tmp_path / "results.json").read_text()) == results
    client, _ = connect()
    run = client.get_run(results["mlflow"]["run_id"])
    assert (run.info.status, run.info.run_name) == ("FINISHED", "dag_distill on sbm")
    assert run.data.params["strategy.state.structure"] == "rings"
    assert run.data.tags["version.dgl"]
    assert run.data.metrics["micro_f1"] == results["summary"]["micro_f1"]["mean"]
    assert {"policy/return", "policy/entropy", "policy/kl"} <= set(run.data.metrics)
    curve = client.get_metric_history(run.info.run_id, "curve/micro_f1")
    assert sorted(point.step for point in curve) == [p["labels"] for p in results["curve"]]
    artifacts = {artifact.path for artifact in client.list_artifacts(run.info.run_id)}
    assert artifacts == {"config.yaml", "curve.png", "policy.npz", "results.json"}


def test_the_policy_that_a_job_wrote_gives_the_same_runs(tmp_path):
    trained = run_job(tmp_path / "trained", "dag_joint", *BRIEF)
    policy = f"strategy.policy={tmp_path}/trained/policy.npz"
    assert run_job(tmp_path / "applied", "dag_joint", policy)["runs"] == trained["runs"]


def test_the_view_shows_only_what_a_job_logs(tmp_path):
    run_id = run_job(tmp_path, "random")["mlflow"]["run_id"]
    key = re.search("viewStateShareKey=(\\w+)", save_view()[0])[1]
    client, experiment = connect()
    view = json.loads(client.get_experiment(experiment).tags[f"mlflow.sharedViewState.{key}"])
    logged = client.get_run(run_id).data
    assert {chart["metricKey"] for chart in view["compareRunCharts"]} <= set(logged.metrics)
    assert view["groupBy"]["groupByKeys"][0]["groupByData"] in logged.tags
    shown = {column.split("`")[1] for column in view["selectedColumns"]}
    assert shown <= {*logged.metrics, *logged.params}
    assert view["columnOrder"][0] == "metrics.`micro_f1`"


@pytest.mark.parametrize(
    ("value", "threads"), [("", None), ("4,2", 4), (" 3 ", 3), ("0", None), ("all", None)]
)
def test_any_omp_num_threads_is_understood(monkeypatch, value, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert composed("config").threads == threads


def test_a_dataset_goes_under_its_name_in_the_results(tmp_path):
    (tmp_path / "club").mkdir()
    nodes, edges = tmp_path / "club/nodes.csv", tmp_path / "club/edges.csv"
    nodes.write_text("id,y\n" + "".join(f"n{i},{'ab'[i % 2]}\n" for i in range(60)))
    edges.write_text("source,target\n" + "".join(f"n{i},n{i + 2}\n" for i in range(58)))
    files = [f"dataset.nodes={nodes}", f"dataset.edges={edges}", "dataset.label_column=y"]
    overrides = ["dataset=files", *files, "strategy=random", "runs=1", "budget.per_class=2"]
    choices = {"dataset": "files", "strategy": "random", "classifier": "gcn"}
    results = run_tracked(composed("config", *overrides), choices, overrides, tmp_path / "job")
    run = connect()[0].get_run(results["mlflow"]["run_id"])
    assert results["dataset"] == run.data.params["dataset"] == "club"
    assert run.inputs.dataset_inputs[0].dataset.name == "club"
    assert run.info.run_name == "random on club"


def test_the_bandits_weights_are_logged(tmp_path):
    run_id = run_job(tmp_path, "anrmab")["mlflow"]["run_id"]
    assert len(connect()[0].get_metric_history(run_id, "strategy/weight/density")) == 6


def test_a_job_that_fails_is_marked_failed_and_spoils_no_files(tmp_path):
    run_job(tmp_path, "random")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(UserError):
        run_job(tmp_path, "random", "budget.total=5000")
    client, experiment = connect()
    (run,) = client.search_runs([experiment], "params.`budget.total` = '5000'")
    assert run.info.status == "FAILED"
    assert "cannot be met" in run.data.tags["error"]
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize("setting", ["seed=-7", "classifier.hidden=-7"])
def test_a_bad_setting_leaves_no_run(tmp_path, setting):
    with pytest.raises(UserError, match="-7"):
        run_job(tmp_path, "random", setting)
    client, experiment = connect()
    key = setting.partition("=")[0]
    assert not client.search_runs([experiment], f"params.`{key}` = '-7'")


@pytest.mark.parametrize("name", ["plain", "what? 100%41 #1"])
@pytest.mark.slow
def test_the_store_stays_in_its_folder_and_moves_with_it(tmp_path, monkeypatch, name):
    old, new = tmp_path / name, tmp_path / f"{name} moved"
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    old.mkdir()
    monkeypatch.chdir(old)
    runs = [run_job(old / "job", "random")["mlflow"]["run_id"]]
    monkeypatch.chdir(shutil.move(old, new))
    runs.append(run_job(new / "job", "random")["mlflow"]["run_id"])

    assert list(tmp_path.iterdir()) == [new]
    assert (new / "outputs/mlflow.db").is_file()
    for run in runs:
        assert (new / f"outputs/mlartifacts/{run}/artifacts/results.json").is_file()
        assert len(connect()[0].list_artifacts(run)) == 3


@pytest.mark.parametrize(
    ("address", "advice"),
    [("file:{}/mlruns", "MLFLOW_ALLOW_FILE_STORE=true"), ("sqlite:///{}/a?b/mlflow.db", "%3F")],
)
def test_an_unusable_store_gets_untruncated_advice(tmp_path, monkeypatch, address, advice):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", address.format(tmp_path))
    with pytest.raises(UserError, match=advice):
        connect()
