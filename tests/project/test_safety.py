"""A kill, a full disk or a second command never loses or half-applies an answer."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

import pytest

from graph_al import Project, UserError
from graph_al.project.operations import creation
from graph_al.project.storage.journal import FORMAT
from tests.support import ROOT
from tests.town import TRUTH, first_labels, stored_labels, tell, write_rows

resource = pytest.importorskip("resource")
FIRST = {"n0": "sport"}

# Forks before any thread exists, and kills the child at its nth write. A cache of one
# page makes SQLite write to the database before the commit, as it does for a large sheet.
KILLER = """
import os, signal, sqlite3, sys
from graph_al.cli import label as cli
from graph_al.exchange import sheets
import graph_al.project.model, graph_al.project.operations.update
import graph_al.project.operations.migration
connect = sqlite3.connect
for line in sys.stdin:
    nth, *arguments = line.split()
    if child := os.fork():
        print("exit", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        continue
    left = iter(range(int(nth)))
    def trace(statement):
        writes = ("BEGIN", "INSERT INTO entries", "UPDATE", "COMMIT")
        if statement.startswith(writes) and next(left, None) is None:
            os.kill(os.getpid(), signal.SIGKILL)
    def traced(*args, **options):
        connection = connect(*args, **options)
        connection.execute("PRAGMA cache_size = 1")
        connection.set_trace_callback(trace)
        return connection
    sqlite3.connect, sys.stdout = traced, sys.stderr
    os.fsync = lambda _: trace("COMMIT")
    cli.main(arguments)
    os._exit(0)
"""


@pytest.fixture
def sheet(project):
    """Record one answer, write s.csv to change it and add more, and return s.csv's answers."""
    tell(project, FIRST)
    answers = first_labels(4) | {"n9": "law"}
    write_rows("s.csv", [("node", "label"), *answers.items()])
    return answers


@pytest.fixture
def kills():
    """Return a generator that reruns a command, kills it one write later each time, and yields."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    paths = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"}

    def run(line):
        with subprocess.Popen([sys.executable, "-c", KILLER], env=paths, **pipes) as killer:
            for nth in count():
                print(nth, line, file=killer.stdin, flush=True)
                if (outcome := killer.stdout.readline()) != f"exit {-signal.SIGKILL}\n":
                    break
                yield
        assert outcome == "exit 0\n" and nth > 2

    return run


@contextmanager
def disk_full_after(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.slow
def test_a_kill_at_any_write(sheet, kills):
    journals = 0
    for line, before, after in [
        ("add p s.csv --new-class law", FIRST, sheet),
        ("undo p", sheet, FIRST),
    ]:
        for _ in kills(line):
            journals += Path("p/answers.sqlite-journal").exists()
            assert stored_labels() == before
        assert stored_labels() == after
    assert journals > 2


@pytest.mark.slow
def test_a_killed_update_leaves_the_old_graph(sheet, kills):
    write_rows("more.csv", [("source", "target"), ("n0", "new")])
    for _ in kills("update p --edges more.csv"):
        assert len(Project.open("p").predict()) == 120
    assert (len(Project.open("p").predict()), stored_labels()) == (121, FIRST)
    assert len(list(Path("p/graphs").iterdir())) == 2


@pytest.mark.slow
def test_a_killed_migration_loses_nothing(folder, kills):
    specimen = ROOT / "tests/specimens/project-1"
    shutil.copytree(specimen, "p")
    for _ in kills("history p"):
        shutil.copytree("p", "copy")
        assert stored_labels("copy") == {"n0": "arts", "n1": "sport", "n2": "trade", "n3": None}
        assert len(Project.open("copy").predict()) == 12
        shutil.rmtree("copy")


def test_a_full_disk(run, sheet):
    def refused(line, size):
        with disk_full_after(size), pytest.raises(SystemExit, match="free space"):
            run(line)

    # The limit stops the journal at first, and later the database in the middle of the commit.
    for size in (0, 2_000, 6_000):
        refused("add p s.csv --new-class law", size)
        assert stored_labels() == FIRST
    run("add p s.csv --new-class law")
    assert stored_labels() == sheet

    run("predict p")
    files, predictions = set(Path().rglob("*")), Path("all.csv").read_bytes()
    for line in ("predict p", "init q --edges edges.csv", "update p --edges edges.csv"):
        refused(line, 1_000)
    assert set(Path().rglob("*")) - {Path("p/update.lock")} == files
    assert Path("all.csv").read_bytes() == predictions


def test_concurrent_writers_lose_and_repeat_nothing(project):
    nodes, start = list(TRUTH), threading.Barrier(6)

    def add(part):
        writer = project if part % 2 else Project.open("p")
        start.wait()
        writer.tell(nodes[part % 3 :: 3], TRUTH)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(add, range(6)))
    assert stored_labels() == TRUTH
    assert [len(change.votes) for change in project.changes()] == [0, 40, 40, 40]


def test_a_project_appears_whole_and_never_over_another(project, monkeypatch):
    def rival_finishes_first(_):
        assert not Path("q").exists()
        Path("p").rename("q")

    tell(project, FIRST)
    monkeypatch.setattr(creation, "validate_components", rival_finishes_first)
    with pytest.raises(UserError, match="is a project already"):
        Project.create("q", edges="edges.csv")
    assert stored_labels("q") == FIRST
    assert not list(Path().glob(".q*"))


def test_a_rename_is_followed_by_a_sync_of_its_folder(run, sheet, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append(os.fstat(file).st_ino))
    for line in ("predict p", "init q --edges edges.csv"):
        run(line)
        assert synced[-1] == Path().stat().st_ino


def test_the_history_only_grows_and_a_newer_format_is_refused(sheet):
    with closing(sqlite3.connect("p/answers.sqlite")) as database:
        with pytest.raises(sqlite3.IntegrityError, match="append-only"), database:
            database.execute("DELETE FROM entries")
        database.execute(f"PRAGMA user_version = {FORMAT + 1}")
    with pytest.raises(
        UserError, match=f"format {FORMAT + 1}, and this version reads format {FORMAT}"
    ):
        Project.open("p")


def test_a_graph_too_large_for_the_machine_is_refused(project, monkeypatch):
    monkeypatch.setattr(os, "sysconf", lambda _: 100)
    with pytest.raises(UserError, match="GB of memory, and the machine has"):
        Project.create("q", edges="edges.csv")
    assert not list(Path().glob("*q*"))


def test_light_commands_import_nothing_heavy(sheet):
    script = """
import contextlib, sys
from graph_al.cli.label import main
with contextlib.suppress(SystemExit):
    main(["--help"])
main(["undo", "p"])
assert "numpy" not in sys.modules
main(["add", "p", "s.csv", "--new-class", "law"])
assert not {"torch", "dgl", "scipy", "sklearn"} & set(sys.modules)
main(["next", "p", "-n", "1", "--out", "more.csv"])
main(["predict", "p", "--out", "all.csv"])
assert not {"torch", "dgl"} & set(sys.modules)
"""
    paths = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", script], env=paths, check=True)
    assert stored_labels() == sheet
