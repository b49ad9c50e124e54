"""`graph-al run`: one simulated job, or a sweep of them with `-m`."""

import gc
from collections.abc import Sequence
from contextlib import nullcontext

from graph_al.experiment.mlflow_process import employing_a_clerk

_NO_SINGLE_JOB = {"-m", "--multirun", "-h", "--help"}
_OBJECTS_PER_COLLECTION = 200_000  # with Python's 700, a quarter of the imports' time goes on it


def main(arguments: Sequence[str]) -> None:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    with employing_a_clerk() if _NO_SINGLE_JOB.isdisjoint(arguments) else nullcontext():
        # Only now, so that the clerk's imports run beside these.
        from graph_al.cli.hydra_app import run_application
        from graph_al.cli.simulate import simulate

        run_application(simulate, "config", arguments)
