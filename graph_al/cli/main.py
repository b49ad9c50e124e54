"""Dispatches the commands of `graph-al` and of the `python -m` forms."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from graph_al.utils.errors import unknown_name

COMMANDS = ("run", "reproduce", "label", "score", "ui")
_USAGE = """\
Active learning for graph neural networks.

  graph-al run strategy=anrmab dataset=cora      simulate a strategy on a labelled graph
  graph-al reproduce experiment=dag_table2       a paper's table, or the leaderboard
  graph-al label init PROJECT --edges edges.csv  label your own graph
  graph-al score MODEL --nodes new.csv           predict new nodes with a saved model
  graph-al ui                                    see this folder's results in MLflow

Add --help to any of them. graph-al --version prints the version."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command that the first argument names, by default from `sys.argv`."""
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if command in ("-h", "--help"):
        print(_USAGE)
    elif command == "--version":
        from importlib.metadata import version

        print(version("graph_al"))
    elif command in COMMANDS:
        atexit.register(gc.freeze)  # skips a slow garbage collection of all imports at exit
        # NumPy and SciPy each load an OpenBLAS, whose idle threads spin on the cores that the other
        # needs. This makes them sleep at once, and has to be set before either is imported.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
        # As under `python -m`, a config may name a class of the user's in this folder.
        sys.path.append(str(Path.cwd()))
        import_module(f"graph_al.cli.{command}").main(rest)
    else:
        sys.exit(f"Error: {unknown_name('command', command, COMMANDS)}")
