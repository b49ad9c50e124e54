"""Arrays in the cache: keyed by their content, and stored without pickles."""

import hashlib
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.utils.files import cache_folder, cached, replacing

Arrays = dict[str, NDArray[Any]]


def digest(*parts: Any) -> str:
    """A short key for arrays, sparse matrices and whatever JSON can hold."""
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
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_arrays(path: Path) -> Arrays:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        return dict(archive)


def cached_arrays(kind: str, key: str, build: Callable[[], Arrays], names: list[str]) -> Arrays:
    """The arrays called `names` that `build` returns, computed once per key."""

    def load(path: Path) -> Arrays:
        stored = load_arrays(path)
        return {name: stored[name] for name in names}

    return cached(cache_folder(kind) / f"{key}.npz", lambda path: save_arrays(path, build()), load)
