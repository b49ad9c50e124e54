import pytest

from graph_al.label.cli import main
from tests.label.support import CLASSES, write_town


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command line in an empty folder, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def command(line, *more):
        main([*line.split(), *map(str, more)])
        return capsys.readouterr().out

    return command


@pytest.fixture
def refused(run):
    """Runs a command line that must fail, and returns the message."""

    def command(line, *more):
        with pytest.raises(SystemExit) as stop:
            run(line, *more)
        assert stop.value.code.startswith("Error: ")
        return stop.value.code

    return command


@pytest.fixture
def town(run):
    """The project `p`, without labels. Returns each node's true class."""
    truth = write_town()
    run("init p --edges edges.csv --nodes nodes.csv --classes", ",".join(CLASSES))
    return truth
