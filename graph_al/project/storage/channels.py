"""The model's channels on disk: built once for a graph, and checked row by row as they are read."""

import json
import logging
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import scipy.sparse as sp
from filelock import FileLock

from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats
from graph_al.features.channels import WIDTHS, Channels
from graph_al.features.reduction import WIDTH
from graph_al.ingest import limits
from graph_al.project.storage.row_file import DamagedError, RowFile
from graph_al.utils.array_cache import load_arrays, save_arrays
from graph_al.utils.errors import UserError
from graph_al.utils.files import flush, load_if_sound

_VERSION = 6  # raise it when the channels change, and projects rebuild theirs
_BUFFER = 16  # bytes: a read is of just the rows that are needed
_ASPECT_COLUMNS, _NARROWEST = 48, 128

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class StoredChannels(Channels):
    rebuild: Callable[[], "StoredChannels"]

    def rows(self, nodes: Nodes) -> Floats:
        return self._mended(super().rows, nodes)

    def wide_rows(self, nodes: Nodes) -> Floats:
        return self._mended(super().wide_rows, nodes)

    def local_rows(self, nodes: Nodes) -> sp.csr_array:
        return self._mended(super().local_rows, nodes)

    def _mended(self, read: Callable[[Nodes], Any], nodes: Nodes) -> Any:
        try:
            return read(nodes)
        except DamagedError:
            vars(self).update(vars(self.rebuild()))
            return read(nodes)


def stored_channels(prefix: Path, graph: Callable[[], Graph], detail: int) -> StoredChannels:
    """Read from disk as they are needed, and built first if they are missing or damaged."""
    path = prefix.with_name(f"{prefix.name}-channels-v{_VERSION}-{detail}.npz")

    def rebuild() -> StoredChannels:
        log.warning("The channels in %s are damaged, and are rebuilt.", path.parent)
        path.unlink(missing_ok=True)
        return stored_channels(prefix, graph, detail)

    load = partial(_load, rebuild=rebuild)
    if (found := load_if_sound(path, load)) is not None:
        return found
    path.parent.mkdir(exist_ok=True)
    for outdated in path.parent.glob(f"{prefix.name}-channels-v[!{_VERSION}]-*"):
        outdated.unlink(missing_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if load_if_sound(path, load) is None:
            _build(graph(), detail, path)
        return load(path)


def disk_needed(nodes: int, edges: int, features: int, detail: int = 1) -> int:
    """In bytes, for the channels of a graph with one relation, and their scratch files."""
    columns = (sum(WIDTHS.values()) + _ASPECT_COLUMNS) * detail
    wide = min(max(features, _NARROWEST), WIDTH)
    return 4 * (columns + wide + 16) * nodes + 20 * edges


def _build(graph: Graph, detail: int, path: Path) -> None:
    """The tables count only once the file at `path` describes them."""
    from graph_al.features.channel_builder import describe, memory_needed

    limits.check_memory(memory_needed(graph))
    _remove(path)
    _check_disk(graph, detail, path.parent)
    layout = {}

    def allocate(name: str | None, shape: tuple[int, int], dtype: Any) -> RowFile:
        if name is None:
            return RowFile(TemporaryFile(buffering=_BUFFER, dir=path.parent), shape, dtype)
        table = RowFile(_table(path, name).open("w+b", _BUFFER), shape, dtype)
        layout[name] = shape, table.dtype.str
        return table

    with ExitStack() as on_failure:
        on_failure.callback(_remove, path)
        built = describe(graph, detail, allocate)
        for name in layout:
            flush(_table(path, name))
        facts = {own.name: getattr(built, own.name) for own in fields(Channels)}
        facts = {name: own for name, own in facts.items() if name not in layout}
        save_arrays(path, facts | {"layout": json.dumps(layout)})
        flush(path)
        flush(path.parent)
        on_failure.pop_all()


def _check_disk(graph: Graph, detail: int, folder: Path) -> None:
    edges, features = sum(map(len, graph.relations)), sum(own.width for own in graph.blocks)
    needed, free = disk_needed(len(graph), edges, features, detail), shutil.disk_usage(folder).free
    if needed > free:
        raise UserError(
            f"The model needs about {needed / 1e6:,.0f} MB of disk for this graph and its classes, "
            f"and {folder} has {free / 1e6:,.0f} MB free. Make room, and run the command again."
        )


def _load(path: Path, rebuild: Callable[[], StoredChannels]) -> StoredChannels:
    parts: dict[str, Any] = load_arrays(path)
    for name, (shape, dtype) in json.loads(parts.pop("layout").item()).items():
        parts[name] = RowFile(_table(path, name).open("rb", _BUFFER), tuple(shape), dtype)
        parts[name].check_size()
    parts |= {"names": parts["names"].tolist(), "homophily": float(parts["homophily"])}
    return StoredChannels(rebuild=rebuild, **parts)


def _table(path: Path, name: str) -> Path:
    return path.with_suffix(f".{name}.rows")


def _remove(path: Path) -> None:
    """Another command that has the old tables open goes on reading those."""
    for own in (path, *path.parent.glob(_table(path, "*").name)):
        own.unlink(missing_ok=True)
