"""AGE with its weights chosen on source graphs, as in DAG's transfer tables."""

import logging

import numpy as np
from pydantic import PositiveInt

from graph_al.data.dataset import Dataset
from graph_al.policy_training.base import Trainable, Trained
from graph_al.policy_training.episode import Metric, measured
from graph_al.policy_training.keys import training_key
from graph_al.policy_training.rollout_pool import RolloutPool
from graph_al.policy_training.sources import Transfer
from graph_al.presets import conf_default
from graph_al.simulation.run import Setup
from graph_al.strategies.age import AGE
from graph_al.strategies.criteria import CRITERIA
from graph_al.utils.array_cache import Arrays, cached_arrays
from graph_al.utils.parallel import Workers, progress
from graph_al.utils.settings import DropRate, Fraction, settings

log = logging.getLogger(__name__)


@settings
class AGETuned(Transfer, Trainable):
    """Tries fixed weights and schedules, and keeps the best on the sources' validation nodes.

    The weights are all multiples of 1 / `grid`, and there is a schedule for each of `basefs`.
    """

    damping: DropRate
    grid: PositiveInt
    validation_runs: PositiveInt
    basefs: list[Fraction] = conf_default("strategy", "age_tuned", "basefs")
    metric: Metric = conf_default("strategy", "age_tuned", "metric")

    def train(self, dataset: Dataset, setup: Setup, workers: Workers) -> list[Trained]:
        graphs = self.source_graphs(dataset, setup)
        graphs = graphs._replace(validation=graphs.all)
        candidates = self._candidates()

        def search() -> Arrays:
            arena = RolloutPool.of(graphs, setup, workers)
            tried = progress(candidates, "tuning AGE")
            validated = (arena.validate(candidate, self.validation_runs) for candidate in tried)
            scores = [measured(each, self.metric) for each in validated]
            counts = [seen.sum() for seen in arena.labels_seen]
            return {"scores": np.array(scores), "labels_seen": np.array(counts)}

        key = training_key(self, setup, graphs)
        found = cached_arrays("age", key, search, ["scores", "labels_seen"])
        best = candidates[found["scores"].argmax()]
        log.info("Tuned AGE: %s", best.weights or f"basef={best.basef}")
        counts = zip(graphs.all, found["labels_seen"].tolist(), strict=True)
        trained = Trained(best, source_labels_seen={data.name: count for data, count in counts})
        return [trained] * len(dataset.targets)

    def _candidates(self) -> list[AGE]:
        shares = np.ndindex((self.grid + 1,) * len(CRITERIA))
        mixtures = [np.array(share) / self.grid for share in shares if sum(share) == self.grid]
        fixed = [
            AGE(basef=1, damping=self.damping, weights=dict(zip(CRITERIA, mixture, strict=True)))
            for mixture in mixtures
        ]
        return fixed + [AGE(basef=each, damping=self.damping, weights=None) for each in self.basefs]
