import os
from pathlib import Path

import pytest

from graph_al.experiment.job import one_thread_per_worker


@pytest.fixture(scope="session", autouse=True)
def sandbox(tmp_path_factory):
    """No test downloads anything, or touches the user's cache or MLflow store."""
    home = tmp_path_factory.mktemp("sandbox")
    with pytest.MonkeyPatch.context() as patch, one_thread_per_worker():
        patch.setenv("GRAPH_AL_OFFLINE", "1")
        patch.setenv("GRAPH_AL_CACHE", str(home / "cache"))
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{home / 'mlflow.db'}")
        yield home


@pytest.fixture
def new_cache(tmp_path_factory, monkeypatch):
    """Each call moves the cache to an empty folder."""

    def move():
        folder = tmp_path_factory.mktemp("cache")
        monkeypatch.setenv("GRAPH_AL_CACHE", str(folder))
        return folder

    return move


@pytest.fixture
def real_data():
    """The path of a file or folder in the data root; the test is skipped without it."""

    def find(name):
        root = os.environ.get("GRAPH_AL_DATA")
        if not root or not (Path(root) / name).exists():
            pytest.skip(f"GRAPH_AL_DATA holds no {name}")
        return (Path(root) / name).resolve()

    return find
