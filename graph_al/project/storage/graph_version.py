"""Gives access to one stored version of a project's graph, without importing numpy until needed."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graph_al.project.storage.journal import damage_error
from graph_al.project.storage.node_index import FILE as INDEX_FILE
from graph_al.project.storage.node_index import (
    REBUILD_ADVICE,
    NodeIndex,
    NodeKey,
)
from graph_al.utils.errors import UserError
from graph_al.utils.files import file_checksum

if TYPE_CHECKING:
    from graph_al.project.storage.stored_graph import StoredGraph

GRAPHS, DERIVED = "graphs", "derived"  # subfolders of a project; the second can be rebuilt


class GraphVersion:
    """Loads the parts of one graph version on first use, as few commands need them all.

    Attributes:
        description: the content of the journal entry that introduced this version.
        folder: the folder with its arrays, its node index and the user's columns.
        derived_prefix: the start of the path of each file that is computed from it.
    """

    def __init__(self, project: Path, description: dict[str, Any]) -> None:
        self.description = description
        self.folder = project / GRAPHS / description["folder"]
        self.derived_prefix = project / DERIVED / description["folder"]

    @cached_property
    def index(self) -> NodeIndex:
        """Open the index that maps node ids to positions. Raises `UserError` if it is damaged.

        A version that was written without a checksum is checked row by row. An empty file among
        the derived ones then remembers the checksum with which it passed.
        """
        path, description = self.folder / INDEX_FILE, self.description
        checksum = file_checksum(path) if path.is_file() else None
        if checksum is None or description.get("index_checksum", checksum) != checksum:
            raise damage_error(path, REBUILD_ADVICE)
        index, passed = NodeIndex(self.folder), Path(f"{self.derived_prefix}-index-{checksum}.ok")
        if "index_checksum" not in description and not passed.exists():
            kinds = ["", *description["kinds"]]
            if not index.is_consistent(description["nodes"], description["targets"], kinds):
                raise damage_error(path, REBUILD_ADVICE)
            with suppress(OSError):  # the project may be read-only
                passed.parent.mkdir(exist_ok=True)
                passed.touch()
        return index

    @cached_property
    def graph(self) -> "StoredGraph":
        """Open the graph, whose arrays are read on first use."""
        from graph_al.project.storage.stored_graph import StoredGraph

        return StoredGraph(self.folder, self.description, self.derived_prefix)

    def details(self, nodes: Sequence[int]) -> list[dict[str, str]]:
        """Read, for the nodes at these positions, the user's columns that a sheet shows."""
        from graph_al.project.storage.details import read_detail_rows

        return read_detail_rows(self.folder, nodes, self.description["shown"])

    def to_user_id(self, name: str) -> Any:
        """Return a node's name as an integer if a frame gave integer ids, and else as text."""
        is_integer = self.description["integer_ids"] and name.lstrip("-").isdecimal()
        return int(name) if is_integer else name

    def key_of(self, node: Any) -> NodeKey:
        """Return a target's key, the (kind, id) pair by which the journal names it.

        Args:
            node: the id as users write it, which is `kind:id` where the id alone is ambiguous.

        Raises:
            UserError: if there is no such target.
        """
        name = str(int(node)) if isinstance(node, float) and node.is_integer() else str(node)
        if (key := self.index.find(name)) is None:
            place = "among the nodes to label" if self.index.has(name) else "in the graph"
            raise UserError(f"Node {node!r} is not {place}.")
        return key
