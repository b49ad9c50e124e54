"""The graph in a project's folder, with the model's channels worked out once."""

from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from filelock import FileLock

from graph_al.bayes.belief import detail_for
from graph_al.bayes.channels import ALL_DIRECTIONS, Channels, channels
from graph_al.data.cache import load_arrays, load_if_sound, save_arrays
from graph_al.data.embedding import WIDTH, reduced_features
from graph_al.data.graph import Derived, Graph, Nodes
from graph_al.errors import reading
from graph_al.label import limits
from graph_al.label.durable import flush, written_whole

EDGES, FEATURES = "edges.npz", "features.npy"
_CHANNELS_VERSION = 1  # raise it when `channels` changes, and projects rebuild theirs
_BYTES_PER_LINK = 40


class Prepared(Graph):
    """A graph that brings the result of `compute` in place of the features it was made from."""

    def __init__(self, size: int, compute: Callable[..., Any], result: Any) -> None:
        super().__init__([], size, sp.csr_array((size, 1)))
        self._compute, self._result = compute, result

    def derived(self, compute: Callable[..., Derived], *arguments: Hashable) -> Derived:
        return self._result if compute is self._compute else super().derived(compute, *arguments)


def check_memory(graph: Graph, num_features: int, detail: int) -> None:
    """At its peak, building holds the channels and the features twice over, and the edges."""
    floats = 2 * ALL_DIRECTIONS * detail + 2 * min(num_features, WIDTH)
    limits.check_memory(4 * floats * len(graph) + _BYTES_PER_LINK * graph.adjacency.nnz)


def save_graph(folder: Path, graph: Graph) -> None:
    sp.save_npz(folder / EDGES, sp.triu(graph.adjacency, format="csr").astype(bool), False)
    np.save(folder / FEATURES, reduced_features(graph))


def load_adjacency(folder: Path) -> sp.csr_array:
    with reading(folder / EDGES, "Restore it from a copy."):
        upper = sp.csr_array(sp.load_npz(folder / EDGES))
    return (upper + upper.T).astype(np.float32).sorted_indices()


def stored_channels(folder: Path, num_classes: int) -> Channels:
    """Mapped from disk, and built first if missing, damaged or too narrow for new classes."""
    detail = detail_for(num_classes)
    path = folder / "derived" / f"channels-v{_CHANNELS_VERSION}-{detail}.npz"
    if (found := load_if_sound(path, _load)) is not None:
        return found
    path.parent.mkdir(exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if load_if_sound(path, _load) is None:
            _build(folder, path, detail)
    return _load(path)


def restricted(whole: Channels, nodes: Nodes) -> Channels:
    """For some nodes only, on which the model then gives what it gives on the whole graph."""
    return whole._replace(vectors=np.asarray(whole.vectors[:, nodes]))


def graph_of(known: Channels) -> Graph:
    return Prepared(known.vectors.shape[1], channels, known)


def _build(folder: Path, path: Path, detail: int) -> None:
    adjacency = load_adjacency(folder)
    with reading(folder / FEATURES, "Restore it from a copy."):
        features = np.load(folder / FEATURES)
        if (len(features), features.ndim, features.dtype) != (adjacency.shape[0], 2, np.float32):
            raise ValueError(f"it does not go with {EDGES}")
        # N standardised values lie within √N of zero. NaN fails this test too.
        if not np.abs([features.min(), features.max()]).max() <= 2 * np.sqrt(len(features)):
            raise ValueError("it holds numbers that are huge or not finite")
    graph = Prepared(len(features), reduced_features, features)
    graph.adjacency = adjacency
    check_memory(graph, features.shape[1], detail)
    built = channels(graph, detail)._asdict()
    with written_whole(path.with_suffix(".npy")) as scratch:
        np.save(scratch, built.pop("vectors"))
    save_arrays(path, built)
    flush(path)


def _load(path: Path) -> Channels:
    rest, mapped = load_arrays(path), partial(np.load, path.with_suffix(".npy"), mmap_mode="r")
    # The spreads serve as a checksum, here in single precision, which is several times as fast.
    # The check has a mapping of its own, so that its pages are let go afterwards.
    with np.errstate(all="ignore"):
        if not np.allclose([row @ row / len(row) for row in mapped()], rest["spreads"], rtol=0.01):
            raise ValueError("the channels are damaged")
    names, homophily = rest["names"].tolist(), float(rest["homophily"])
    return Channels(names, np.asarray(mapped()), rest["owners"], rest["spreads"], homophily)
