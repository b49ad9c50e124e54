"""One whole run on the compiled engine, against the textbook loop and the reference trainer."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import stats

from benchmarks.textbook import fair_torch, textbook_run
from graph_al.data.dataset import LabelledGraph
from graph_al.experiment.runs import scored_run
from graph_al.parallel import one_thread_per_worker
from graph_al.presets import preset
from graph_al.simulation import Setup
from graph_al.strategies.entropy import Entropy

GRAPHS = ("cora", "citeseer", "pubmed")
_TEXTBOOK_RUNS, _PAIRED_RUNS = 2, 30


def main() -> None:
    print("One run: entropy, 32 hidden units, 1 epoch per query, 200 at the end, one thread")
    print("graph     textbook s  engine s  speed-up  micro-F1: engine  reference  difference (95%)")
    with one_thread_per_worker():
        ratios = [_compare(preset("dataset", name).load().targets[0]) for name in GRAPHS]
    print(f"Geometric mean: {stats.gmean(ratios):.0f}× (targets: 50× on each, 150× in the mean)\n")


def _compare(data: LabelledGraph) -> float:
    setup = Setup(
        classifier=preset("classifier", "gcn", hidden=32),
        trainer=preset("trainer", "default", epochs_per_query=1, final_epochs=200),
        budget=preset("budget", "default", per_class=5),
        protocol=preset("protocol", "default"),
        seed=0,
    )
    on_dgl = replace(setup, trainer=replace(setup.trainer, engine="dgl"))

    engine, scores = _measure(_our_run, setup, data, _PAIRED_RUNS)
    with fair_torch():
        textbook, _ = _measure(textbook_run, setup, data, _TEXTBOOK_RUNS)
        _, reference = _measure(_our_run, on_dgl, data, _PAIRED_RUNS)

    low, high = stats.ttest_rel(scores, reference).confidence_interval()
    print(
        f"{data.name:9} {textbook:10.2f} {engine:9.3f} {textbook / engine:8.0f}× "
        f"{np.mean(scores):17.1f} {np.mean(reference):10.1f}  {low:+.1f} to {high:+.1f}",
        flush=True,
    )
    return textbook / engine


def _our_run(setup: Setup, data: LabelledGraph, seed: int) -> float:
    return scored_run(setup, data, Entropy(), seed).scores["micro_f1"]


def _measure(
    run: Callable[[Setup, LabelledGraph, int], float], setup: Setup, data: LabelledGraph, runs: int
) -> tuple[float, list[float]]:
    """Seconds per run and scores in percent, after a brief run that compiles and fills caches."""
    budget, trainer = replace(setup.budget, total=2), replace(setup.trainer, final_epochs=1)
    run(replace(setup, budget=budget, trainer=trainer), data, 0)
    start = time.perf_counter()
    scores = [100 * score for score in map(partial(run, setup, data), range(runs))]
    return (time.perf_counter() - start) / runs, scores
