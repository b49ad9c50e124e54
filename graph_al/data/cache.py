"""Derived files: keyed by content, written atomically, built once, and rebuilt when damaged."""

import hashlib
import json
import logging
import os
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import scipy.sparse as sp
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from graph_al.errors import UserError, reading

Arrays = dict[str, NDArray[Any]]
Value = TypeVar("Value")

log = logging.getLogger(__name__)


def cache_root() -> Path:
    if chosen := os.environ.get("GRAPH_AL_CACHE"):
        return Path(chosen).expanduser()
    import pooch

    return Path(pooch.os_cache("graph_al"))


def writable_folder(folder: Path, setting: str) -> Path:
    """Make the folder and prove that it takes files; `setting` is how the user moves it."""
    probe = folder / f".{uuid.uuid4().hex}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise UserError(
            f"Cannot write to {folder}: {error.strerror}. Point {setting} at a writable folder."
        ) from error
    return folder


def cache_folder(kind: str) -> Path:
    return writable_folder(cache_root() / kind, "GRAPH_AL_CACHE")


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


def file_digest(path: Path) -> str:
    """The SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only once it is written whole."""
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_arrays(path: Path) -> Arrays:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        return dict(archive)


def load_if_sound(path: Path, load: Callable[[Path], Value]) -> Value | None:
    """The entry's value, or None if it is missing or damaged."""
    if not path.exists():
        return None
    try:
        with reading(path, "It is rebuilt."):
            return load(path)
    except UserError:
        log.warning("The cache entry %s is damaged, and is rebuilt.", path)
        return None


def cached(path: Path, write: Callable[[Path], object], load: Callable[[Path], Value]) -> Value:
    """Load an entry, writing it first if need be. Other processes wait rather than repeat it."""
    lock = FileLock(path.with_suffix(".lock"))
    try:
        lock.acquire(timeout=1)
    except Timeout:
        log.info("Waiting for another job, which is building %s", path)
        lock.acquire()
    try:
        value = load_if_sound(path, load)
        if value is None:
            write(path)
            value = load(path)
        return value
    finally:
        lock.release()


def cached_arrays(kind: str, key: str, build: Callable[[], Arrays], names: list[str]) -> Arrays:
    """The arrays called `names` that `build` returns, computed once per key."""

    def load(path: Path) -> Arrays:
        stored = load_arrays(path)
        return {name: stored[name] for name in names}

    return cached(cache_folder(kind) / f"{key}.npz", lambda path: save_arrays(path, build()), load)
