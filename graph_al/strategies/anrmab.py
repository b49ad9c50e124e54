"""ANRMAB (Gao et al. 2018): an EXP4.P bandit whose arms are query criteria."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat
from scipy.special import softmax

from graph_al.data.graph import Nodes
from graph_al.data.task import Floats
from graph_al.presets import conf_default
from graph_al.strategies.base import Strategy, View
from graph_al.strategies.criteria import Criterion, percentiles, pool_scores
from graph_al.strategies.density import Space
from graph_al.utils.settings import DropRate, settings

Vector = NDArray[np.float64]
_CONFIDENCE = 0.1  # δ of EXP4.P, as Algorithm 1 fixes it


@dataclass
class Bandit:
    """EXP4.P over `horizon` rounds on a graph of `num_nodes` nodes."""

    log_weights: Vector
    horizon: int
    num_nodes: int

    @property
    def floor(self) -> float:
        """p_min, capped at 1/K, which the paper's value exceeds on very short horizons."""
        arms = len(self.log_weights)
        return min(np.sqrt(np.log(arms) / (arms * self.horizon)), 1 / arms)

    def probabilities(self) -> Vector:
        """Algorithm 1, line 6, without the sum over j that would make every p_k equal."""
        return (1 - len(self.log_weights) * self.floor) * softmax(self.log_weights) + self.floor

    def update(self, reward: float, pick: "Pick") -> None:
        """Algorithm 1, line 11: each arm is credited by how much it wanted the node."""
        estimate = reward * pick.advice / pick.chance
        rounds = len(self.log_weights) * self.horizon
        bonus = np.sqrt(np.log(self.num_nodes / _CONFIDENCE) / rounds) / pick.arm_probabilities
        self.log_weights += self.floor / 2 * (estimate + bonus)


@dataclass(frozen=True)
class Pick:
    """What was known when a node was drawn."""

    advice: Vector  # Q_k*: each arm's probability of this node
    arm_probabilities: Vector
    pool_size: int

    @property
    def chance(self) -> float:
        """ψ_*, by Eq. 5."""
        return float(self.arm_probabilities @ self.advice)


def importance_weighted_accuracy(correct: Vector, importance: Vector, horizon: int) -> float:
    """Eq. 6 over the nodes queried so far, where `importance` is 1 / (ψ N_u) at each one's pick."""
    return float(correct @ importance) / horizon


@dataclass
class _Run:
    bandit: Bandit
    awaited: dict[int, Pick] = field(default_factory=dict)
    importance: list[float] = field(default_factory=list)  # one for each answer seen so far
    outputs_at_pick: Floats | None = None


@settings
class ANRMAB(Strategy):
    """
    Attributes:
        advice: how an arm's scores become its row of Q, which the paper never defines.
        sharpness: the factor on the percentiles under `advice="softmax"`.
        reward_model: whether Eq. 6 asks the classifier before or after it learns the newest label.
        adapt: false keeps the weights equal, as a control.
        greedy: whether to take the likeliest node of Eq. 5, instead of sampling.
        density_on: what the density arm clusters. Eq. 4 has the representation.
        reward: Eq. 6 as `printed`, or `normalised` by the sum of its weights; or only whether the
            newest answer was predicted (`hit`) or not (`miss`).
    """

    arms: Annotated[list[Criterion], Field(min_length=1)]
    advice: Literal["one_hot", "softmax", "proportional", "percentile"]
    sharpness: PositiveFloat
    reward_model: Literal["before", "after"]
    adapt: bool
    damping: DropRate
    greedy: bool = conf_default("strategy", "anrmab", "greedy")
    density_on: Space = conf_default("strategy", "anrmab", "density_on")
    reward: Literal["printed", "normalised", "hit", "miss"] = conf_default(
        "strategy", "anrmab", "reward"
    )

    def select(self, view: View, count: int) -> Nodes:
        if "run" not in view.memory:
            horizon = max(view.budget - len(view.labelled), 1)
            view.memory["run"] = _Run(Bandit(np.zeros(len(self.arms)), horizon, len(view.graph)))
        run: _Run = view.memory["run"]
        if self.adapt:
            self._learn_from_answers(run, view)
            run.outputs_at_pick = view.probabilities() if self.reward_model == "before" else None

        arm_probabilities = run.bandit.probabilities()
        for arm, weight in zip(self.arms, softmax(run.bandit.log_weights), strict=True):
            view.log(f"weight/{arm}", weight)

        pool, picks = view.pool, []
        scores = np.array(
            [pool_scores(arm, view, self.damping, self.density_on) for arm in self.arms]
        )
        for _ in range(count):
            advice = np.array([self._advise(row) for row in scores])
            chances = arm_probabilities @ advice
            if self.greedy:
                drawn = view.rng.choice(np.flatnonzero(chances == chances.max()))
            else:
                drawn = view.rng.choice(len(pool), p=chances)
            run.awaited[int(pool[drawn])] = Pick(
                advice[:, drawn].copy(), arm_probabilities, len(pool)
            )
            picks.append(pool[drawn])
            pool, scores = np.delete(pool, drawn), np.delete(scores, drawn, axis=1)
        return np.array(picks)

    def _advise(self, scores: Floats) -> Vector:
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

    def _learn_from_answers(self, run: _Run, view: View) -> None:
        """One update per newly answered pick. Labels that the bandit did not ask for weigh 0."""
        outputs = view.probabilities() if run.outputs_at_pick is None else run.outputs_at_pick
        agrees = view.task.decide(outputs[view.labelled]) == view.answers
        correct = agrees.mean(axis=1) if view.task.multilabel else agrees.all(axis=1)
        for node in view.labelled[len(run.importance) :]:
            pick = run.awaited.pop(int(node), None)
            run.importance.append(1 / (pick.chance * pick.pool_size) if pick else 0.0)
            if pick:
                seen, importance = correct[: len(run.importance)], np.array(run.importance)
                reward = self._reward(seen, importance, run.bandit.horizon)
                run.bandit.update(reward, pick)
                view.log("reward", reward)
