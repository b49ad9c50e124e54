"""The model's channels on disk: built once for a graph, and checked row by row as they are read."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from filelock import FileLock
from numpy.typing import NDArray

from graph_al.bayes.channels import Channels, channels, memory_needed
from graph_al.data.cache import load_arrays, save_arrays
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats
from graph_al.files import flush, load_if_sound, written_whole
from graph_al.ingest import limits

_VERSION = 4  # raise it when `channels` changes, and projects rebuild theirs
_MAPPED = ("vectors", "wide", "neighbours", "ties")


@dataclass(frozen=True, eq=False)
class StoredChannels(Channels):
    checksums: NDArray[np.uint32]  # (3, N): of each node's rows, in the order of the methods
    rebuild: Callable[[], "StoredChannels"]

    def rows(self, nodes: Nodes) -> Floats:
        return self._checked(0, super().rows, nodes)

    def wide_rows(self, nodes: Nodes) -> NDArray[np.float16]:
        return self._checked(1, super().wide_rows, nodes)

    def local_rows(self, nodes: Nodes) -> sp.csr_array:
        return self._checked(2, super().local_rows, nodes)

    def _checked(self, part: int, read: Callable[[Nodes], Any], nodes: Nodes) -> Any:
        rows = read(nodes)
        if np.array_equal(_checksums(rows), self.checksums[part, nodes]):
            return rows
        vars(self).update(vars(self.rebuild()))
        return read(nodes)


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
    for outdated in path.parent.glob(f"{prefix.name}-channels-v[!{_VERSION}]-*"):
        outdated.unlink(missing_ok=True)
    return load(path)


def disk_needed(nodes: int, edges: int, features: int, detail: int = 1) -> int:
    """In bytes, for the channels of a graph with one relation, and their scratch files."""
    columns, wide = 260 * detail, 2 * min(max(features, 128), 256)
    return nodes * (2 * (2 * columns + wide) + 32) + 16 * edges


def _build(graph: Graph, detail: int, path: Path) -> None:
    limits.check_memory(memory_needed(graph, detail))
    built = channels(graph, detail)
    arrays = {each.name: getattr(built, each.name) for each in fields(Channels)}
    for name in _MAPPED:
        with written_whole(path.with_suffix(f".{name}.npy")) as scratch:
            np.save(scratch, arrays.pop(name))
    local = sp.csr_array((built.ties, built.neighbours, built.starts), (len(built), len(built)))
    checksums = np.array([_checksums(rows) for rows in (built.vectors, built.wide, local)])
    save_arrays(path, arrays | {"checksums": checksums, "layout": _layout(vars(built))})
    flush(path)


def _load(path: Path, rebuild: Callable[[], StoredChannels]) -> StoredChannels:
    parts: dict[str, Any] = load_arrays(path)
    parts |= {name: np.asarray(np.load(path.with_suffix(f".{name}.npy"), "r")) for name in _MAPPED}
    if parts.pop("layout") != _layout(parts):
        raise ValueError("the channels are damaged")
    parts |= {"names": parts["names"].tolist(), "homophily": float(parts["homophily"])}
    return StoredChannels(rebuild=rebuild, **parts)


def _layout(arrays: dict[str, Any]) -> str:
    return str([(arrays[name].shape, arrays[name].dtype.str) for name in _MAPPED])


def _checksums(rows: Any) -> NDArray[np.uint32]:
    if sp.issparse(rows):  # each row has at least the node's own entry
        entries = rows.data.view(np.uint32) + rows.indices.astype(np.uint32)
        return np.add.reduceat(entries, rows.indptr[:-1], dtype=np.uint32)
    flat = rows.reshape(len(rows), np.prod(rows.shape[1:]))
    return np.ascontiguousarray(flat).view(np.uint32).sum(axis=1, dtype=np.uint32)
