"""The state of a policy's training, written after every update so that a kill loses nothing."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graph_al.kernels.adam import Parameter, adam_step
from graph_al.policy.network import Weights
from graph_al.policy.policy import History
from graph_al.utils.array_cache import load_arrays, save_arrays


class Learner(NamedTuple):
    """A policy in training: its weights, with the optimiser's moments."""

    layers: Parameter
    direct: Parameter  # a column, so that padding leaves its length alone

    @classmethod
    def of(cls, weights: Weights) -> "Learner":
        return cls(Parameter.of(weights.layers), Parameter.of(weights.direct[:, None]))

    @property
    def weights(self) -> Weights:
        return Weights(self.layers.value, self.direct.value[:, 0].copy())

    def ascend(
        self,
        gradient: Weights,
        optimiser: Literal["adam", "sgd"],
        rate: float,
        direct_rate: float,
        step: int,
    ) -> None:
        self.layers.gradient[:] = -gradient.layers
        self.direct.gradient[:, 0] = -gradient.direct
        for parameter, own_rate in ((self.layers, rate), (self.direct, direct_rate)):
            if optimiser == "sgd":
                parameter.value[:] -= own_rate * parameter.gradient
            else:
                adam_step(parameter, step, own_rate, 0.0)


@dataclass
class Checkpoint:
    """Random streams derive from the number of the update, so none has to be kept."""

    learners: list[Learner]  # the policy that is wanted comes first
    kept: Weights  # what the training would give, if it ended now
    labels_seen: list[NDArray[np.bool_]]  # a mask for each source graph
    history: History
    updates: int = 0
    best_score: float = -1.0

    def keep_if_best(self, score: float) -> None:
        if score > self.best_score:
            self.kept, self.best_score = Weights.total([self.learners[0].weights]), score

    def keep_mean(self, since: int) -> None:
        """Keep the mean of the weights after update `since`; until then, the latest."""
        share = 1 / max(self.updates - since, 1)
        pairs = zip(self.kept, self.learners[0].weights, strict=True)
        self.kept = Weights(*((1 - share) * old + share * new for old, new in pairs))

    def record(self, episodes: int, measures: dict[str, float]) -> None:
        for name, value in measures.items():
            self.history.setdefault(name, []).append((episodes, float(value)))

    def save(self, path: Path) -> None:
        header = {"updates": self.updates, "best_score": self.best_score, "history": self.history}
        arrays = {
            "header": json.dumps(header),
            "layers": np.array([learner.layers for learner in self.learners]),
            "direct": np.array([learner.direct for learner in self.learners]),
            "kept_layers": self.kept.layers,
            "kept_direct": self.kept.direct,
            "labels_seen": np.concatenate(self.labels_seen),
            "bounds": np.cumsum([len(seen) for seen in self.labels_seen])[:-1],
        }
        save_arrays(path, arrays)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        arrays = load_arrays(path)
        pairs = zip(arrays["layers"], arrays["direct"], strict=True)
        return cls(
            [Learner(*(Parameter(*parts).copy() for parts in pair)) for pair in pairs],
            Weights(arrays["kept_layers"], arrays["kept_direct"]),
            np.split(arrays["labels_seen"], arrays["bounds"]),
            **json.loads(arrays["header"].item()),
        )
