"""Print, as JSON, the seconds of a run on each dataset that the command line names.

This script also runs under the first release, so it imports only names that both versions have.
"""

import json
import sys
import time

from threadpoolctl import threadpool_limits

# The two versions define `Setup` in different modules, but both import it into this one.
from graph_al.experiment.runs import Setup, run_and_score
from graph_al.presets import preset

_RUNS = 30


def entropy_setup() -> Setup:
    """Build the setup of the timed runs, with the settings that matter for speed spelled out."""
    return Setup(
        classifier=preset("classifier", "gcn", hidden=32),
        trainer=preset("trainer", "default", epochs_per_query=1, final_epochs=200),
        budget=preset("budget", "default", per_class=5),
        protocol=preset("protocol", "default"),
        seed=0,
    )


def run_seconds(name: str) -> float:
    """Return a run's mean time, after one that compiles the kernels and fills the caches."""
    data, setup = preset("dataset", name).load().targets[0], entropy_setup()
    strategy = preset("strategy", "entropy")
    run_and_score(setup, data, strategy, 0)
    with threadpool_limits(1):
        start = time.perf_counter()
        for seed in range(_RUNS):
            run_and_score(setup, data, strategy, seed)
        return (time.perf_counter() - start) / _RUNS


if __name__ == "__main__":
    print(json.dumps([run_seconds(name) for name in sys.argv[1:]]))
