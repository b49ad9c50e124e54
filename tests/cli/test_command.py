"""Tests `python -m graph_al`, as users call it."""

import json
import os
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from graph_al.experiment.mlflow_store import connect
from tests.support import command, run_command, run_in_process, write_ppi


def read_results(folder):
    return json.loads((folder / "results.json").read_text())


def test_the_default_job_keeps_the_public_contract(tmp_path):
    done = run_command("graph_al", "runs=2", f"output_dir={tmp_path}")
    assert done.returncode == 0, done.stderr
    results = read_results(tmp_path)
    names = {"format": 1, "dataset": "digits", "strategy": "age", "classifier": "gcn"}
    assert results.items() >= names.items()
    assert results["labels_used"] == {
        "initial": 0,
        "queried": 50,
        "validation": 0,
        "policy_training": 0,
    }
    assert {"prepare", "policy_training", "runs"} <= set(results["seconds"])
    assert {"seed", "graph", "queried", "micro_f1", "macro_f1"} <= set(results["runs"][0])
    mean = results["summary"]["micro_f1"]["mean"]
    assert 0.8 < mean < 1
    assert f"{100 * mean:.1f} ±" in done.stdout


@pytest.mark.slow
def test_parallel_jobs_share_a_new_database(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/new.db")
    sweep = ["-m", "dataset=sbm", "strategy=random,degree", "budget.per_class=1,2", "runs=1"]
    done = run_command("graph_al", *sweep, "hydra/launcher=joblib", f"output_dir={tmp_path}")
    assert done.returncode == 0, done.stderr
    jobs = [read_results(tmp_path / str(job)) for job in range(4)]
    assert [job["labels_used"]["queried"] for job in jobs] == [6, 12, 6, 12]
    assert done.stdout.count("±") == 8
    with closing(sqlite3.connect(tmp_path / "new.db")) as database:
        assert database.execute("select status from runs").fetchall() == [("FINISHED",)] * 4
    client, experiment = connect()
    runs = client.search_runs([experiment])
    assert {(run.info.run_name, run.data.metrics["labels"]) for run in runs} == {
        (f"{name} per_class={count}", 6 * count)
        for name in ("random", "degree")
        for count in (1, 2)
    }
    assert {run.data.tags["sweep"] for run in runs} == {tmp_path.name}
    assert {run.inputs.dataset_inputs[0].dataset.name for run in runs} == {"sbm"}


@pytest.mark.slow
def test_ppi_training_survives_a_kill(tmp_path, new_cache):
    job = [
        *(
            "strategy=dag_distill",
            "dataset=ppi",
            f"dataset.path={write_ppi(tmp_path / 'mine.zip')}",
        ),
        *("strategy.episodes=120", "strategy.struc2vec.walk_length=5", "runs=2", "threads=2"),
    ]
    policies = new_cache() / "policies"
    with subprocess.Popen(command("graph_al", *job, f"output_dir={tmp_path}/killed")) as killed:
        while killed.poll() is None and not list(policies.glob("[!.]*.checkpoint")):
            time.sleep(0.005)
        killed.kill()
    run_in_process("graph_al", *job, f"output_dir={tmp_path}/resumed")
    assert "Resuming policy training" in (tmp_path / "resumed/job.log").read_text()
    new_cache()
    run_in_process("graph_al", *job, f"output_dir={tmp_path}/unbroken")

    results, unbroken = read_results(tmp_path / "resumed"), read_results(tmp_path / "unbroken")
    assert results["runs"] == unbroken["runs"]
    assert results["policy_training"] == unbroken["policy_training"]
    assert (results["dataset"], results["labels_used"]["queried"]) == ("mine", 20)
    assert [run["graph"] for run in results["runs"]] == ["mine_4", "mine_4", "mine_5", "mine_5"]


def run_and_list_imports(*arguments):
    done = run_command("graph_al", *arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    return done, {line.rpartition(" ")[2] for line in done.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    done, imported = run_and_list_imports("--help")
    assert "dag_distill" in done.stdout
    assert imported & {"hydra", "torch", "mlflow", "numba"} == {"hydra"}


def test_a_word_for_a_number_is_refused_before_anything_heavy(tmp_path):
    done, imported = run_and_list_imports("runs=two", f"output_dir={tmp_path}")
    assert "runs='two': it must be a number" in done.stderr
    assert imported & {"hydra", "torch", "numba"} == {"hydra"}


@pytest.mark.slow
def test_forked_runs_need_no_torch_and_match_those_of_one_worker(tmp_path):
    job = ["dataset=sbm", "runs=3"]
    done, imported = run_and_list_imports(*job, "threads=2", f"output_dir={tmp_path}/two")
    assert done.returncode == 0, done.stderr[-2000:]
    assert imported & {"numba", "torch", "dgl"} == {"numba"}
    run_in_process("graph_al", *job, "threads=1", f"output_dir={tmp_path}/one")
    assert read_results(tmp_path / "two")["runs"] == read_results(tmp_path / "one")["runs"]


@pytest.mark.slow
def test_a_tracked_job_loads_only_what_it_uses(tmp_path):
    done, imported = run_and_list_imports("dataset=sbm", "runs=1", f"output_dir={tmp_path}")
    assert done.returncode == 0, done.stderr[-2000:]
    assert "mlflow.entities" in imported
    assert "scipy.optimize._minimize" not in imported
    stored = connect()[0].get_run(read_results(tmp_path)["mlflow"]["run_id"])
    assert stored.info.status == "FINISHED"
    assert stored.inputs.dataset_inputs[0].dataset.name == "sbm"


@pytest.mark.slow
def test_a_damaged_store_is_named_before_any_run(tmp_path, monkeypatch):
    (tmp_path / "bad.db").write_text("not a database")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/bad.db")
    done = run_command("graph_al", "dataset=sbm", f"output_dir={tmp_path}")
    assert "Error: Cannot use the MLflow store" in done.stderr
    assert "runs on" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("strategy=agee", "Unknown strategy 'agee'. Did you mean 'age'?"),
        ("dataset=Cora", "Did you mean 'cora'?"),
        ("budget.perclass=3", "no setting 'budget.perclass' here. Did you mean 'budget.per_class'"),
        ("stratgy=age", "Did you mean 'strategy'?"),
        ("run=3", "Did you mean 'runs'?"),
        ("strategy.episodes=3", "no setting 'strategy.episodes' here. Add --help"),
        ("runs=1 -m strategy=agee,random", "Did you mean 'age'?"),
        ("+strategy.colour=red", "colour is not one of its settings"),
        ("budget.per_class=many", "per_class='many'"),
        ("trainer.centre_features=maybe", "centre_features='maybe': it must be true or false"),
        ("budget.per_class=500", "cannot be met"),
        ("runs=0", "runs=0"),
        ("classifier.hidden=-1", "hidden=-1"),
        ("trainer.engine=gpu", "'auto' or 'dgl'"),
        ("strategy=random,age", "-m"),
        ("dataset=npz", "needs dataset.path=FILE"),
        ("dataset=cora_full", "cora_full.npz and put it in"),
        ("strategy=dag_joint strategy.policy=absent.npz", "Cannot read the policy absent.npz"),
        ("strategy=dag_joint strategy.sources=[digits]", "is being scored"),
        ("strategy=dag_joint strategy.sources=[sbmm]", "Did you mean 'sbm'?"),
        ("output_dir=file/below", "output_dir"),
    ],
)
def test_a_mistake_ends_in_a_line_or_two(arguments, message, tmp_path, monkeypatch, capsys):
    (tmp_path / "file").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GRAPH_AL_DATA", str(tmp_path))
    error = run_in_process("graph_al", *arguments.split())
    assert message in error
    assert len(error.splitlines()) <= 2
    assert "Error" not in capsys.readouterr().err
