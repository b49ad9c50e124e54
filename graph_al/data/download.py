"""Finding a dataset's files, and fetching those that are missing."""

import os
import sys
from pathlib import Path

from graph_al.data.cache import cache_root, writable_folder
from graph_al.errors import UserError


class MissingDataError(UserError):
    """A file that is neither here nor to be had."""


def fetch(folder: str, url: str, sha256: str | None) -> Path:
    """The local copy of `url`, in a dataset's folder of the data root or of the cache."""
    name = url.rsplit("/", 1)[-1]
    roots = [os.environ.get("GRAPH_AL_DATA"), cache_root() / "data"]
    homes = [Path(root).expanduser() / folder for root in roots if root]
    for home in homes:
        if (home / name).is_file():
            return home / name

    offered = homes[0] if os.access(homes[0].parent, os.W_OK) else homes[-1]
    remedy = (
        f"Download {url} and put it in {offered.resolve()}, "
        f"or point GRAPH_AL_DATA at a folder that has {folder}/{name}."
    )
    if os.environ.get("GRAPH_AL_OFFLINE", "").lower() not in ("", "0", "false"):
        raise MissingDataError(f"{name} is missing, and GRAPH_AL_OFFLINE is set.\n{remedy}")
    try:
        home = writable_folder(homes[0], "GRAPH_AL_DATA")
    except UserError:
        home = writable_folder(homes[-1], "GRAPH_AL_CACHE")
    try:
        return _download(url, sha256, home / name)
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if type(error) is ValueError else type(error).__name__
        raise MissingDataError(f"Could not download {name} ({cause}).\n{remedy}") from error


def _download(url: str, sha256: str | None, target: Path) -> Path:
    import pooch

    print(f"Downloading {url}", file=sys.stderr)
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=30)
    return Path(pooch.retrieve(url, sha256, target.name, target.parent, downloader=downloader))
