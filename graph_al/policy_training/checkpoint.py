"""Hold the state of a policy's training, which is saved after every update for resuming."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from graph_al.kernels.adam import Parameter, adam_step
from graph_al.policy.network import PolicyWeights
from graph_al.policy.policy import TrainingHistory
from graph_al.utils.array_cache import load_arrays, save_arrays


class PolicyParameters(NamedTuple):
    """Holds the parameters of a policy in training, with their gradients and Adam's moments."""

    layers: Parameter
    direct: Parameter  # a column, so that padding leaves its length alone

    @classmethod
    def of(cls, weights: PolicyWeights) -> Self:
        """Start from `weights`, with moments of zero."""
        return cls(Parameter.of(weights.layers), Parameter.of(weights.direct[:, None]))

    @property
    def weights(self) -> PolicyWeights:
        """Return the current weights. The layers are padded, and are not a copy."""
        return PolicyWeights(self.layers.value, self.direct.value[:, 0].copy())

    def ascend(
        self,
        gradient: PolicyWeights,
        optimiser: Literal["adam", "sgd"],
        rate: float,
        direct_rate: float,
        step: int,
    ) -> None:
        """Take one step of gradient ascent in place. `step` counts from 1, as Adam needs."""
        self.layers.gradient[:] = -gradient.layers
        self.direct.gradient[:, 0] = -gradient.direct
        for parameter, step_size in ((self.layers, rate), (self.direct, direct_rate)):
            if optimiser == "sgd":
                parameter.value[:] -= step_size * parameter.gradient
            else:
                adam_step(parameter, step, step_size, 0.0)


@dataclass
class Checkpoint:
    """Holds all that is needed to resume a training.

    Random streams derive from the number of the update, so no generator's state is kept.
    """

    policies: list[PolicyParameters]  # the first is the one that training returns
    kept: PolicyWeights  # what training would return if it ended now
    labels_seen: list[NDArray[np.bool_]]  # a mask for each source graph
    history: TrainingHistory
    updates: int = 0
    best_score: float = -1.0

    def keep_if_best(self, score: float) -> None:
        """Keep the current weights if their validation `score` is the best so far."""
        if score > self.best_score:
            self.kept, self.best_score = PolicyWeights.total([self.policies[0].weights]), score

    def keep_mean(self, since: int) -> None:
        """Keep the running mean of the weights after update `since`; until then, the latest."""
        share = 1 / max(self.updates - since, 1)
        pairs = zip(self.kept, self.policies[0].weights, strict=True)
        self.kept = PolicyWeights(*((1 - share) * old + share * new for old, new in pairs))

    def record(self, episodes: int, metrics: dict[str, float]) -> None:
        """Append `metrics` to the history, at this number of episodes."""
        for name, value in metrics.items():
            self.history.setdefault(name, []).append((episodes, float(value)))

    def save(self, path: Path) -> None:
        """Write the checkpoint to an npz file."""
        header = {"updates": self.updates, "best_score": self.best_score, "history": self.history}
        arrays = {
            "header": json.dumps(header),
            "layers": np.array([policy.layers for policy in self.policies]),
            "direct": np.array([policy.direct for policy in self.policies]),
            "kept_layers": self.kept.layers,
            "kept_direct": self.kept.direct,
            "labels_seen": np.concatenate(self.labels_seen),
            "bounds": np.cumsum([len(seen) for seen in self.labels_seen])[:-1],
        }
        save_arrays(path, arrays)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        """Read a checkpoint that `save` wrote."""
        arrays = load_arrays(path)
        pairs = zip(arrays["layers"], arrays["direct"], strict=True)
        return cls(
            [PolicyParameters(*(Parameter(*parts).copy() for parts in pair)) for pair in pairs],
            PolicyWeights(arrays["kept_layers"], arrays["kept_direct"]),
            np.split(arrays["labels_seen"], arrays["bounds"]),
            **json.loads(arrays["header"].item()),
        )
