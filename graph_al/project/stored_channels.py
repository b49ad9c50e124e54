"""The model's channels on disk: built once for a graph, and checked row by row as they are read."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from graph_al.bayes.channels import Channels, channels, memory_needed
from graph_al.data.cache import load_arrays, save_arrays
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats
from graph_al.files import flush, load_if_sound, written_whole
from graph_al.ingest import limits

_VERSION = 3  # raise it when `channels` changes, and projects rebuild theirs


@dataclass(frozen=True, eq=False)
class StoredChannels(Channels):
    checksums: NDArray[np.uint32]
    rebuild: Callable[[], "StoredChannels"]

    def rows(self, nodes: Nodes) -> Floats:
        rows = super().rows(nodes)
        if not np.array_equal(_checksums(rows), self.checksums[nodes]):
            vars(self).update(vars(self.rebuild()))
            return super().rows(nodes)
        return rows


def stored_channels(prefix: Path, graph: Callable[[], Graph], detail: int) -> StoredChannels:
    """Mapped from disk, and built first if they are missing or damaged."""
    path = prefix.with_name(f"{prefix.name}-channels-v{_VERSION}-{detail}.npz")

    def rebuild() -> StoredChannels:
        path.unlink(missing_ok=True)
        return stored_channels(prefix, graph, detail)

    load = partial(_load, rebuild=rebuild)
    if (found := load_if_sound(path, load)) is not None:
        return found
    path.parent.mkdir(exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if load_if_sound(path, load) is None:
            _build(graph(), detail, path)
    return load(path)


def _build(graph: Graph, detail: int, path: Path) -> None:
    limits.check_memory(memory_needed(graph, detail))
    built = channels(graph, detail)
    arrays = {each.name: getattr(built, each.name) for each in fields(Channels)}
    with written_whole(path.with_suffix(".npy")) as scratch:
        np.save(scratch, arrays.pop("vectors"))
    save_arrays(path, arrays | {"checksums": _checksums(built.vectors)})
    flush(path)


def _load(path: Path, rebuild: Callable[[], StoredChannels]) -> StoredChannels:
    rest: dict[str, Any] = load_arrays(path)
    vectors = np.asarray(np.load(path.with_suffix(".npy"), mmap_mode="r"))
    if (*vectors.shape, vectors.dtype) != (len(rest["checksums"]), len(rest["owners"]), np.float32):
        raise ValueError("the channels are damaged")
    rest |= {"names": rest["names"].tolist(), "homophily": float(rest["homophily"])}
    return StoredChannels(vectors=vectors, rebuild=rebuild, **rest)


def _checksums(rows: Floats) -> NDArray[np.uint32]:
    return rows.view(np.uint32).sum(axis=1, dtype=np.uint32)
