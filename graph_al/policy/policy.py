"""Represent a trained policy, and store it as an npz archive of arrays with a JSON header."""

import json
from dataclasses import asdict, astuple, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graph_al.data.dataset import LabelledGraph
from graph_al.data.graph import Graph, Nodes
from graph_al.data.structural import DEGREE_BINS
from graph_al.data.task import Floats
from graph_al.kernels.linalg import Matrix
from graph_al.policy.correction import CANDIDATE_FEATURES, TABLE_SHAPE
from graph_al.policy.direct import direct_width
from graph_al.policy.network import PolicyNetwork, PolicyWeights, structure_width
from graph_al.policy.overlap import RowHashes, find_shared_nodes, hash_rows
from graph_al.policy.state import StateBuilder, StateFeatures
from graph_al.policy.struc2vec import Embeddings
from graph_al.utils.array_cache import Arrays, digest, load_arrays, save_arrays
from graph_al.utils.errors import UserError, wrap_read_errors

FORMAT = 5
RING_WIDTH = 3 * DEGREE_BINS  # the number of structural features under `structure="rings"`
_MAX_ABS_VALUE = np.float32(1e6)  # far above any trained value, yet the products cannot overflow

# Each training metric as (episodes so far, value) pairs.
TrainingHistory = dict[str, list[tuple[int, float]]]


@dataclass(frozen=True)
class SourceRecord:
    """Records a graph whose labels shaped a policy, in training or in choosing a checkpoint.

    Attributes:
        name: the graph's name.
        signature: identifies the graph whatever the order of its nodes.
        structure_key: identifies its edges, with the nodes in this order.
        labels_seen: the nodes whose labels were read, in ascending order.
        row_hashes: the sorted hashes of those nodes' features; None in files before format 5.
    """

    name: str
    signature: str
    structure_key: str
    labels_seen: NDArray[np.integer]
    row_hashes: RowHashes | None = None

    @classmethod
    def of(cls, data: LabelledGraph, seen: NDArray[np.bool_]) -> "SourceRecord":
        """Record that the labels of the nodes in the mask `seen` were read."""
        hashes = np.sort(hash_rows(data.graph)[seen])
        return cls(data.name, data.signature, data.graph.structure_key, seen.nonzero()[0], hashes)

    def find_seen_nodes(self, target: LabelledGraph) -> Nodes:
        """Return the nodes of `target` whose labels were read on this source."""
        if self.signature == target.signature and self.structure_key == target.graph.structure_key:
            return self.labels_seen.astype(np.int64)
        if self.signature == target.signature:  # reordered or thinned, so it may be any node
            return np.flatnonzero(target.has_label)
        if self.row_hashes is None:
            return np.empty(0, np.int64)
        shared = find_shared_nodes(self.row_hashes, target.graph)
        return shared[target.has_label[shared]]


@dataclass(frozen=True, eq=False)
class Policy:
    """Holds a query policy, with what it takes to apply it and to count the labels that it saw.

    A policy has either a network (`weights`) or a `correction`.

    Attributes:
        features: which features make up the state.
        weights: the layers of `graph_al.policy.network`.
        embeddings: the struc2vec features of each graph that the policy can be applied to.
        sources: the graphs whose labels it saw.
        history: the metrics of its training.
        settings: the settings of its training, for the record only.
        direct: the weights of the direct term; empty without one.
        attribute_columns: how many raw features the direct term reads.
        abstains: whether it picks at random, as it did no better than that on validation nodes.
        correction: the table of `graph_al.policy.correction`.
    """

    features: StateFeatures
    weights: Matrix
    embeddings: Embeddings
    sources: list[SourceRecord] = field(default_factory=list)
    history: TrainingHistory = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    direct: Floats = field(default_factory=lambda: np.empty(0, np.float32))
    attribute_columns: int = 0
    abstains: bool = False
    correction: Floats = field(default_factory=lambda: np.empty(0, np.float32))
    _networks: dict[str, PolicyNetwork] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def from_correction(
        cls,
        table: Floats,
        sources: list[SourceRecord],
        history: TrainingHistory,
        settings: dict[str, Any],
    ) -> "Policy":
        """Return a policy that corrects look-ahead by `table`, and has no network."""
        features = StateFeatures(heuristic="lookahead", structure="zero", history="computed")
        no_layers = np.empty((0, 0), np.float32)
        return cls(features, no_layers, {}, sources, history, settings, correction=table)

    @cached_property
    def content_key(self) -> str:
        """Return a digest of all that determines the picks and the count of labels seen."""
        parts = [part for source in self.sources for part in astuple(source)]
        return digest(asdict(self.features), self.abstains, *self._arrays, *parts)

    def state_builder(self, graph: Graph) -> StateBuilder:
        """Prepare the states of `graph`. Raise a `UserError` if it lacks struc2vec features."""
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

    def network(self, graph: Graph) -> PolicyNetwork:
        """Return the policy's network on `graph`, which is built once and cached."""
        key = graph.content_key if self.attribute_columns else graph.structure_key
        if key not in self._networks:
            weights = PolicyWeights(self.weights, self.direct)
            self._networks[key] = PolicyNetwork(weights, self.state_builder(graph))
        return self._networks[key]

    def save(self, path: Path) -> None:
        """Write the policy to an npz file that loads without unpickling."""
        sources, seen = [asdict(source) for source in self.sources], {}
        for i, source in enumerate(sources):
            seen[f"seen_mask/{i}"] = np.packbits(np.bincount(source.pop("labels_seen")))
            if (hashes := source.pop("row_hashes")) is not None:
                seen[f"row_hashes/{i}"] = hashes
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
        arrays = {"header": json.dumps(header), "weights": self.weights, "direct": self.direct}
        save_arrays(path, arrays | {"correction": self.correction} | seen | embeddings)

    @classmethod
    def load(cls, path: Path) -> "Policy":
        """Read a policy file of this or an earlier format.

        Raises:
            UserError: if the file is missing, damaged, or of a later format.
        """
        with wrap_read_errors(
            f"the policy {path}", "Name the policy.npz that a training job wrote."
        ):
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
                arrays["correction"] = _upgrade_table(arrays["correction"])
            policy = cls(
                StateFeatures(**header["state"]),
                arrays["weights"].astype(np.float32),
                {
                    name.removeprefix("embedding/"): vectors
                    for name, vectors in arrays.items()
                    if name.startswith("embedding/")
                },
                [_read_source(header, arrays, i) for i in range(len(header["sources"]))],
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
        """Raise a `ValueError` if an array has a wrong shape, or huge or non-finite values."""
        fits = self.correction.shape == TABLE_SHAPE if self.correction.size else self._layers_fit()
        if not fits:
            raise ValueError("its arrays do not fit together")
        if not all((np.abs(array) < _MAX_ABS_VALUE).all() for array in self._arrays):
            raise ValueError("it holds numbers that are huge or not finite")

    def _layers_fit(self) -> bool:
        """Return whether the network's shapes agree. The kernels do not check bounds."""
        width = structure_width(self.weights)
        widths = {vectors.shape[1:] for vectors in self.embeddings.values()}
        if self.features.structure == "rings":
            widths.add((RING_WIDTH,))
        agree = self.weights.ndim == 2 and width > 0 and len(self.weights) == 2 * width + 5
        agree &= self.attribute_columns >= 0
        agree &= self.direct.shape in ((0,), (direct_width(self.attribute_columns),))
        return bool(agree and self.weights.size and not widths - {(width,)})


def _read_source(header: dict[str, Any], arrays: Arrays, index: int) -> SourceRecord:
    """Read one source's record. Raise a `ValueError` if its hashes are not one for each node."""
    if header["format"] < 5:
        return SourceRecord(**header["sources"][index], labels_seen=arrays[f"labels_seen/{index}"])
    seen = np.flatnonzero(np.unpackbits(arrays[f"seen_mask/{index}"]))
    hashes = arrays.get(f"row_hashes/{index}")
    if hashes is not None and (hashes.shape, hashes.dtype) != (seen.shape, np.uint32):
        raise ValueError("its arrays do not fit together")
    return SourceRecord(**header["sources"][index], labels_seen=seen, row_hashes=hashes)


def _upgrade_table(table: Floats) -> Floats:
    """Convert a correction table of format 3.

    That format lacks the last candidate features, and used the degree's weight for the share of
    hubs too.
    """
    old, breadth = np.hsplit(table, [-1])
    missing = np.zeros((len(table), len(CANDIDATE_FEATURES) - old.shape[1]))
    return np.column_stack([old, missing, breadth, old[:, CANDIDATE_FEATURES.index("degree")]])
