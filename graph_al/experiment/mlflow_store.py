"""Locates MLflow's tracking store, and connects to it."""

import os
import re
import sqlite3
from contextlib import closing, nullcontext
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import quote

from graph_al.utils.errors import UserError, wrap_read_errors
from graph_al.utils.files import make_writable_folder

EXPERIMENT = "graph_al"  # one for all jobs, so that any two can be compared
_SQLITE, _ARTIFACTS = "sqlite:///", "mlartifacts"
UI_HOST, UI_PORT = "127.0.0.1", 5000
# MLflow reads these as it is imported. Left alone, it reports usage and fetches a catalogue.
_MLFLOW_ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
}


def get_tracking_uri() -> str:
    """Return `MLFLOW_TRACKING_URI`, or else the URI of `./outputs/mlflow.db`."""
    if chosen := os.environ.get("MLFLOW_TRACKING_URI"):
        return chosen
    # In a URI, ? would start the options and % an escape.
    return _SQLITE + quote(str(Path.cwd() / "outputs/mlflow.db"), safe="/:\\")


def _is_sqlite() -> bool:
    return get_tracking_uri().startswith(_SQLITE)


def load_mlflow() -> None:
    """Import MLflow and what its store needs, which takes seconds."""
    for name, value in _MLFLOW_ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    import_module("mlflow")
    if _is_sqlite():
        import_module("mlflow.store.tracking.sqlalchemy_store")


def open_client() -> Any:
    """Return an MLflow client, for a store that `connect` has already set up."""
    from mlflow import MlflowClient

    return MlflowClient(get_tracking_uri())


def connect() -> tuple[Any, str]:
    """Open the store, and create it and its experiment if need be.

    A SQLite store is locked meanwhile, as processes that create one database at once would crash.

    Returns:
        An MLflow client, and the experiment's id.

    Raises:
        UserError: if the store cannot be used.
    """
    from filelock import FileLock

    load_mlflow()
    uri, database = get_tracking_uri(), _locate_database()
    remedy = (
        "Point MLFLOW_TRACKING_URI at a working store, such as sqlite:///mlflow.db, or unset it."
    )
    with (
        wrap_read_errors(f"the MLflow store {_without_password(uri)}", remedy, limit=None),
        FileLock(f"{database}.lock") if database else nullcontext(),
    ):
        client = open_client()
        experiment = client.get_experiment_by_name(EXPERIMENT)
        if experiment is None:
            artifacts = (database.parent / _ARTIFACTS).as_uri() if database else None
            return client, client.create_experiment(EXPERIMENT, artifacts)
        if experiment.lifecycle_stage == "deleted":
            client.restore_experiment(experiment.experiment_id)
        if database:
            _relocate_artifacts(database, experiment.artifact_location)
        return client, experiment.experiment_id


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
    server = _without_password(uri) if uri.startswith("http") else f"http://{UI_HOST}:{port}"
    page = f"experiments/{_get_experiment_id(uri)}/runs/{run_id}".rstrip("/")
    # Without the query MLflow opens its pages for language models, which hide the runs.
    return f"{server.rstrip('/')}/#/{page}?workflowType=machine_learning"


@cache
def _get_experiment_id(_uri: str) -> str:
    """Return the experiment's id. The URI serves only as the cache's key."""
    return connect()[1]


def _without_password(uri: str) -> str:
    return re.sub(r"//[^/@]*@", "//", uri)
