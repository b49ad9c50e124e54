"""`graph-al`: one command that leads to every entry point."""

import runpy
import sys
from importlib.metadata import version
from pathlib import Path

from graph_al.errors import unknown

_MODULES = {
    "run": "graph_al",
    "reproduce": "graph_al.reproduce",
    "label": "graph_al.label",
    "ui": "graph_al.experiment.ui",
}
_USAGE = """\
Active learning for graph neural networks.

  graph-al run strategy=anrmab dataset=cora      simulate a strategy on a labelled graph
  graph-al reproduce experiment=dag_table2       a paper's table, or the leaderboard
  graph-al label init PROJECT --edges edges.csv  label your own graph
  graph-al ui                                    see this folder's results in MLflow

Add --help to any of them. graph-al --version prints the version."""


def main() -> None:
    command, *arguments = sys.argv[1:] or ["--help"]
    if command in ("-h", "--help"):
        print(_USAGE)
        return
    if command == "--version":
        print(version("graph_al"))
        return
    if command not in _MODULES:
        sys.exit(f"Error: {unknown('command', command, _MODULES)}")
    if command in ("run", "reproduce"):
        # As under `python -m`, a config may name a class of the user's in this folder.
        sys.path.append(str(Path.cwd()))
    sys.argv[1:] = arguments
    runpy.run_module(_MODULES[command], run_name="__main__")
