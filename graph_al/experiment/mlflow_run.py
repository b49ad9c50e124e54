"""Logs a job's settings, metrics and files as an MLflow run."""

import json
import platform
import re
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from graph_al.experiment.mlflow_process import call_mlflow
from graph_al.experiment.mlflow_store import connect, open_client
from graph_al.presets import flatten

SWEEP_TAG = "sweep"
_PACKAGES = ("graph-al", "torch", "dgl", "numpy", "scipy", "numba", "mlflow")


class RunGroup(NamedTuple):
    """Names a job's group in MLflow. `varied` has the settings that tell it from the rest."""

    name: str
    varied: Sequence[str]


SINGLE_JOBS = RunGroup("single jobs", ())  # MLflow would hide the runs that have no group


@dataclass(frozen=True)
class MlflowRun:
    """Identifies the MLflow run of a job in progress."""

    experiment_id: str
    run_id: str

    def log_results(self, results: Mapping[str, Any], files: list[Path]) -> None:
        """Log the results' scores, curves and timings as metrics, and the files as artifacts."""
        call_mlflow(_log_outputs, self.run_id, list(_list_metrics(results)), files)


@contextmanager
def track_run(
    names: Mapping[str, str], config: Mapping[str, Any], sweep: RunGroup = SINGLE_JOBS
) -> Iterator[MlflowRun]:
    """Open an MLflow run, and mark it finished, failed or killed according to how the context ends.

    Args:
        names: the names of the job's dataset, strategy and classifier, by config group.
        config: the job's resolved settings, which are logged as parameters.
        sweep: the group that the job belongs to.
    """
    flat = {key: str(value) for key, value in (*flatten(config), *names.items())}
    params = {key: value for key, value in flat.items() if ".sha256." not in key}
    title = " ".join([names["strategy"], *(sweep.varied or ["on", names["dataset"]])])
    run = MlflowRun(
        *call_mlflow(_create_run, title, _collect_provenance() | {SWEEP_TAG: sweep.name})
    )
    try:
        call_mlflow(_log_inputs, run.run_id, params)
        yield run
    except BaseException as error:
        status = "FAILED" if isinstance(error, Exception) else "KILLED"
        call_mlflow(_end_run, run.run_id, status, f"{type(error).__name__}: {error}"[:2000])
        raise
    call_mlflow(_end_run, run.run_id, "FINISHED")


def _create_run(name: str, tags: dict[str, str]) -> tuple[str, str]:
    """Create a run, and return the ids of its experiment and of itself."""
    client, experiment_id = connect()
    return experiment_id, client.create_run(experiment_id, run_name=name, tags=tags).info.run_id


def _log_inputs(run_id: str, params: dict[str, str]) -> None:
    """Log the settings as parameters, and the dataset's settings also as an MLflow dataset."""
    from mlflow.entities import Dataset, DatasetInput, Param

    client = open_client()
    client.log_batch(run_id, params=[Param(*pair) for pair in params.items()])
    source = json.dumps({key: params[key] for key in params if key.startswith("dataset.")})
    digest = sha256(source.encode()).hexdigest()[:8]
    client.log_inputs(run_id, [DatasetInput(Dataset(params["dataset"], digest, "config", source))])


def _log_outputs(run_id: str, values: list[tuple[str, int, float]], files: list[Path]) -> None:
    from mlflow.entities import Metric

    client, now = open_client(), int(time.time() * 1000)
    metrics = [
        Metric(re.sub(r"[^\w./ -]", "_", name), value, now, step) for name, step, value in values
    ]
    client.log_batch(run_id, metrics=metrics)  # the client splits long batches
    for path in files:
        client.log_artifact(run_id, str(path))


def _end_run(run_id: str, status: str, error: str = "") -> None:
    client = open_client()
    if error:
        client.set_tag(run_id, "error", error)
    client.set_terminated(run_id, status)


def _list_metrics(results: Mapping[str, Any]) -> Iterator[tuple[str, int, float]]:
    """Yield (name, step, value) for each metric to log."""
    for metric, summary in results["summary"].items():
        yield metric, 0, summary["mean"]
        yield f"{metric}_std", 0, summary["std"]
        for point in results["curve"]:
            yield f"curve/{metric}", point["labels"], point[metric]["mean"]
    yield "labels", 0, results["labels_used"]["initial"] + results["labels_used"]["queried"]
    yield "seconds/per_query", 0, results["seconds_per_query"]
    for group in ("labels_used", "seconds"):
        for name, value in results[group].items():
            yield f"{group}/{name}", 0, value
    for group, prefix in (("diagnostics", "strategy"), ("policy_training", "policy")):
        for name, pairs in results[group].items():
            for step, value in pairs:
                # A channel may be named after a user's column, and MLflow refuses most symbols.
                yield f"{prefix}/" + re.sub(r"[^\w/ -]|/(?=/|$)", "_", name)[:200], step, value


def _collect_provenance() -> dict[str, str]:
    """Return tags with the libraries' versions and, in a git checkout, the commit."""
    tags = {f"version.{package}": version(package) for package in _PACKAGES}
    tags["version.python"] = platform.python_version()
    checkout = Path(__file__).parents[2]
    if (checkout / ".git").exists():
        git = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        with suppress(OSError, subprocess.CalledProcessError):
            described = subprocess.check_output(
                git, cwd=checkout, stderr=subprocess.PIPE, text=True
            )
            commit, _, dirty = described.strip().partition("-")
            tags |= {"mlflow.source.git.commit": commit, "uncommitted_changes": str(bool(dirty))}
    return tags
