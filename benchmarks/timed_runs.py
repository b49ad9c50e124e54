"""Prints the seconds of a run on each graph that is named. It also runs under the release."""

import json
import sys
import time

from threadpoolctl import threadpool_limits

from graph_al.experiment.runs import scored_run
from graph_al.presets import preset
from graph_al.simulation.run import Setup

_RUNS = 30


def entropy_setup() -> Setup:
    return Setup(
        classifier=preset("classifier", "gcn", hidden=32),
        trainer=preset("trainer", "default", epochs_per_query=1, final_epochs=200),
        budget=preset("budget", "default", per_class=5),
        protocol=preset("protocol", "default"),
        seed=0,
    )


def run_seconds(name: str) -> float:
    """The mean, after one run that compiles the kernels and fills the graph's caches."""
    data, setup = preset("dataset", name).load().targets[0], entropy_setup()
    strategy = preset("strategy", "entropy")
    scored_run(setup, data, strategy, 0)
    with threadpool_limits(1):
        start = time.perf_counter()
        for seed in range(_RUNS):
            scored_run(setup, data, strategy, seed)
        return (time.perf_counter() - start) / _RUNS


if __name__ == "__main__":
    print(json.dumps([run_seconds(name) for name in sys.argv[1:]]))
