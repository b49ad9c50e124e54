"""Tests forked workers from a fresh process, since this one may have imported torch."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks workers")

PRELUDE = "import os, time; from graph_al.utils.processes import forked_map\n"


def python(code):
    # The output's pipe closes only once every worker has gone.
    command = [sys.executable, "-c", PRELUDE + code]
    return subprocess.run(command, capture_output=True, text=True, timeout=100)


def test_results_come_in_order_from_other_processes_that_inherit_the_function():
    code = "me = os.getpid(); print(*forked_map(lambda n: n * (os.getpid() != me), range(9), 2))"
    assert python(code).stdout.split() == list("012345678")


def test_an_error_ends_the_workers_that_are_still_busy():
    done = python("list(forked_map(lambda n: time.sleep(n) or 1 / n, [0, 1000, 1000], 2))")
    assert done.stderr.strip().endswith("ZeroDivisionError: division by zero")


def test_workers_end_when_their_parent_is_killed():
    done = python("for _ in forked_map(time.sleep, [0, 1000, 1000], 2): os.kill(os.getpid(), 9)")
    assert done.returncode == -9
