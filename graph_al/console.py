"""`graph-al`: one command that leads to the three entry points."""

import runpy
import sys
from pathlib import Path

from graph_al.errors import unknown

_MODULES = {"run": "graph_al", "reproduce": "graph_al.reproduce", "label": "graph_al.label"}
_USAGE = """\
Active learning for graph neural networks.

  graph-al run strategy=anrmab dataset=cora      simulate a strategy on a labelled graph
  graph-al reproduce experiment=dag_table2       a paper's table, or the leaderboard
  graph-al label init PROJECT --edges edges.csv  label your own graph

Add --help to any of the three."""


def main() -> None:
    command, *arguments = sys.argv[1:] or ["--help"]
    if command in ("-h", "--help"):
        print(_USAGE)
        return
    if command not in _MODULES:
        sys.exit(f"Error: {unknown('command', command, _MODULES)}")
    if command != "label":
        # As under `python -m`, a config may name a class of the user's in this folder.
        sys.path.append(str(Path.cwd()))
    sys.argv[1:] = arguments
    runpy.run_module(_MODULES[command], run_name="__main__")
