"""The state of a policy's training, written after every update so that a kill loses nothing."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from graph_al.data.cache import load_arrays, save_arrays
from graph_al.kernels.adam import Parameter
from graph_al.kernels.linear import Matrix
from graph_al.policy.policy import History


@dataclass
class Checkpoint:
    """Random streams derive from the number of the update, so none has to be kept."""

    parameters: list[Parameter]  # the policy that is wanted comes first
    best: Matrix
    labels_seen: list[NDArray[np.bool_]]  # a mask for each source graph
    history: History
    updates: int = 0
    best_score: float = -1.0

    def record(self, episodes: int, measures: dict[str, float]) -> None:
        for name, value in measures.items():
            self.history.setdefault(name, []).append((episodes, float(value)))

    def save(self, path: Path) -> None:
        header = {"updates": self.updates, "best_score": self.best_score, "history": self.history}
        arrays = {
            "header": json.dumps(header),
            "parameters": np.array(self.parameters),
            "best": self.best,
            "labels_seen": np.concatenate(self.labels_seen),
            "bounds": np.cumsum([len(seen) for seen in self.labels_seen])[:-1],
        }
        save_arrays(path, arrays)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        arrays = load_arrays(path)
        return cls(
            [Parameter(*parts).copy() for parts in arrays["parameters"]],
            arrays["best"],
            np.split(arrays["labels_seen"], arrays["bounds"]),
            **json.loads(arrays["header"].item()),
        )
