"""Writes files atomically, and manages the cache, whose entries are built only once."""

import errno
import hashlib
import logging
import os
import sys
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from graph_al.utils.errors import UserError, wrap_read_errors

Value = TypeVar("Value")

PACKAGE_FOLDER = Path(__file__).resolve().parents[1]
# A wheel carries conf/ inside the package; a checkout keeps it at the top.
CONF = (PACKAGE_FOLDER if (PACKAGE_FOLDER / "conf").is_dir() else PACKAGE_FOLDER.parent) / "conf"
_CANNOT_SYNC = (errno.EINVAL, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS)
log = logging.getLogger(__name__)


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` atomically if the `with` body succeeds."""
    temporary = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def durable_write(path: Path) -> Iterator[Path]:
    """Write atomically as `atomic_write` does, and sync so that the file survives a power cut."""
    with atomic_write(path) as temporary:
        yield temporary
        fsync_path(temporary)
    fsync_path(path.parent)


def fsync_path(path: Path) -> None:
    """Force a file's content, or a folder's list of names, onto the disk.

    A file system that cannot sync folders, as some network and FUSE ones, is left to itself.
    """
    if not path.is_dir():
        with path.open("rb+") as file:
            _sync(file.fileno())
        return
    with suppress(PermissionError):  # Windows cannot open a folder, and does not need to
        descriptor = os.open(path, os.O_RDONLY)
        try:
            _sync(descriptor)
        except OSError as error:
            if error.errno not in _CANNOT_SYNC:
                raise
        finally:
            os.close(descriptor)


def file_checksum(path: Path) -> int:
    """Return the CRC-32 of a file, which is quick enough to check each time that it is opened."""
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(2**20):
            checksum = zlib.crc32(chunk, checksum)
    return checksum


def _sync(descriptor: int) -> None:
    """Call `fsync`, and on macOS also flush the drive's cache, which its `fsync` leaves."""
    os.fsync(descriptor)
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # not every file system has it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def file_digest(path: Path) -> str:
    """Return the SHA-256 of a file, in hex."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def make_writable_folder(folder: Path, setting: str) -> Path:
    """Create `folder` if necessary, check that files can be written to it, and return it.

    Raises:
        UserError: if they cannot. The message advises changing `setting`.
    """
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
    """Return whether the user has forbidden downloads, by setting GRAPH_AL_OFFLINE."""
    return os.environ.get("GRAPH_AL_OFFLINE", "").lower() not in ("", "0", "false")


def cache_root() -> Path:
    """Return the cache's root folder: GRAPH_AL_CACHE, or else the platform's default."""
    if root := os.environ.get("GRAPH_AL_CACHE"):
        return Path(root).expanduser()
    import pooch

    return Path(pooch.os_cache("graph_al"))


def cache_folder(kind: str) -> Path:
    """Return the cache's subfolder for one kind of entry, creating it if necessary."""
    return make_writable_folder(cache_root() / kind, "GRAPH_AL_CACHE")


def load_if_valid(path: Path, load: Callable[[Path], Value]) -> Value | None:
    """Return `load(path)`, or None if the cache entry is missing or damaged (which is logged)."""
    if not path.exists():
        return None
    try:
        with wrap_read_errors(path, "It is rebuilt."):
            return load(path)
    except UserError:
        log.warning("The cache entry %s is damaged, and is rebuilt.", path)
        return None


def load_or_build(
    path: Path, write: Callable[[Path], object], load: Callable[[Path], Value]
) -> Value:
    """Load the cache entry at `path`, first calling `write(path)` if it is missing or damaged.

    A file lock makes other processes wait for the entry, so that they do not build it too.
    """
    from filelock import FileLock, Timeout

    lock = FileLock(path.with_suffix(".lock"))
    try:
        lock.acquire(timeout=1)
    except Timeout:
        log.info("Waiting for another job, which is building %s", path)
        lock.acquire()
    try:
        value = load_if_valid(path, load)
        if value is None:
            write(path)
            value = load(path)
        return value
    finally:
        lock.release()
