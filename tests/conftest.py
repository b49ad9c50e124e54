import os
from pathlib import Path

import pytest

from graph_al import Project
from graph_al.cli.label import main
from graph_al.utils.parallel import one_thread_per_worker
from tests.town import CLASSES, write_town


@pytest.fixture(scope="session", autouse=True)
def sandbox(tmp_path_factory):
    """Keep every test from downloading, and from touching the user's cache or MLflow store."""
    home = tmp_path_factory.mktemp("sandbox")
    with pytest.MonkeyPatch.context() as patch, one_thread_per_worker():
        patch.setenv("GRAPH_AL_OFFLINE", "1")
        patch.setenv("GRAPH_AL_CACHE", str(home / "cache"))
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{home / 'mlflow.db'}")
        yield home


@pytest.fixture
def new_cache(tmp_path_factory, monkeypatch):
    """Return a function that points the cache at a new, empty folder."""

    def move():
        folder = tmp_path_factory.mktemp("cache")
        monkeypatch.setenv("GRAPH_AL_CACHE", str(folder))
        return folder

    return move


@pytest.fixture
def real_data():
    """Return a function that finds a path in the data root, or skips the test if it is missing."""

    def find(name):
        root = os.environ.get("GRAPH_AL_DATA")
        if not root or not (Path(root) / name).exists():
            pytest.skip(f"GRAPH_AL_DATA holds no {name}")
        return (Path(root) / name).resolve()

    return find


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Change to an empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def project(folder):
    """Create a project of the town in the folder `p`, without labels."""
    write_town()
    return Project.create("p", edges="edges.csv", nodes="nodes.csv", classes=CLASSES)


@pytest.fixture
def run(folder, capsys):
    """Return a function that runs a labelling command and returns what it printed."""

    def command(line, *more):
        main([*line.split(), *map(str, more)])
        return capsys.readouterr().out

    return command
