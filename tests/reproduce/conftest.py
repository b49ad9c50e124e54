import pytest

from tests.support import run_in_process


@pytest.fixture
def reproduce(tmp_path, monkeypatch):
    """Runs in this process on an empty data root, and returns the exit message, if any."""
    monkeypatch.setenv("GRAPH_AL_DATA", str(tmp_path))
    launch = ["hydra/launcher=basic", f"output_dir={tmp_path}/out"]
    return lambda *arguments: run_in_process("graph_al.reproduce", *arguments, *launch)
