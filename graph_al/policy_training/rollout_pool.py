"""Where policies play: the source graphs, the workers, and the count of labels seen."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Nodes
from graph_al.data.task import METRICS
from graph_al.policy.network import Network
from graph_al.policy_training.base import derived_seed
from graph_al.policy_training.episode import Episode, Metric, measured, play
from graph_al.policy_training.sources import SourceGraphs
from graph_al.simulation.run import Setup, Simulation
from graph_al.strategies.base import Strategy
from graph_al.strategies.random import Random
from graph_al.utils.parallel import Workers

_SPLITS, _SAMPLING, _VALIDATION, _TRIAL = range(4)
_SIGNIFICANCE = 0.05


@dataclass
class RolloutPool:
    graphs: SourceGraphs
    setup: Setup
    workers: Workers
    labels_seen: list[NDArray[np.bool_]]  # along `graphs.all`
    metric: Metric = "micro_f1"  # of rewards and validation

    @classmethod
    def of(
        cls, graphs: SourceGraphs, setup: Setup, workers: Workers, metric: Metric = "micro_f1"
    ) -> "RolloutPool":
        unseen = [np.zeros(len(data.graph), bool) for data in graphs.all]
        return cls(graphs, setup, workers, unseen, metric)

    def play(
        self, source: int, network: Network, update: int, batch: int, stepwise: bool
    ) -> list[Episode]:
        """`batch` episodes that share one split of a training graph. The caller has to `mark`."""

        def one(number: int) -> Episode:
            split_seed = derived_seed(setup.seed, _SPLITS, update, source)
            sampling_seed = derived_seed(setup.seed, _SAMPLING, update, source, number)
            return play(setup, data, network, split_seed, sampling_seed, stepwise, metric)

        setup, data, metric = self.setup, self.graphs.training[source], self.metric
        return list(self.workers.map(one, range(batch)))

    def validate(self, strategy: Strategy, runs: int) -> dict[str, float]:
        """The mean scores on validation nodes, over the same splits at every call."""
        scores = self._scores(strategy, runs, _VALIDATION)
        return {name: float(np.mean([run[name] for run in scores])) for name in METRICS}

    def beats_random(self, strategy: Strategy, runs: int) -> bool:
        """Whether it gains in `metric`, by a one-sided paired t-test.

        The splits are new ones, so a checkpoint that was chosen for its luck has none here.
        """
        own, random = (
            np.array([measured(run, self.metric) for run in self._scores(each, runs, _TRIAL)])
            for each in (strategy, Random())
        )
        gains = own - random
        error = gains.std(ddof=1) / np.sqrt(len(gains))
        return bool(gains.mean() > stdtrit(len(gains) - 1, 1 - _SIGNIFICANCE) * error)

    def _scores(self, strategy: Strategy, runs: int, stream: int) -> list[dict[str, float]]:
        def one(place: tuple[int, int]) -> tuple[dict[str, float], Nodes]:
            seed = derived_seed(setup.seed, stream, *place)
            simulation = Simulation(setup, graphs[place[0]], strategy, seed).run()
            return simulation.score(simulation.split.validation), simulation.labels_seen()

        setup, graphs = self.setup, self.graphs.validation
        places, scores = list(np.ndindex(len(graphs), runs)), []
        for (source, _), (score, seen) in zip(places, self.workers.map(one, places), strict=True):
            scores.append(score)
            self.mark(graphs[source], seen)
        return scores

    def mark(self, data: LabelledGraph, nodes: Nodes) -> None:
        self.labels_seen[self.graphs.all.index(data)][nodes] = True
