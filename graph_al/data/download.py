"""Finding a dataset's files, and fetching those that are missing."""

import codecs
import os
import sys
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from graph_al.utils.errors import UserError
from graph_al.utils.files import cache_root, is_offline, writable_folder

_RETRIES = 2


class MissingDataError(UserError):
    """A file that is neither here nor to be had."""


class _WrongFileError(ValueError):
    """A download that is plainly not the file that was asked for."""


def find(folder: str, name: str) -> Path:
    """A file in a dataset's folder of the data root or of the cache."""
    for home in _homes(folder):
        if (home / name).is_file():
            return home / name
    raise MissingDataError(
        f"{name} is missing, and has no address to download it from.\n"
        f"Point GRAPH_AL_DATA at a folder that has {folder}/{name}."
    )


def fetch(folder: str, url: str, sha256: str | None) -> Path:
    """The local copy of `url`, in a dataset's folder of the data root or of the cache."""
    name, homes = url.rsplit("/", 1)[-1], _homes(folder)
    with suppress(MissingDataError):
        return find(folder, name)

    offered = homes[0] if os.access(homes[0].parent, os.W_OK) else homes[-1]
    remedy = (
        f"Download {url} and put it in {offered.resolve()}, "
        f"or point GRAPH_AL_DATA at a folder that has {folder}/{name}."
    )
    if is_offline():
        raise MissingDataError(f"{name} is missing, and GRAPH_AL_OFFLINE is set.\n{remedy}")
    try:
        home = writable_folder(homes[0], "GRAPH_AL_DATA")
    except UserError:
        home = writable_folder(homes[-1], "GRAPH_AL_CACHE")
    print(f"Downloading {url}", file=sys.stderr)
    try:
        return _download(url, sha256, home / name)
    except (OSError, ValueError) as error:
        raise MissingDataError(f"Could not download {name} ({_cause(error)}).\n{remedy}") from error


def _homes(folder: str) -> list[Path]:
    roots = [os.environ.get("GRAPH_AL_DATA"), cache_root() / "data"]
    return [Path(root).expanduser() / folder for root in roots if root]


def _download(url: str, sha256: str | None, target: Path) -> Path:
    """pooch keeps a file only once it has arrived whole and passed the checks."""
    import pooch

    def download(url: str, scratch: str, owner: Any) -> None:
        pooch.HTTPDownloader(progressbar=True, timeout=30)(url, scratch, owner)
        _refuse_stand_ins(Path(scratch), target.suffix)

    pooch.get_logger().setLevel("WARNING")
    registry, urls = {target.name: sha256}, {target.name: url}
    store = pooch.Pooch(target.parent, "", registry, urls, retry_if_failed=_RETRIES)
    return Path(store.fetch(target.name, downloader=download))


def _refuse_stand_ins(path: Path, suffix: str) -> None:
    """Not every file has a known checksum, and servers send other things with the status 200."""
    with path.open("rb") as file:
        start = file.read(100).removeprefix(codecs.BOM_UTF8).lstrip()
    if start.startswith(b"<"):
        raise _WrongFileError("the server sent a web page")
    if start.startswith(b"version https://git-lfs"):
        raise _WrongFileError("the server sent a Git LFS pointer")
    if not start or (suffix in (".zip", ".npz") and not zipfile.is_zipfile(path)):
        raise _WrongFileError(f"the server sent no {suffix} file")


def _cause(error: Exception) -> str:
    if (response := getattr(error, "response", None)) is not None:
        return f"status {response.status_code} {response.reason}".strip()
    if isinstance(error, _WrongFileError):
        return str(error)
    return "its checksum is wrong" if type(error) is ValueError else type(error).__name__
