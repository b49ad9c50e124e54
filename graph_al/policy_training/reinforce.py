"""The training loop that the DAG variants share. Distillation replaces its `lesson`."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from graph_al.data.dataset import LabelledGraph
from graph_al.policy.direct import initial_direct
from graph_al.policy.network import Network, Weights, initial_weights
from graph_al.policy.policy import RING_WIDTH, Policy, Source
from graph_al.policy.state import StateBuilder, StateFeatures
from graph_al.policy.struc2vec import Embeddings, Struc2Vec
from graph_al.policy_training.base import Trainable
from graph_al.policy_training.checkpoint import Checkpoint, Learner
from graph_al.policy_training.episode import Episode, Metric, Vector, measured
from graph_al.policy_training.episode_results import Lesson
from graph_al.policy_training.keys import training_key, training_record
from graph_al.policy_training.returns import advantages, discounted_returns
from graph_al.policy_training.rollout_pool import RolloutPool
from graph_al.policy_training.sources import SourceGraphs
from graph_al.presets import conf_default
from graph_al.simulation.run import Setup
from graph_al.strategies.dag import DAG
from graph_al.utils.files import cache_folder, cached, load_if_sound
from graph_al.utils.parallel import Workers, progress
from graph_al.utils.settings import Fraction, settings

log = logging.getLogger(__name__)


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
    direct_gain: NonNegativeFloat = conf_default("strategy", "dag_single", "direct_gain")
    max_attributes: NonNegativeInt = conf_default("strategy", "dag_single", "max_attributes")
    metric: Metric = conf_default("strategy", "dag_single", "metric")
    checkpoint: Literal["best", "mean"] = conf_default("strategy", "dag_single", "checkpoint")
    trial_runs: NonNegativeInt = conf_default("strategy", "dag_single", "trial_runs")

    @model_validator(mode="after")
    def _check(self) -> "PolicyTraining":
        if self.baseline and self.episodes_per_split < 2:
            raise ValueError("a baseline needs episodes_per_split of at least 2")
        if self.trial_runs == 1:
            raise ValueError("a trial needs trial_runs of at least 2; 0 holds none")
        return self

    def learning_rates(self, num_sources: int) -> list[float]:
        """One for each policy that is trained. The first policy is the one that is kept."""
        return [self.learning_rate]

    def lesson(
        self,
        arena: RolloutPool,
        source: int,
        states: StateBuilder,
        weights: list[Weights],
        update: int,
    ) -> Lesson:
        """Eq. 2. The sum over the sources is Eq. 3."""
        episodes = self.play(arena, source, Network(weights[0], states), update)
        gradient = self.policy_gradient(arena, episodes, [each.rewards for each in episodes])
        return Lesson.of(episodes, {0: gradient})

    def play(self, arena: RolloutPool, source: int, network: Network, update: int) -> list[Episode]:
        return arena.play(source, network, update, self.episodes_per_split, self.reward == "step")

    def policy_gradient(
        self, arena: RolloutPool, episodes: Sequence[Episode], rewards: Sequence[Vector]
    ) -> Weights:
        """Eq. 7, averaged over episodes that share a split."""
        values = np.array([discounted_returns(row, self.discount) for row in rewards])
        pairs = zip(episodes, advantages(values) if self.baseline else values, strict=True)
        gradients = arena.workers.share(lambda pair: pair[0].trajectory.gradient(pair[1]), pairs)
        return Weights.total(gradients, 1 / len(episodes))

    def learn(
        self, graphs: SourceGraphs, targets: Sequence[LabelledGraph], setup: Setup, workers: Workers
    ) -> Policy:
        """The cached policy for these settings and sources. It reads no label of `targets`."""
        graphs.require_queries(setup)
        met = [data.graph for data in (*graphs.all, *targets)]
        embedded = met if self.state.structure == "struc2vec" else []
        widths = {graph.features.shape[1] for graph in met}
        shared = self.direct_gain and len(widths) == 1 and max(widths) <= self.max_attributes
        attribute_columns = max(widths) if shared else 0
        setup = replace(setup, trainer=replace(setup.trainer, final_epochs=self.final_epochs))
        structures = sorted({graph.structure_key for graph in embedded})
        key = training_key(self, setup, graphs, structures, attribute_columns)

        def write(path: Path) -> None:
            embeddings = self.struc2vec.embed(embedded, workers.count) if embedded else {}
            untrained = self._untrained(setup, embeddings, attribute_columns)
            arena = RolloutPool.of(graphs, setup, workers, self.metric)
            checkpoint = path.with_suffix(".checkpoint")
            self._tried(self._optimise(untrained, arena, checkpoint), arena).save(path)
            checkpoint.unlink(missing_ok=True)

        path = cache_folder("policies") / f"{key}.npz"
        if path.exists():
            log.info("Reusing the policy %s", path)
        return cached(path, write, Policy.load)

    def _untrained(self, setup: Setup, embeddings: Embeddings, attribute_columns: int) -> Policy:
        width = RING_WIDTH if self.state.structure == "rings" else self.struc2vec.dimensions
        rng = np.random.default_rng(setup.seed)
        layers = initial_weights(width, self.hidden, rng, lean_to_hubs=not self.direct_gain)
        policy = Policy(self.state, layers, embeddings, settings=training_record(self, setup))
        if not self.direct_gain:
            return policy
        direct = initial_direct(attribute_columns)
        return replace(policy, direct=direct, attribute_columns=attribute_columns)

    def _optimise(self, untrained: Policy, arena: RolloutPool, path: Path) -> Policy:
        def with_weights(weights: Weights) -> Policy:
            layers = weights.layers[:, : self.hidden].copy()
            return replace(untrained, weights=layers, direct=weights.direct.copy())

        states = [untrained.state_builder(data.graph) for data in arena.graphs.training]
        rates = self.learning_rates(len(states))
        learners = [Learner.of(Weights(untrained.weights, untrained.direct)) for _ in rates]
        fresh = Checkpoint(learners, Weights.total([learners[0].weights]), arena.labels_seen, {})
        now = load_if_sound(path, Checkpoint.load) or fresh
        arena.labels_seen = now.labels_seen

        per_update = len(states) * self.episodes_per_split
        updates = -(-self.episodes // per_update)
        if now.updates:
            log.info("Resuming policy training after %d episodes", now.updates * per_update)
        counts = {"total": updates * per_update, "initial": now.updates * per_update}

        def teach(team: Workers, order: tuple[int, list[Weights], int]) -> Lesson:
            source, weights, update = order
            own = replace(arena, workers=team)
            return self.lesson(own, source, states[source], weights, update)

        with (
            arena.workers.teams(teach, len(states)) as teach_all,
            progress(None, "policy training", unit="episode", **counts) as bar,
        ):
            while now.updates < updates:
                weights = [learner.weights for learner in now.learners]
                lessons = list(teach_all((n, weights, now.updates) for n in range(len(states))))
                measures = self._take_in(lessons, now, arena)
                if self.checkpoint == "mean":
                    now.keep_mean(since=updates // 2)

                episodes = now.updates * per_update
                if episodes % self.validate_every < per_update or now.updates == updates:
                    candidate = with_weights(now.kept if self.checkpoint == "mean" else weights[0])
                    scores = arena.validate(DAG(candidate, self.greedy), self.validation_runs)
                    measures |= {f"validation_{name}": score for name, score in scores.items()}
                    if self.checkpoint == "best":
                        now.keep_if_best(measured(scores, self.metric))
                    bar.set_postfix(validation=f"{scores['micro_f1']:.3f}", refresh=False)
                now.record(episodes, measures)
                now.save(path)
                bar.update(per_update)
        return replace(with_weights(now.kept), history=now.history)

    def _take_in(
        self, lessons: list[Lesson], now: Checkpoint, arena: RolloutPool
    ) -> dict[str, float]:
        """Make one update, and return the means of the lessons' measures."""
        now.updates += 1
        rates = self.learning_rates(len(lessons))
        direct_rate = self.learning_rate * self.direct_gain
        for number, (learner, rate) in enumerate(zip(now.learners, rates, strict=True)):
            parts = (each.gradients[number] for each in lessons if number in each.gradients)
            learner.ascend(Weights.total(parts), self.optimiser, rate, direct_rate, now.updates)
        for data, lesson in zip(arena.graphs.training, lessons, strict=True):
            arena.mark(data, lesson.labels_seen)
        measures = [lesson.measures for lesson in lessons]
        return {name: float(np.mean([own[name] for own in measures])) for name in measures[0]}

    def _tried(self, policy: Policy, arena: RolloutPool) -> Policy:
        """The policy after its trial against random picks, with all the labels that it saw."""
        on_trial = bool(self.trial_runs and self.episodes)
        abstains = on_trial and not arena.beats_random(DAG(policy, self.greedy), self.trial_runs)
        sources = [
            Source(data.name, data.signature, data.graph.structure_key, np.flatnonzero(seen))
            for data, seen in zip(arena.graphs.all, arena.labels_seen, strict=True)
        ]
        return replace(policy, sources=sources, abstains=abstains)
