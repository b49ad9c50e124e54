"""What the readers of published files share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graph_al.data.dataset import DatasetReader
from graph_al.data.download import MissingDataError, fetch, find
from graph_al.utils.errors import reading
from graph_al.utils.settings import settings


@settings
class Published(DatasetReader):
    """Files below `url`, kept in the data root's folder `home`.

    `sha256` holds the checksums that are known, by file name. They guard downloads only. Without a
    `url`, the files have to be there already.
    """

    name: str
    url: str | None
    sha256: dict[str, str]

    @property
    def home(self) -> str:
        return self.name

    @contextmanager
    def opened(self, file: str) -> Iterator[Path]:
        """Yield the file's local path, and blame the file for errors in parsing it."""
        address, name = f"{self.url}/{file}" if self.url else file, Path(file).name
        checksum = self.sha256.get(name)
        try:
            path = fetch(self.home, address, checksum) if self.url else find(self.home, name)
        except MissingDataError as error:
            if checksum and (others := [other for other in self.sha256 if other != name]):
                raise MissingDataError(f"{error} Its other files: {', '.join(others)}.") from error
            raise
        with reading(path, f"Replace it with a sound copy of {address}"):
            yield path

    @contextmanager
    def opened_or(self, own: Path | None, file: str, layout: str) -> Iterator[Path]:
        """The user's own file if there is one, and else the published one."""
        with opened_own(own, layout) if own else self.opened(file) as path:
            yield path

    @contextmanager
    def assembling(self) -> Iterator[None]:
        """Blame the files together, when each parses but they disagree."""
        with reading(f"the files of {self.name}", f"Replace them with sound ones from {self.url}"):
            yield


@contextmanager
def opened_own(path: Path, layout: str) -> Iterator[Path]:
    path = path.expanduser()
    if not path.is_file():
        raise MissingDataError(f"There is no file {path}. Point dataset.path at {layout}.")
    with reading(path, f"dataset.path must name {layout}."):
        yield path
