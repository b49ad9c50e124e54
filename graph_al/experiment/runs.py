"""One scored run, and its learning curve."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Nodes
from graph_al.data.per_class import ClassScores
from graph_al.simulation import Setup, Simulation
from graph_al.strategies.base import Strategy, View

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


def scored_run(setup: Setup, data: LabelledGraph, strategy: Strategy, seed: int) -> Run:
    simulation = Simulation(setup, data, strategy, seed).run()
    scored = _stopped(setup, data, simulation, seed)
    return Run(
        seed,
        simulation.split.initial,
        np.array(simulation.queried, dtype=np.int64),
        scored.report(),
        simulation.split.validation[: None if setup.protocol.early_stopping else 0],
        simulation.asking_seconds,
        simulation.learner.diagnostics,
        scored.report_by_class(),
        simulation.reliabilities(),
    )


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


def learning_curve(setup: Setup, data: LabelledGraph, sizes: list[int], run: Run) -> list[Scores]:
    """The scores that `run` would have had with each smaller budget, final epochs included.

    Replaying the picks gives the very same classifier, and keeps this cost out of the run's time.
    A size within a batch takes that batch's first picks.
    """
    simulation = replay(setup, data, run.queried, run.seed)
    steps, curve = simulation.steps(), []
    for size in sizes[:-1]:
        while simulation.num_labels + setup.budget.batch <= size:
            next(steps)
        stopped = simulation
        if simulation.num_labels < size:
            shorter = replace(setup, budget=replace(setup.budget, total=size))
            stopped = replay(shorter, data, run.queried, run.seed).run()
        curve.append(_stopped(setup, data, stopped, run.seed).report())
    return [*curve, run.scores]


def replay(setup: Setup, data: LabelledGraph, queried: Nodes, seed: int) -> Simulation:
    """A simulation that will make a finished run's picks again."""
    fresh = dict.fromkeys(queried.tolist())  # the learner itself asks for the others again
    return Simulation(replace(setup, find=None), data, _Replay(iter(fresh)), seed)


@dataclass(frozen=True)
class _Replay(Strategy):
    picks: Iterator[int]

    def select(self, view: View, count: int) -> Nodes:
        return np.fromiter(self.picks, np.int64, count)
