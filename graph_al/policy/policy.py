"""A trained policy, and its file: an npz archive of plain arrays and one JSON text."""

import json
from dataclasses import asdict, astuple, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graph_al.data.graph import Graph
from graph_al.data.structural import DEGREE_BINS
from graph_al.data.task import Floats
from graph_al.kernels.linear import Matrix
from graph_al.policy.correction import CANDIDATE_FEATURES, TABLE_SHAPE
from graph_al.policy.direct import direct_width
from graph_al.policy.network import Network, Weights, structure_width
from graph_al.policy.state import StateBuilder, StateFeatures
from graph_al.policy.struc2vec import Embeddings
from graph_al.utils.array_cache import digest, load_arrays, save_arrays
from graph_al.utils.errors import UserError, reading

FORMAT = 4
RING_WIDTH = 3 * DEGREE_BINS
_LARGEST = np.float32(1e6)  # far above any trained value, yet the products cannot overflow

# Each measure of training as (episodes so far, value) pairs.
History = dict[str, list[tuple[int, float]]]


@dataclass(frozen=True)
class Source:
    """A graph whose labels shaped the policy, in its training or in the choice of checkpoint."""

    name: str
    signature: str
    structure_key: str
    labels_seen: NDArray[np.integer]


@dataclass(frozen=True, eq=False)
class Policy:
    """A query policy, with what it takes to apply it and to count the labels that it saw.

    Attributes:
        weights: the layers of `graph_al.policy.network`.
        direct: the weights of the direct term; empty without one.
        attribute_columns: how many node features the direct term reads.
        abstains: whether it picks at random, as it did no better than that on validation nodes.
        correction: the table of `graph_al.policy.correction`. A policy has it or a network.
    """

    features: StateFeatures
    weights: Matrix
    embeddings: Embeddings
    sources: list[Source] = field(default_factory=list)
    history: History = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)  # for the record only
    direct: Floats = field(default_factory=lambda: np.empty(0, np.float32))
    attribute_columns: int = 0
    abstains: bool = False
    correction: Floats = field(default_factory=lambda: np.empty(0, np.float32))
    _networks: dict[str, Network] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of_correction(
        cls, table: Floats, sources: list[Source], history: History, settings: dict[str, Any]
    ) -> "Policy":
        features = StateFeatures(heuristic="lookahead", structure="zero", history="computed")
        no_layers = np.empty((0, 0), np.float32)
        return cls(features, no_layers, {}, sources, history, settings, correction=table)

    @cached_property
    def content_key(self) -> str:
        """Identifies all that its picks, and the count of the labels that it saw, depend on."""
        parts = [part for source in self.sources for part in astuple(source)]
        return digest(asdict(self.features), self.abstains, *self._arrays, *parts)

    def state_builder(self, graph: Graph) -> StateBuilder:
        embedding: Any = None
        if self.features.structure == "struc2vec":
            embedding = self.embeddings.get(graph.structure_key)
            if embedding is None or len(embedding) != len(graph):
                raise UserError(
                    "This policy reads struc2vec features that were not fitted on this graph.\n"
                    "Train it with this graph among strategy.other_targets, or with "
                    "strategy.state.structure=rings, which suits any graph."
                )
        columns = self.attribute_columns if len(self.direct) else None
        return StateBuilder(self.features, graph, structure_width(self.weights), embedding, columns)

    def network(self, graph: Graph) -> Network:
        key = graph.content_key if self.attribute_columns else graph.structure_key
        if key not in self._networks:
            weights = Weights(self.weights, self.direct)
            self._networks[key] = Network(weights, self.state_builder(graph))
        return self._networks[key]

    def save(self, path: Path) -> None:
        sources = [asdict(source) for source in self.sources]
        seen = {f"labels_seen/{i}": source.pop("labels_seen") for i, source in enumerate(sources)}
        header = {
            "format": FORMAT,
            "state": asdict(self.features),
            "sources": sources,
            "history": self.history,
            "settings": self.settings,
            "attribute_columns": self.attribute_columns,
            "abstains": self.abstains,
        }
        embeddings = {f"embedding/{key}": vectors for key, vectors in self.embeddings.items()}
        own = {"header": json.dumps(header), "weights": self.weights, "direct": self.direct}
        save_arrays(path, own | {"correction": self.correction} | seen | embeddings)

    @classmethod
    def load(cls, path: Path) -> "Policy":
        with reading(f"the policy {path}", "Name the policy.npz that a training job wrote."):
            arrays = load_arrays(path)
            if "header" not in arrays:
                raise ValueError("it is not a policy file")
            header = json.loads(arrays["header"].item())
            if header["format"] > FORMAT:
                raise UserError(
                    f"{path} is in policy format {header['format']}, and this version reads up "
                    f"to {FORMAT}. Upgrade graph_al."
                )
            if header["format"] == 1:
                arrays["direct"] = np.empty(0)
                header |= {"attribute_columns": 0, "abstains": False}
            if header["format"] == 3 and arrays["correction"].size:
                arrays["correction"] = _widened(arrays["correction"])
            policy = cls(
                StateFeatures(**header["state"]),
                arrays["weights"].astype(np.float32),
                {
                    name.removeprefix("embedding/"): vectors
                    for name, vectors in arrays.items()
                    if name.startswith("embedding/")
                },
                [
                    Source(**source, labels_seen=arrays[f"labels_seen/{i}"])
                    for i, source in enumerate(header["sources"])
                ],
                {name: [(x, y) for x, y in pairs] for name, pairs in header["history"].items()},
                header["settings"],
                arrays["direct"].astype(np.float32),
                int(header["attribute_columns"]),
                bool(header["abstains"]),
                arrays.get("correction", np.empty(0)).astype(np.float32),
            )
            policy._check_arrays()
            return policy

    @property
    def _arrays(self) -> list[Any]:
        return [self.weights, self.direct, self.correction, *self.embeddings.values()]

    def _check_arrays(self) -> None:
        fits = self.correction.shape == TABLE_SHAPE if self.correction.size else self._layers_fit()
        if not fits:
            raise ValueError("its arrays do not fit together")
        if not all((np.abs(array) < _LARGEST).all() for array in self._arrays):
            raise ValueError("it holds numbers that are huge or not finite")

    def _layers_fit(self) -> bool:
        """The kernels trust these shapes."""
        width = structure_width(self.weights)
        widths = {vectors.shape[1:] for vectors in self.embeddings.values()}
        if self.features.structure == "rings":
            widths.add((RING_WIDTH,))
        fitting = self.weights.ndim == 2 and width > 0 and len(self.weights) == 2 * width + 5
        fitting &= self.attribute_columns >= 0
        fitting &= self.direct.shape in ((0,), (direct_width(self.attribute_columns),))
        return bool(fitting and self.weights.size and not widths - {(width,)})


def _widened(table: Floats) -> Floats:
    """A table of format 3 lacks the last cues, and its weight of the degree invited the hubs."""
    cues, breadth = np.hsplit(table, [-1])
    lacking = np.zeros((len(table), len(CANDIDATE_FEATURES) - cues.shape[1]))
    return np.column_stack([cues, lacking, breadth, cues[:, CANDIDATE_FEATURES.index("degree")]])
