"""Locates MLflow's tracking store, and connects to it."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import quote

from graph_al.experiment.mlflow_liveness import end_killed_runs
from graph_al.utils.errors import UserError, wrap_read_errors
from graph_al.utils.files import make_writable_folder

EXPERIMENT = "graph_al"  # one for all jobs, so that any two can be compared
_SQLITE, _ARTIFACTS = "sqlite:///", "mlartifacts"
_REMEDY = "Point MLFLOW_TRACKING_URI at a working store, such as sqlite:///mlflow.db, or unset it."
UI_HOST, UI_PORT = "127.0.0.1", 5000
# Left alone, MLflow reports usage, fetches a catalogue, and waits in silence for minutes if its
# server does not answer.
_MLFLOW_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "15",
}


def get_tracking_uri() -> str:
    """Return `MLFLOW_TRACKING_URI`, or else the URI of `./outputs/mlflow.db`."""
    if chosen := os.environ.get("MLFLOW_TRACKING_URI"):
        return chosen
    # In a URI, ? would start the options and % an escape.
    return _SQLITE + quote(str(Path.cwd() / "outputs/mlflow.db"), safe="/:\\")


def is_server() -> bool:
    """Return whether the store is a tracking server, which serves MLflow's pages itself."""
    return get_tracking_uri().lower().startswith(("http://", "https://"))


def _is_sqlite() -> bool:
    return get_tracking_uri().startswith(_SQLITE)


def load_mlflow() -> None:
    """Import MLflow and what its store needs, which takes seconds."""
    for name, value in _MLFLOW_ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    import_module("mlflow")
    if _is_sqlite():
        import_module("mlflow.store.tracking.sqlalchemy_store")


@contextmanager
def open_client() -> Iterator[Any]:
    """Yield an MLflow client. Only `connect` may be the first to open a store.

    Raises:
        UserError: in place of any error of the store in the `with` body.
    """
    from mlflow import MlflowClient

    uri = get_tracking_uri()
    try:
        yield MlflowClient(uri)
    except Exception as error:  # each kind of store raises its own types
        cause = " ".join(str(error).split()) or type(error).__name__
        if is_server() and re.search("Max retries exceeded|timeout exception", cause):
            cause = "the server cannot be reached, or does not answer."
        raise UserError(
            _without_password(f"Cannot use the MLflow store {uri}: {cause}\n{_REMEDY}")
        ) from error


def connect() -> tuple[Any, str]:
    """Open the store, create it and its experiment if need be, and end the runs of killed jobs.

    A SQLite store is locked meanwhile, as processes that create one database at once would crash.

    Returns:
        An MLflow client, and the experiment's id.

    Raises:
        UserError: if the store cannot be used.
    """
    from filelock import FileLock

    load_mlflow()
    database = _locate_database()
    lock = FileLock(f"{database}.lock") if database else nullcontext()
    with wrap_read_errors("the MLflow store's lock", _REMEDY), lock, open_client() as client:
        experiment = client.get_experiment_by_name(EXPERIMENT)
        experiment = experiment or _create_experiment(client, database)
        if experiment.lifecycle_stage == "deleted":
            client.restore_experiment(experiment.experiment_id)
        if database:
            _relocate_artifacts(database, experiment.artifact_location)
        end_killed_runs(client, experiment.experiment_id)
    return client, experiment.experiment_id


def _create_experiment(client: Any, database: Path | None) -> Any:
    """Create the experiment, unless another job has just done so, and return it."""
    from mlflow.exceptions import MlflowException

    artifacts = (database.parent / _ARTIFACTS).as_uri() if database else None
    try:
        client.create_experiment(EXPERIMENT, artifacts)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    return client.get_experiment_by_name(EXPERIMENT)


def _locate_database() -> Path | None:
    """Return a SQLite store's file, after checking that its folder is writable; else None."""
    from sqlalchemy import make_url

    if not _is_sqlite():
        return None
    uri = get_tracking_uri()
    if re.search(r"\?[^=]*(/|$)", uri):  # a ? that starts no option
        raise UserError(f"In MLFLOW_TRACKING_URI={uri}, write a path's ? as %3F and its % as %25.")
    database = Path(make_url(uri).database or "").resolve()
    make_writable_folder(database.parent, "MLFLOW_TRACKING_URI")
    return database


def _relocate_artifacts(database: Path, recorded: str) -> None:
    """Update the artifacts' locations in a SQLite store whose folder has been moved.

    MLflow records them as absolute paths and has no call that changes them, hence the SQL.
    """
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


def build_run_url(run_id: str = "", port: int = UI_PORT) -> str:
    """Return the URL of a run, or of all runs, on the tracking server or under `graph-al ui`."""
    uri = get_tracking_uri()
    server = _without_password(uri) if is_server() else f"http://{UI_HOST}:{port}"
    page = f"experiments/{_get_experiment_id(uri)}/runs/{run_id}".rstrip("/")
    # Without the query MLflow opens its pages for language models, which hide the runs.
    return f"{server.rstrip('/')}/#/{page}?workflowType=machine_learning"


@cache
def _get_experiment_id(_uri: str) -> str:
    """Return the experiment's id. The URI serves only as the cache's key."""
    return connect()[1]


def _without_password(text: str) -> str:
    return re.sub(r"//[^/\s]*@", "//", text)
