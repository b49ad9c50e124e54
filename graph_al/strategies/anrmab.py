"""ANRMAB (Gao et al., 2018) weights query criteria as the arms of an EXP4.P bandit.

Equation and algorithm numbers refer to that paper.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat
from scipy.special import softmax

from graph_al.data.graph import Nodes
from graph_al.data.task import Floats
from graph_al.strategies.base import Strategy, View
from graph_al.strategies.criteria import Criterion, percentiles, score_pool
from graph_al.strategies.density import Space
from graph_al.strategies.resumable import SavedMemory
from graph_al.utils.settings import Damping, settings

Vector = NDArray[np.float64]
_DELTA = 0.1  # δ of EXP4.P, as Algorithm 1 fixes it


@dataclass
class Bandit:
    """Holds the K arms' weights of EXP4.P, for `horizon` rounds on `num_nodes` nodes."""

    log_weights: Vector
    horizon: int
    num_nodes: int

    @property
    def p_min(self) -> float:
        """Return p_min, capped at 1/K, which the paper's value exceeds on very short horizons."""
        arms = len(self.log_weights)
        return min(np.sqrt(np.log(arms) / (arms * self.horizon)), 1 / arms)

    def probabilities(self) -> Vector:
        """Return each arm's probability, by line 6 of Algorithm 1.

        The paper's sum over j is left out, as it would make every p_k equal.
        """
        return (1 - len(self.log_weights) * self.p_min) * softmax(self.log_weights) + self.p_min

    def update(self, reward: float, pick: "PickRecord") -> None:
        """Credit each arm in proportion to its probability of the pick (Algorithm 1, line 11)."""
        estimate = reward * pick.advice / pick.probability
        rounds = len(self.log_weights) * self.horizon
        bonus = np.sqrt(np.log(self.num_nodes / _DELTA) / rounds) / pick.arm_probabilities
        self.log_weights += self.p_min / 2 * (estimate + bonus)


@dataclass(frozen=True)
class PickRecord:
    """Records the probabilities under which a node was picked, for the later update."""

    advice: Vector  # Q_k*: each arm's probability of this node
    arm_probabilities: Vector
    pool_size: int

    @property
    def probability(self) -> float:
        """Return the probability ψ_* of the pick under the mixture of arms (Eq. 5)."""
        return float(self.arm_probabilities @ self.advice)

    @property
    def importance(self) -> float:
        """Return the pick's weight 1 / (ψ N_u) in Eq. 6."""
        return 1 / (self.probability * self.pool_size)


def importance_weighted_accuracy(correct: Vector, importance: Vector, horizon: int) -> float:
    """Compute Eq. 6 over the picks so far. A pick's `importance` is 1 / (ψ N_u) at its query."""
    return float(correct @ importance) / horizon


@dataclass
class _BanditRun:
    """Holds what ANRMAB remembers between the queries of one run."""

    bandit: Bandit
    pending: dict[int, PickRecord] = field(default_factory=dict)
    importance: list[float] = field(default_factory=list)  # one for each label seen so far
    outputs_at_pick: Floats | None = None


@settings
class ANRMAB(Strategy):
    """Picks from a mixture of query criteria whose weights a bandit learns (Gao et al., 2018).

    Attributes:
        arms: the criteria to mix.
        advice: how an arm's scores become its distribution over the pool (its row of Q), which the
            paper never defines.
        sharpness: the inverse temperature on the percentiles under `advice="softmax"`.
        reward_model: whether Eq. 6 asks the classifier before or after it learns the newest label.
        adapt: whether to update the weights. False keeps them equal, as a control.
        damping: the damping factor of PageRank, which measures centrality.
        greedy: whether to take the likeliest node of Eq. 5, instead of sampling.
        density_on: what the density arm clusters. Eq. 4 has the representation.
        reward: Eq. 6 as `printed`, or `normalised` by the sum of its weights; or only whether the
            newest label was predicted (`hit`) or not (`miss`).
    """

    arms: Annotated[list[Criterion], Field(min_length=1)]
    advice: Literal["one_hot", "softmax", "proportional", "percentile"]
    sharpness: PositiveFloat
    reward_model: Literal["before", "after"]
    adapt: bool
    damping: Damping
    greedy: bool
    density_on: Space
    reward: Literal["printed", "normalised", "hit", "miss"]

    def select(self, view: View, count: int) -> Nodes:
        """Update the bandit on the new labels, then pick nodes from the mixture of arms."""
        if "run" not in view.memory:
            horizon = max(view.budget - len(view.labelled), 1)
            bandit = Bandit(np.zeros(len(self.arms)), horizon, len(view.graph))
            view.memory["run"] = _BanditRun(bandit)
        run: _BanditRun = view.memory["run"]
        if self.adapt:
            self._update_bandit(run, view)
            run.outputs_at_pick = view.probabilities() if self.reward_model == "before" else None

        arm_probabilities = run.bandit.probabilities()
        for arm, weight in zip(self.arms, softmax(run.bandit.log_weights), strict=True):
            view.log(f"weight/{arm}", weight)

        pool, picks = view.pool, []
        scores = np.array([score_pool(a, view, self.damping, self.density_on) for a in self.arms])
        for _ in range(count):
            advice = np.array([self._compute_advice(row) for row in scores])
            mixture = arm_probabilities @ advice
            if self.greedy:
                index = view.rng.choice(np.flatnonzero(mixture == mixture.max()))
            else:
                index = view.rng.choice(len(pool), p=mixture)
            record = PickRecord(advice[:, index].copy(), arm_probabilities, len(pool))
            run.pending[int(pool[index])] = record
            picks.append(pool[index])
            pool, scores = np.delete(pool, index), np.delete(scores, index, axis=1)
        return np.array(picks)

    def save_memory(self, memory: Mapping[str, Any]) -> SavedMemory | None:
        """Return the bandit and its pending picks as plain values, as `Resumable` asks."""
        if not self.adapt or (run := memory.get("run")) is None:
            return None
        picks = {
            node: [pick.advice.tolist(), pick.arm_probabilities.tolist(), pick.pool_size]
            for node, pick in run.pending.items()
        }
        bandit = run.bandit
        return SavedMemory([bandit.log_weights.tolist(), bandit.horizon, bandit.num_nodes], picks)

    def restore_memory(
        self, saved: SavedMemory, seen: Sequence[int], probabilities: Callable[[], Floats]
    ) -> dict[str, Any]:
        """Rebuild the run from what `save_memory` returned, as `Resumable` asks."""

        def per_arm(values: Any) -> Vector:
            return np.asarray_chkfinite(values, float).reshape(len(self.arms))

        log_weights, horizon, num_nodes = saved.run
        run = _BanditRun(Bandit(per_arm(log_weights), int(horizon), int(num_nodes)))
        for node, (advice, arm_probabilities, size) in saved.picks.items():
            run.pending[node] = PickRecord(per_arm(advice), per_arm(arm_probabilities), int(size))
        picks = (run.pending.pop(node, None) for node in seen)
        run.importance = [pick.importance if pick else 0.0 for pick in picks]
        run.outputs_at_pick = probabilities() if self.reward_model == "before" else None
        return {"run": run}

    def _compute_advice(self, scores: Floats) -> Vector:
        """Turn one arm's scores into its probability distribution over the pool."""
        if self.advice == "one_hot":
            preference = (scores == scores.max()).astype(float)
        elif self.advice == "softmax":
            ranks = percentiles(scores)
            preference = np.exp(self.sharpness * (ranks - ranks.max()))
        elif self.advice == "percentile":
            preference = percentiles(scores) + 1 / len(scores)
        else:
            preference = np.maximum(scores.astype(float), np.finfo(np.float32).tiny)
        return preference / preference.sum()

    def _reward(self, correct: Vector, importance: Vector, horizon: int) -> float:
        if self.reward == "printed":
            return importance_weighted_accuracy(correct, importance, horizon)
        if self.reward == "normalised":
            return float(np.average(correct, weights=importance))
        return float(correct[-1] if self.reward == "hit" else 1 - correct[-1])

    def _update_bandit(self, run: _BanditRun, view: View) -> None:
        """Update the bandit once for each newly labelled pick. Other labels get weight 0."""
        outputs = view.probabilities() if run.outputs_at_pick is None else run.outputs_at_pick
        agrees = view.task.decide(outputs[view.labelled]) == view.answers
        correct = agrees.mean(axis=1) if view.task.multilabel else agrees.all(axis=1)
        for node in view.labelled[len(run.importance) :]:
            pick = run.pending.pop(int(node), None)
            run.importance.append(pick.importance if pick else 0.0)
            if pick:
                seen, importance = correct[: len(run.importance)], np.array(run.importance)
                reward = self._reward(seen, importance, run.bandit.horizon)
                run.bandit.update(reward, pick)
                view.log("reward", reward)
