"""Hashes arrays, and stores them in `.npz` files and in the cache, without pickles."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.utils.files import atomic_write, cache_folder, load_or_build

Arrays = dict[str, NDArray[Any]]


def digest(*parts: Any) -> str:
    """Hash arrays, sparse matrices and JSON-serialisable values into a key of 24 hex digits."""
    hasher = hashlib.sha256()
    for part in parts:
        if sp.issparse(part):
            indices = part.indptr.astype(np.int64), part.indices.astype(np.int64)
            part = digest(part.shape, *indices, part.data)
        if isinstance(part, np.ndarray):
            hasher.update(f"{part.dtype}{part.shape}".encode())
            hasher.update(part.tobytes())
        else:
            hasher.update(json.dumps(part, sort_keys=True).encode())
        hasher.update(b"\0")
    return hasher.hexdigest()[:24]


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """Write named arrays to an `.npz` file atomically."""
    with atomic_write(path) as temporary, temporary.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


@contextmanager
def open_npz(path: Path) -> Iterator[Any]:
    """Open an `.npz` file, whose arrays are read on access. A pickled one raises ValueError."""
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        yield archive


def load_arrays(path: Path) -> Arrays:
    """Read all the arrays of an `.npz` file."""
    with open_npz(path) as archive:
        return dict(archive)


def load_or_build_arrays(
    kind: str, key: str, build: Callable[[], Arrays], names: list[str]
) -> Arrays:
    """Load arrays from the cache, first calling `build` if the entry is missing or damaged.

    Args:
        kind: the cache's subfolder.
        key: the entry's name, which must cover everything that the arrays depend on.
        build: computes the arrays.
        names: the arrays to return. An entry that lacks one counts as damaged.
    """

    def load(path: Path) -> Arrays:
        stored = load_arrays(path)
        return {name: stored[name] for name in names}

    return load_or_build(
        cache_folder(kind) / f"{key}.npz", lambda path: save_arrays(path, build()), load
    )
