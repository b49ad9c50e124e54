"""Implements `graph-al run`, which simulates one job, or a sweep of jobs with `-m`."""

import gc
from collections.abc import Sequence
from contextlib import nullcontext

from graph_al.experiment.mlflow_process import start_mlflow_process

_SWEEP_OR_HELP_FLAGS = {"-m", "--multirun", "-h", "--help"}
_GC_THRESHOLD = 200_000  # at Python's 700, garbage collection takes a quarter of the import time


def main(arguments: Sequence[str]) -> None:
    """Run the job or sweep. A single job gets a separate process for its MLflow calls."""
    gc.set_threshold(_GC_THRESHOLD)
    with start_mlflow_process() if _SWEEP_OR_HELP_FLAGS.isdisjoint(arguments) else nullcontext():
        # Imported after the fork, so that they load in parallel with MLflow.
        from graph_al.cli.hydra_app import run_application
        from graph_al.cli.simulate import simulate

        run_application(simulate, "config", arguments)
