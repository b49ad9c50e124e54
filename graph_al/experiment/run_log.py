"""What is logged to MLflow for a job."""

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

from graph_al.experiment.mlflow_process import by_clerk
from graph_al.experiment.tracking import connect, open_client
from graph_al.presets import flatten

SWEEP_TAG = "sweep"
_PACKAGES = ("graph-al", "torch", "dgl", "numpy", "scipy", "numba", "mlflow")


class RunGroup(NamedTuple):
    """Jobs that belong together, and the words beside the strategy that tell one of them apart."""

    name: str
    varied: Sequence[str]


ALONE = RunGroup("single jobs", ())  # a group too, as MLflow folds away the runs that have none


@dataclass(frozen=True)
class TrackedRun:
    experiment_id: str
    run_id: str

    def log_results(self, results: Mapping[str, Any], files: list[Path]) -> None:
        by_clerk(_log, self.run_id, list(_metrics(results)), files)


@contextmanager
def tracked_run(
    names: Mapping[str, str], config: Mapping[str, Any], sweep: RunGroup = ALONE
) -> Iterator[TrackedRun]:
    """A run that ends as finished, failed or killed, as the block does.

    Args:
        names: of the job's dataset, strategy and classifier.
        config: its resolved settings.
        sweep: the one that it is a part of.
    """
    flat = {key: str(value) for key, value in (*flatten(config), *names.items())}
    params = {key: value for key, value in flat.items() if ".sha256." not in key}
    title = " ".join([names["strategy"], *(sweep.varied or ["on", names["dataset"]])])
    run = TrackedRun(*by_clerk(_begin, title, _provenance() | {SWEEP_TAG: sweep.name}))
    try:
        by_clerk(_log_inputs, run.run_id, params)
        yield run
    except BaseException as error:
        status = "FAILED" if isinstance(error, Exception) else "KILLED"
        by_clerk(_end, run.run_id, status, f"{type(error).__name__}: {error}"[:2000])
        raise
    by_clerk(_end, run.run_id, "FINISHED")


def _begin(name: str, tags: dict[str, str]) -> tuple[str, str]:
    client, experiment_id = connect()
    return experiment_id, client.create_run(experiment_id, run_name=name, tags=tags).info.run_id


def _log_inputs(run_id: str, params: dict[str, str]) -> None:
    from mlflow.entities import Dataset, DatasetInput, Param

    client = open_client()
    client.log_batch(run_id, params=[Param(*pair) for pair in params.items()])
    source = json.dumps({key: params[key] for key in params if key.startswith("dataset.")})
    digest = sha256(source.encode()).hexdigest()[:8]
    client.log_inputs(run_id, [DatasetInput(Dataset(params["dataset"], digest, "config", source))])


def _log(run_id: str, values: list[tuple[str, int, float]], files: list[Path]) -> None:
    from mlflow.entities import Metric

    client, now = open_client(), int(time.time() * 1000)
    metrics = [
        Metric(re.sub(r"[^\w./ -]", "_", name), value, now, step) for name, step, value in values
    ]
    client.log_batch(run_id, metrics=metrics)  # the client splits long batches
    for path in files:
        client.log_artifact(run_id, str(path))


def _end(run_id: str, status: str, error: str = "") -> None:
    client = open_client()
    if error:
        client.set_tag(run_id, "error", error)
    client.set_terminated(run_id, status)


def _metrics(results: Mapping[str, Any]) -> Iterator[tuple[str, int, float]]:
    for metric, spread in results["summary"].items():
        yield metric, 0, spread["mean"]
        yield f"{metric}_std", 0, spread["std"]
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
                # A channel may be named after a user's column, and MLflow refuses most signs.
                yield f"{prefix}/" + re.sub(r"[^\w/ -]|/(?=/|$)", "_", name)[:200], step, value


def _provenance() -> dict[str, str]:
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
