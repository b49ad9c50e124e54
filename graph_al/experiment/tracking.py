"""MLflow: where runs are stored, and what is logged for a job."""

import os
import platform
import re
import sqlite3
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock

from graph_al.errors import UserError, reading
from graph_al.files import writable_folder
from graph_al.presets import flatten

EXPERIMENT = "graph_al"  # one for all jobs, so that any two can be compared
_SQLITE, _ARTIFACTS = "sqlite:///", "mlartifacts"
UI_HOST, UI_PORT = "127.0.0.1", 5000
_PACKAGES = ("graph-al", "torch", "dgl", "numpy", "scipy", "numba", "mlflow")
# MLflow reads these as it is imported. Left alone, it reports usage and fetches a catalogue.
_QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
}


def tracking_uri() -> str:
    if chosen := os.environ.get("MLFLOW_TRACKING_URI"):
        return chosen
    # In an address, ? would start the options and % an escape.
    return _SQLITE + quote(str(Path.cwd() / "outputs/mlflow.db"), safe="/:\\")


def connect() -> tuple[Any, str]:
    """A client and the experiment's id. Processes that create one database at once would crash."""
    for name, value in _QUIET.items():
        os.environ.setdefault(name, value)
    from mlflow import MlflowClient

    uri, database = tracking_uri(), _database()
    remedy = "Point MLFLOW_TRACKING_URI at a sound one, such as sqlite:///mlflow.db, or unset it."
    with (
        reading(f"the MLflow store {_without_password(uri)}", remedy, most=None),
        FileLock(f"{database}.lock") if database else nullcontext(),
    ):
        client = MlflowClient(uri)
        found = client.get_experiment_by_name(EXPERIMENT)
        if found is None:
            artifacts = (database.parent / _ARTIFACTS).as_uri() if database else None
            return client, client.create_experiment(EXPERIMENT, artifacts)
        if found.lifecycle_stage == "deleted":
            client.restore_experiment(found.experiment_id)
        if database:
            _follow_move(database, found.artifact_location)
        return client, found.experiment_id


def _database() -> Path | None:
    """The store's file, in a folder that can be written, if the store is SQLite."""
    from sqlalchemy import make_url

    if not (uri := tracking_uri()).startswith(_SQLITE):
        return None
    if re.search(r"\?[^=]*(/|$)", uri):  # what follows is no option
        raise UserError(f"In MLFLOW_TRACKING_URI={uri}, write a path's ? as %3F and its % as %25.")
    database = Path(make_url(uri).database or "").resolve()
    writable_folder(database.parent, "MLFLOW_TRACKING_URI")
    return database


def _follow_move(database: Path, recorded: str) -> None:
    """MLflow records where artifacts are by absolute paths, and has no call that changes them."""
    folder = database.parent / _ARTIFACTS
    if recorded == folder.as_uri() or not re.fullmatch(f"file:.*/{_ARTIFACTS}", recorded):
        return
    moved = [((run / "artifacts").as_uri(), run.name) for run in folder.glob("*")]
    with closing(sqlite3.connect(database, timeout=60)) as store, store:
        store.executemany("UPDATE runs SET artifact_uri = ? WHERE run_uuid = ?", moved)
        store.execute(
            "UPDATE experiments SET artifact_location = ? WHERE name = ?",
            (folder.as_uri(), EXPERIMENT),
        )


def run_address(run_id: str = "", port: int = UI_PORT) -> str:
    """The page of one run or of all: on the tracking server, or under `graph-al ui`."""
    uri = tracking_uri()
    server = _without_password(uri) if uri.startswith("http") else f"http://{UI_HOST}:{port}"
    page = f"experiments/{_experiment_id(uri)}/runs/{run_id}".rstrip("/")
    # Without the query MLflow opens its pages for language models, which hide the runs.
    return f"{server.rstrip('/')}/#/{page}?workflowType=machine_learning"


@cache
def _experiment_id(_uri: str) -> str:
    return connect()[1]


def _without_password(uri: str) -> str:
    return re.sub(r"//[^/@]*@", "//", uri)


@dataclass(frozen=True)
class TrackedRun:
    client: Any
    experiment_id: str
    run_id: str

    def log_results(self, results: Mapping[str, Any], files: list[Path]) -> None:
        from mlflow.entities import Metric

        now = int(time.time() * 1000)
        metrics = [
            Metric(re.sub(r"[^\w./ -]", "_", name), value, now, step)
            for name, step, value in _metrics(results)
        ]
        self.client.log_batch(self.run_id, metrics=metrics)  # the client splits long batches
        for path in files:
            self.client.log_artifact(self.run_id, str(path))


@contextmanager
def tracked_run(name: str, *configs: Mapping[str, Any]) -> Iterator[TrackedRun]:
    """A run that ends as finished, failed or killed, as the block does."""
    client, experiment_id = connect()
    from mlflow.entities import Param

    run_id = client.create_run(experiment_id, run_name=name, tags=_provenance()).info.run_id
    try:
        flat = {key: str(value) for config in configs for key, value in flatten(config)}
        params = [Param(key, value) for key, value in flat.items() if ".sha256." not in key]
        client.log_batch(run_id, params=params)
        yield TrackedRun(client, experiment_id, run_id)
    except BaseException as error:
        client.set_tag(run_id, "error", f"{type(error).__name__}: {error}"[:2000])
        client.set_terminated(run_id, "FAILED" if isinstance(error, Exception) else "KILLED")
        raise
    client.set_terminated(run_id, "FINISHED")


def _metrics(results: Mapping[str, Any]) -> Iterator[tuple[str, int, float]]:
    for metric, spread in results["summary"].items():
        yield metric, 0, spread["mean"]
        yield f"{metric}_std", 0, spread["std"]
        for point in results["curve"]:
            yield f"curve/{metric}", point["labels"], point[metric]["mean"]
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
