"""Files that appear whole or not at all, and the cache, whose entries are built once."""

import hashlib
import logging
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from graph_al.utils.errors import UserError, reading

Value = TypeVar("Value")

PACKAGE_FOLDER = Path(__file__).resolve().parents[1]
# A wheel carries conf/ inside the package; a checkout keeps it at the top.
CONF = (PACKAGE_FOLDER if (PACKAGE_FOLDER / "conf").is_dir() else PACKAGE_FOLDER.parent) / "conf"
log = logging.getLogger(__name__)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only once it is written whole."""
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Like `replacing`, but the file also outlasts a power cut."""
    with replacing(path) as scratch:
        yield scratch
        flush(scratch)
    flush(path.parent)


def flush(path: Path) -> None:
    """Put a file's content, or a folder's list of names, on the disk."""
    if not path.is_dir():
        with path.open("rb+") as file:
            os.fsync(file.fileno())
        return
    with suppress(PermissionError):  # Windows cannot open a folder, and does not need to
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def file_digest(path: Path) -> str:
    """The SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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


def is_offline() -> bool:
    """Whether the user has forbidden downloads."""
    return os.environ.get("GRAPH_AL_OFFLINE", "").lower() not in ("", "0", "false")


def cache_root() -> Path:
    if chosen := os.environ.get("GRAPH_AL_CACHE"):
        return Path(chosen).expanduser()
    import pooch

    return Path(pooch.os_cache("graph_al"))


def cache_folder(kind: str) -> Path:
    return writable_folder(cache_root() / kind, "GRAPH_AL_CACHE")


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
    from filelock import FileLock, Timeout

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
