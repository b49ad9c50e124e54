"""MLflow's store: where it is, and how it is reached."""

import os
import re
import sqlite3
from contextlib import closing, nullcontext
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import quote

from graph_al.utils.errors import UserError, reading
from graph_al.utils.files import writable_folder

EXPERIMENT = "graph_al"  # one for all jobs, so that any two can be compared
_SQLITE, _ARTIFACTS = "sqlite:///", "mlartifacts"
UI_HOST, UI_PORT = "127.0.0.1", 5000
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


def is_sqlite() -> bool:
    return tracking_uri().startswith(_SQLITE)


def load_mlflow() -> None:
    """Import MLflow and what its store needs, which takes seconds."""
    for name, value in _QUIET.items():
        os.environ.setdefault(name, value)
    import_module("mlflow")
    if is_sqlite():
        import_module("mlflow.store.tracking.sqlalchemy_store")


def open_client() -> Any:
    """A client of a store that `connect` has met."""
    from mlflow import MlflowClient

    return MlflowClient(tracking_uri())


def connect() -> tuple[Any, str]:
    """A client and the experiment's id. Processes that create one database at once would crash."""
    from filelock import FileLock

    load_mlflow()
    uri, database = tracking_uri(), _database()
    remedy = "Point MLFLOW_TRACKING_URI at a sound one, such as sqlite:///mlflow.db, or unset it."
    with (
        reading(f"the MLflow store {_without_password(uri)}", remedy, most=None),
        FileLock(f"{database}.lock") if database else nullcontext(),
    ):
        client = open_client()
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

    if not is_sqlite():
        return None
    uri = tracking_uri()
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
