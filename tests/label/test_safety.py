"""A kill, a full disk or a second command never loses or half-applies an answer."""

import os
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

from graph_al.label import prepared, store
from graph_al.label.cli import main
from tests.label.support import answer, stored, write_rows

resource = pytest.importorskip("resource")
FIRST = {"n0": "sport"}

# Forks before any thread exists, and kills the child at its nth SQL statement. A cache of one
# page makes SQLite write to the database before the commit, as it does for a large sheet.
KILLER = """
import os, signal, sqlite3, sys
from graph_al.label import add, cli
connect = sqlite3.connect
for line in sys.stdin:
    nth, *arguments = line.split()
    if child := os.fork():
        print("exit", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        continue
    left = iter(range(int(nth)))
    def trace(statement):
        if statement.startswith(("BEGIN", "INSERT", "COMMIT")) and next(left, None) is None:
            os.kill(os.getpid(), signal.SIGKILL)
    def traced(*given, **options):
        connection = connect(*given, **options)
        connection.execute("PRAGMA cache_size = 1")
        connection.set_trace_callback(trace)
        return connection
    sqlite3.connect, sys.stdout = traced, sys.stderr
    cli.main(arguments)
    os._exit(0)
"""


@pytest.fixture
def sheet(run, town):
    """One answer is in; s.csv changes it and adds more. Returns what s.csv says."""
    answer(run, FIRST)
    answers = dict(list(town.items())[:4]) | {"n9": "law"}
    write_rows("s.csv", [("node", "label"), *answers.items()])
    return answers


@contextmanager
def disk_full_after(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_kill_at_any_write(sheet):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    paths = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    journals = 0
    with subprocess.Popen([sys.executable, "-c", KILLER], env=paths, **pipes) as killer:
        for line, before, after in [
            ("add p s.csv --new-class law", FIRST, sheet),
            ("undo p", sheet, FIRST),
        ]:
            for nth in count():
                print(nth, line, file=killer.stdin, flush=True)
                if (outcome := killer.stdout.readline()) != f"exit {-signal.SIGKILL}\n":
                    break
                journals += Path("p/answers.sqlite-journal").exists()
                assert stored() == before
            assert (outcome, stored()) == ("exit 0\n", after)
    assert journals > len(sheet)


def test_a_full_disk(run, refused, sheet):
    # The limit stops the journal at first, and later the database in the middle of the commit.
    for size in (0, 2_000, 10_000, 30_000):
        with disk_full_after(size):
            message = refused("add p s.csv --new-class law")
        assert "free space" in message
        assert stored() == FIRST
    run("add p s.csv --new-class law")
    assert stored() == sheet

    run("predict p")
    files, predictions = set(Path().iterdir()), Path("all.csv").read_bytes()
    with disk_full_after(1_000):
        messages = refused("predict p"), refused("init q --edges edges.csv")
    assert all("free space" in message for message in messages)
    assert (set(Path().iterdir()), Path("all.csv").read_bytes()) == (files, predictions)


def test_commands_at_once_take_turns(run, town):
    nodes, start = list(town), threading.Barrier(6)
    for part in range(3):
        write_rows(f"{part}.csv", [("node", "label"), *((n, town[n]) for n in nodes[part::3])])

    def add(part):
        start.wait()
        main(["add", "p", f"{part % 3}.csv"])

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(add, range(6)))
    assert stored() == town
    with store.opened(Path("p")) as opened:
        assert [len(own.answers) for own in opened.additions()] == [0, 40, 40, 40]


def test_a_project_appears_whole_and_never_over_another(run, refused, town, monkeypatch):
    def rival_finishes_first(*_):
        assert not Path("q").exists()
        Path("p").rename("q")

    answer(run, FIRST)
    monkeypatch.setattr(prepared, "stored_channels", rival_finishes_first)
    assert "is a project already" in refused("init q --edges edges.csv")
    assert stored("q") == FIRST
    assert not list(Path().glob(".q*"))


def test_the_history_only_grows_and_a_newer_format_is_refused(run, refused, sheet):
    run("undo p")
    with closing(sqlite3.connect("p/answers.sqlite")) as database:
        assert database.execute("SELECT classes FROM answers").fetchall() == [('["sport"]',)]
        with pytest.raises(sqlite3.IntegrityError, match="append-only"), database:
            database.execute("DELETE FROM answers")
        database.execute("PRAGMA user_version = 2")
    assert "has project format 2, and this version reads format 1" in refused("add p s.csv")


def test_a_graph_too_large_for_the_machine_is_refused(refused, town, monkeypatch):
    monkeypatch.setattr(os, "sysconf", lambda _: 100)
    assert "GB of memory, and the machine has" in refused("init q --edges edges.csv")
    assert not list(Path().glob("*q*"))


def test_light_commands_import_nothing_heavy(sheet):
    script = """
import contextlib, sys
from graph_al.label.cli import main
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
    assert stored() == sheet
