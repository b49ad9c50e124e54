"""Compare a run on the compiled engine with plain autograd, the first release and DGL."""

import time
from dataclasses import replace

import numpy as np
from scipy import stats
from tabulate import tabulate

from benchmarks import timed_runs
from benchmarks.release import CHECKOUT, output_of, released_code
from benchmarks.textbook import fair_torch, textbook_run
from graph_al.data.dataset import LabelledGraph
from graph_al.experiment.runs import run_and_score
from graph_al.presets import preset
from graph_al.strategies.entropy import Entropy

GRAPHS = ("cora", "citeseer", "pubmed")
_TEXTBOOK_RUNS, _PAIRED_RUNS, _REPEATS = 2, 30, 3


def main() -> None:
    """Print each graph's times and speed-ups, and the scores of both trainers."""
    with released_code() as release:
        times = [
            [output_of(timed_runs.__file__, code, *GRAPHS) for code in (release, CHECKOUT)]
            for _ in range(_REPEATS)
        ]
    before, now = np.median(times, axis=0)
    graphs = [preset("dataset", name).load().targets[0] for name in GRAPHS]
    with fair_torch():
        textbook = np.array([_textbook_seconds(data) for data in graphs])
        scores = [_paired_scores(data) for data in graphs]

    print("One run: entropy, 32 hidden units, 1 epoch per query, 200 at the end, one thread")
    ratios = textbook / before, textbook / now
    table = {
        "Graph": GRAPHS,
        "Textbook, s": textbook,
        "Engine, ms": 1000 * now,
        "Speed-up": ratios[1].round(),
        "The release's": ratios[0].round(),
        "Micro-F1: engine, reference trainer (difference, 95%)": scores,
    }
    print(tabulate(table, "keys", "pipe", ".3g"))
    old, new = map(stats.gmean, ratios)
    print(f"Geometric mean: {new:.0f}×, which is {new / old:.2f} times the release's {old:.0f}×\n")


def _textbook_seconds(data: LabelledGraph) -> float:
    setup = timed_runs.entropy_setup()
    budget, trainer = replace(setup.budget, total=2), replace(setup.trainer, final_epochs=1)
    textbook_run(replace(setup, budget=budget, trainer=trainer), data, 0)  # fills the caches
    start = time.perf_counter()
    for seed in range(_TEXTBOOK_RUNS):
        textbook_run(setup, data, seed)
    return (time.perf_counter() - start) / _TEXTBOOK_RUNS


def _paired_scores(data: LabelledGraph) -> str:
    """Format the engine's and DGL's mean micro-F1, with a 95% interval for the difference."""
    setup = timed_runs.entropy_setup()
    engine, reference = 100 * np.array(
        [
            [run_and_score(arm, data, Entropy(), n).scores["micro_f1"] for n in range(_PAIRED_RUNS)]
            for arm in (setup, replace(setup, trainer=replace(setup.trainer, engine="dgl")))
        ]
    )
    low, high = stats.ttest_rel(engine, reference).confidence_interval()
    return f"{engine.mean():.1f}, {reference.mean():.1f} ({low:+.1f} to {high:+.1f})"
