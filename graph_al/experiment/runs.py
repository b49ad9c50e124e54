"""One scored run, and its learning curve."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from graph_al.data.class_scores import ClassScores
from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Nodes
from graph_al.simulation.run import Setup, Simulation, replay
from graph_al.strategies.base import Strategy

Scores = dict[str, float]


@dataclass(frozen=True)
class Run:
    seed: int
    initial: Nodes
    queried: Nodes
    scores: Scores
    validation: Nodes  # whose labels chose when to stop training
    asking_seconds: float
    diagnostics: dict[str, dict[int, float]]
    per_class: list[ClassScores]
    reliabilities: dict[str, float]  # as the learner estimates them, for named annotators
    curve: list[Scores]  # at each size that was asked for, and last at the budget
    curve_share: float  # of its processor time


def scored_run(
    setup: Setup, data: LabelledGraph, strategy: Strategy, seed: int, sizes: Sequence[int] = ()
) -> Run:
    """The curve has the scores that each smaller budget would give, final epochs included."""
    start, curve_seconds = time.thread_time(), 0.0
    simulation, passed = Simulation(setup, data, strategy, seed), {}
    for labels in chain([simulation.num_labels], simulation.steps()):
        if labels in sizes:
            simulation.ask()  # first, so that the training that it waits for counts as its time
            curve_seconds -= time.thread_time()
            passed[labels] = _stopped(setup, data, simulation, seed).report()
            curve_seconds += time.thread_time()
    scored, queried = _stopped(setup, data, simulation, seed), np.array(simulation.queried, int)
    scores, per_class = scored.report(), scored.report_by_class()
    curve_seconds -= time.thread_time()
    curve = [passed.get(size) or _within_batch(setup, data, queried, seed, size) for size in sizes]
    end = time.thread_time()
    return Run(
        seed,
        simulation.split.initial,
        queried,
        scores,
        simulation.split.validation[: None if setup.protocol.early_stopping else 0],
        simulation.asking_seconds,
        simulation.learner.diagnostics,
        per_class,
        simulation.reliabilities(),
        [*curve, scores],
        (curve_seconds + end) / max(end - start, 1e-9),
    )


def _within_batch(
    setup: Setup, data: LabelledGraph, queried: Nodes, seed: int, size: int
) -> Scores:
    """A size that the run stepped over takes that batch's first picks."""
    shorter = replace(setup, budget=replace(setup.budget, total=size))
    return _stopped(setup, data, replay(shorter, data, queried, seed).run(), seed).report()


def _stopped(setup: Setup, data: LabelledGraph, simulation: Simulation, seed: int) -> Simulation:
    """With early stopping, the run at the number of final epochs that validates best."""
    if not simulation.num_labels:
        return simulation
    budget = replace(setup.budget, total=simulation.num_labels)
    trainers = (replace(setup.trainer, final_epochs=n) for n in setup.protocol.early_stopping)
    setups = (replace(setup, budget=budget, trainer=trainer) for trainer in trainers)
    stopped = (replay(each, data, np.array(simulation.queried), seed).run() for each in setups)
    return max(stopped, key=lambda s: s.score(s.split.validation)["micro_f1"], default=simulation)


def curve_sizes(initial: int, budget: int, batch: int, points: int) -> list[int]:
    """Up to `points` numbers of labels that a run passes, evenly spread and ending at its budget.

    The initial labels, if there are any, make the first point.
    """
    wanted = np.linspace(budget, initial, points, endpoint=initial > 0)
    passed = np.array([*range(initial, budget, batch), budget])
    return np.unique(passed[np.searchsorted(passed, wanted - 1e-9)]).tolist()
