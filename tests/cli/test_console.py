"""Tests the `graph-al` console script."""

import json
import subprocess
import sysconfig
from importlib.metadata import version
from pathlib import Path

import pytest


def graph_al(*arguments, **options):
    program = Path(sysconfig.get_path("scripts")) / "graph-al"
    return subprocess.run([program, *arguments], capture_output=True, text=True, **options)


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ("", "graph-al label"),
        ("run --help", "dag_distill"),
        ("reproduce --help", "dag_table2"),
        ("label --help", "undo"),
        ("ui --help", "--port"),
        ("--version", version("graph_al")),
    ],
)
def test_the_script_reaches_each_command(arguments, shown):
    assert shown in graph_al(*arguments.split(), check=True).stdout


def test_an_unknown_command_gets_a_suggestion():
    done = graph_al("lable")
    assert (done.returncode, done.stderr) == (
        1,
        "Error: Unknown command 'lable'. Did you mean 'label'?\n",
    )


@pytest.mark.slow
def test_a_job_finds_the_users_class_in_the_current_folder(tmp_path):
    (tmp_path / "mine.py").write_text("from graph_al.strategies.degree import Degree as Mine")
    job = ["run", "strategy=random", "strategy._target_=mine.Mine", "runs=1", "output_dir=out"]
    graph_al(*job, cwd=tmp_path, check=True)
    assert json.loads((tmp_path / "out/results.json").read_text())["labels_used"]["queried"] == 50
