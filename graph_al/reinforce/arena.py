"""Where policies play: the source graphs, the workers, and the count of labels seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Nodes
from graph_al.parallel import Workers
from graph_al.policy.network import Network
from graph_al.reinforce.base import derived_seed
from graph_al.reinforce.episode import Episode, play
from graph_al.reinforce.sources import SourceGraphs
from graph_al.simulation import Setup, Simulation
from graph_al.strategies.base import Strategy

_SPLITS, _SAMPLING, _VALIDATION = range(3)


@dataclass
class Arena:
    graphs: SourceGraphs
    setup: Setup
    workers: Workers
    labels_seen: list[NDArray[np.bool_]]  # along `graphs.all`

    @classmethod
    def of(cls, graphs: SourceGraphs, setup: Setup, workers: Workers) -> "Arena":
        return cls(graphs, setup, workers, [np.zeros(len(data.graph), bool) for data in graphs.all])

    def play(
        self, networks: Sequence[Network], update: int, batch: int, stepwise: bool
    ) -> list[list[Episode]]:
        """For each training graph and its network, `batch` episodes that share one split."""

        def one(place: tuple[int, int]) -> Episode:
            source, number = place
            split_seed = derived_seed(setup.seed, _SPLITS, update, source)
            sampling_seed = derived_seed(setup.seed, _SAMPLING, update, source, number)
            return play(
                setup, graphs[source], networks[source], split_seed, sampling_seed, stepwise
            )

        setup, graphs = self.setup, self.graphs.training
        episodes = list(self.workers.map(one, np.ndindex(len(graphs), batch)))
        batches = [episodes[start : start + batch] for start in range(0, len(episodes), batch)]
        for data, played in zip(graphs, batches, strict=True):
            self.mark(data, np.concatenate([episode.labels_seen for episode in played]))
        return batches

    def validate(self, strategy: Strategy, runs: int) -> float:
        """The mean micro-F1 on validation nodes, over the same splits at every call."""

        def one(place: tuple[int, int]) -> tuple[float, Nodes]:
            seed = derived_seed(setup.seed, _VALIDATION, *place)
            simulation = Simulation(setup, graphs[place[0]], strategy, seed).run()
            scores = simulation.score(simulation.split.validation)
            return scores["micro_f1"], simulation.labels_seen()

        setup, graphs = self.setup, self.graphs.validation
        places, scores = list(np.ndindex(len(graphs), runs)), []
        for (source, _), (score, seen) in zip(places, self.workers.map(one, places), strict=True):
            scores.append(score)
            self.mark(graphs[source], seen)
        return float(np.mean(scores))

    def mark(self, data: LabelledGraph, nodes: Nodes) -> None:
        self.labels_seen[self.graphs.all.index(data)][nodes] = True
