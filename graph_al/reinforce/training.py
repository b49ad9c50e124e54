"""The training loop that the DAG variants share. Distillation replaces its `update`."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from graph_al.data.dataset import LabelledGraph
from graph_al.files import cache_folder, cached, load_if_sound
from graph_al.kernels.adam import Parameter, adam_step
from graph_al.kernels.linear import Matrix
from graph_al.parallel import Workers, progress
from graph_al.policy.network import Network, initial_weights
from graph_al.policy.policy import RING_WIDTH, Policy, Source
from graph_al.policy.state import StateBuilder, StateFeatures
from graph_al.policy.struc2vec import Struc2Vec
from graph_al.reinforce.arena import Arena
from graph_al.reinforce.base import Trainable
from graph_al.reinforce.checkpoint import Checkpoint
from graph_al.reinforce.episode import Episode, Vector
from graph_al.reinforce.keys import training_key, training_record
from graph_al.reinforce.returns import advantages, discounted_returns
from graph_al.reinforce.sources import SourceGraphs
from graph_al.settings import Fraction, settings
from graph_al.simulation import Setup
from graph_al.strategies.dag import DAG

log = logging.getLogger(__name__)


class Update(NamedTuple):
    gradients: list[Matrix]  # of the objective, one for each policy
    measures: dict[str, float]


@settings
class PolicyTraining(Trainable):
    """The settings are explained in `conf/strategy/dag_single.yaml`."""

    policy: Path | None
    episodes: NonNegativeInt
    state: StateFeatures
    struc2vec: Struc2Vec
    hidden: PositiveInt
    greedy: bool
    reward: Literal["step", "final"]
    discount: Fraction
    baseline: bool
    episodes_per_split: PositiveInt
    optimiser: Literal["adam", "sgd"]
    learning_rate: PositiveFloat
    final_epochs: NonNegativeInt
    validate_every: PositiveInt
    validation_runs: PositiveInt

    @model_validator(mode="after")
    def _check(self) -> "PolicyTraining":
        if self.baseline and self.episodes_per_split < 2:
            raise ValueError("a baseline needs episodes_per_split of at least 2")
        return self

    def learning_rates(self, num_sources: int) -> list[float]:
        """One for each policy that is trained. The first policy is the one that is kept."""
        return [self.learning_rate]

    def update(
        self, arena: Arena, states: Sequence[StateBuilder], weights: Sequence[Matrix], number: int
    ) -> Update:
        """Eq. 3, of which Eq. 2 is the case of one graph: the sum of each graph's gradient."""
        batches = self.play(arena, states, [weights[0]] * len(states), number)
        gradients = [
            self.policy_gradient(arena, episodes, [episode.rewards for episode in episodes])
            for episodes in batches
        ]
        return Update([np.sum(gradients, axis=0)], episode_measures(batches))

    def play(
        self, arena: Arena, states: Sequence[StateBuilder], weights: Sequence[Matrix], number: int
    ) -> list[list[Episode]]:
        networks = [Network(*pair) for pair in zip(weights, states, strict=True)]
        return arena.play(networks, number, self.episodes_per_split, self.reward == "step")

    def policy_gradient(
        self, arena: Arena, episodes: Sequence[Episode], rewards: Sequence[Vector]
    ) -> Matrix:
        """Eq. 7, averaged over episodes that share a split."""
        values = np.array([discounted_returns(row, self.discount) for row in rewards])
        pairs = zip(episodes, advantages(values) if self.baseline else values, strict=True)
        gradients = arena.workers.share(lambda pair: pair[0].trajectory.gradient(pair[1]), pairs)
        return np.mean(list(gradients), axis=0)

    def learn(
        self, graphs: SourceGraphs, targets: Sequence[LabelledGraph], setup: Setup, workers: Workers
    ) -> Policy:
        """The cached policy for these settings and sources. Of `targets` it reads only edges."""
        graphs.require_queries(setup)
        embedded = [data.graph for data in (*graphs.all, *targets)]
        if self.state.structure != "struc2vec":
            embedded = []
        setup = replace(setup, trainer=replace(setup.trainer, final_epochs=self.final_epochs))
        record = training_record(self, setup)
        key = training_key(self, setup, graphs, sorted({graph.structure_key for graph in embedded}))

        def write(path: Path) -> None:
            embeddings = self.struc2vec.embed(embedded, workers.count) if embedded else {}
            width = RING_WIDTH if self.state.structure == "rings" else self.struc2vec.dimensions
            weights = initial_weights(width, self.hidden, np.random.default_rng(setup.seed))
            untrained = Policy(self.state, weights, embeddings, settings=record)
            checkpoint = path.with_suffix(".checkpoint")
            self._optimise(untrained, Arena.of(graphs, setup, workers), checkpoint).save(path)
            checkpoint.unlink(missing_ok=True)

        path = cache_folder("policies") / f"{key}.npz"
        if path.exists():
            log.info("Reusing the policy %s", path)
        return cached(path, write, Policy.load)

    def _optimise(self, untrained: Policy, arena: Arena, path: Path) -> Policy:
        states = [untrained.state_builder(data.graph) for data in arena.graphs.training]
        rates = self.learning_rates(len(states))
        parameters = [Parameter.of(untrained.weights) for _ in rates]
        fresh = Checkpoint(parameters, untrained.weights, arena.labels_seen, {})
        now = load_if_sound(path, Checkpoint.load) or fresh
        arena.labels_seen = now.labels_seen

        per_update = len(states) * self.episodes_per_split
        updates = -(-self.episodes // per_update)
        if now.updates:
            log.info("Resuming policy training after %d episodes", now.updates * per_update)
        counts = {"total": updates * per_update, "initial": now.updates * per_update}
        with progress(None, "policy training", unit="episode", **counts) as bar:
            while now.updates < updates:
                weights = [parameter.value for parameter in now.parameters]
                gradients, measures = self.update(arena, states, weights, now.updates)
                now.updates += 1
                for parameter, gradient, rate in zip(now.parameters, gradients, rates, strict=True):
                    self._ascend(parameter, gradient, rate, now.updates)

                episodes = now.updates * per_update
                if episodes % self.validate_every < per_update or now.updates == updates:
                    candidate = replace(untrained, weights=weights[0][:, : self.hidden].copy())
                    score = arena.validate(DAG(candidate, self.greedy), self.validation_runs)
                    measures["validation_micro_f1"] = score
                    if score > now.best_score:
                        now.best, now.best_score = candidate.weights, score
                    bar.set_postfix(best_validation=f"{now.best_score:.3f}", refresh=False)
                now.record(episodes, measures)
                now.save(path)
                bar.update(per_update)

        sources = [
            Source(data.name, data.graph.signature, data.graph.structure_key, np.flatnonzero(seen))
            for data, seen in zip(arena.graphs.all, now.labels_seen, strict=True)
        ]
        return replace(untrained, weights=now.best, sources=sources, history=now.history)

    def _ascend(self, parameter: Parameter, gradient: Matrix, rate: float, step: int) -> None:
        if self.optimiser == "sgd":
            parameter.value[:] += rate * gradient
        else:
            parameter.gradient[:] = -gradient
            adam_step(parameter, step, rate, 0.0)


def episode_measures(batches: Sequence[Sequence[Episode]]) -> dict[str, float]:
    """Entropy is estimated from the sampled actions, as the mean of −log π(a | s), in nats."""
    episodes = [episode for batch in batches for episode in batch]
    return {
        "return": float(np.mean([episode.rewards.sum() for episode in episodes])),
        "micro_f1": float(np.mean([episode.score for episode in episodes])),
        "entropy": -float(np.mean([e.trajectory.log_probabilities().mean() for e in episodes])),
    }
