"""One scored run, and its learning curve."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Nodes
from graph_al.simulation import Setup, Simulation
from graph_al.strategies.base import Strategy, View

Scores = dict[str, float]


@dataclass(frozen=True)
class Run:
    seed: int
    initial: Nodes
    queried: Nodes
    scores: Scores
    diagnostics: dict[str, dict[int, float]]


def scored_run(setup: Setup, data: LabelledGraph, strategy: Strategy, seed: int) -> Run:
    simulation = Simulation(setup, data, strategy, seed).run()
    return Run(
        seed,
        simulation.split.initial,
        np.array(simulation.queried, dtype=np.int64),
        simulation.score(simulation.scored_nodes),
        simulation.learner.diagnostics,
    )


def curve_sizes(initial: int, budget: int, batch: int, points: int) -> list[int]:
    """Up to `points` numbers of labels that a run passes, evenly spread and ending at its budget.

    The initial labels, if there are any, make the first point.
    """
    passed = np.array([*range(initial, budget, batch), budget])
    wanted = np.linspace(budget, initial, points, endpoint=initial > 0)
    return np.unique(passed[np.searchsorted(passed, wanted - 1e-9)]).tolist()


def learning_curve(setup: Setup, data: LabelledGraph, sizes: list[int], run: Run) -> list[Scores]:
    """The scores that `run` would have had with each smaller budget, final epochs included.

    Replaying the picks gives the very same classifier, and keeps this cost out of the run's time.
    """
    simulation = replay(setup, data, run.queried, run.seed)
    steps, curve = simulation.steps(), []
    for size in sizes[:-1]:
        while simulation.num_labels < size:
            next(steps)
        curve.append(simulation.score(simulation.scored_nodes))
    return [*curve, run.scores]


def replay(setup: Setup, data: LabelledGraph, queried: Nodes, seed: int) -> Simulation:
    """A simulation that will make a finished run's picks again."""
    return Simulation(setup, data, _Replay(iter(queried.tolist())), seed)


@dataclass(frozen=True)
class _Replay(Strategy):
    picks: Iterator[int]

    def select(self, view: View, count: int) -> Nodes:
        return np.fromiter(self.picks, np.int64, count)
