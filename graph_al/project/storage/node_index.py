"""From the user's ids to positions in one version of the graph, without loading it."""

import sqlite3
import threading
from collections.abc import Collection, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from graph_al.project.storage.journal import blaming_damage, damaged
from graph_al.project.votes import Key
from graph_al.utils.errors import UserError
from graph_al.utils.messages import listed

FILE = "nodes.sqlite"
_MANY = 50_000  # from so many keys on, one pass over all nodes beats a query for each


def write_index(folder: Path, rows: Iterable[tuple[str, str, str | None, bool]]) -> None:
    """Each row has a node's kind, its id, its name if that differs, and whether it is a target."""
    with closing(sqlite3.connect(folder / FILE)) as connection, connection:
        connection.execute("PRAGMA journal_mode = OFF")  # nobody sees the folder until it is whole
        connection.execute("CREATE TABLE nodes (kind TEXT, id TEXT, name TEXT, target INTEGER)")
        connection.executemany("INSERT INTO nodes VALUES (?, ?, ?, ?)", rows)
        connection.execute("CREATE INDEX nodes_by_id ON nodes (id)")


class NodeIndex:
    """A node's position is its row's number less one."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE
        if not self._path.is_file():
            raise damaged(self._path)
        address = f"{self._path.resolve().as_uri()}?immutable=1"
        self._sql = sqlite3.connect(address, uri=True, check_same_thread=False)
        self._turn = threading.Lock()
        self._positions: dict[Key, int | None] = {}

    def __del__(self) -> None:
        if hasattr(self, "_sql"):
            self._sql.close()

    def find(self, name: str) -> Key | None:
        """The target with this id or, where kinds share ids, with this `kind:id`."""
        keys = self._rows("SELECT kind, id FROM nodes WHERE id = ? AND target", name)
        if len(keys) > 1:
            raise UserError(f"{name!r} could be any of {listed([':'.join(key) for key in keys])}.")
        kind, _, id_ = name.partition(":")
        if not keys and kind and id_ and self.position((kind, id_)) is not None:
            return kind, id_
        return keys[0] if keys else None

    def has(self, id_: str) -> bool:
        """Whether any node has this id, be it a target or not."""
        return bool(self._rows("SELECT 1 FROM nodes WHERE id = ?", id_))

    def position(self, node: Key) -> int | None:
        """None if the node has left the graph, or is not a target."""
        if node not in self._positions:
            query = "SELECT rowid - 1 FROM nodes WHERE kind = ? AND id = ? AND target"
            rows = self._rows(query, *node)
            self._positions[node] = rows[0][0] if rows else None
        return self._positions[node]

    def positions(self, nodes: Collection[Key]) -> list[int | None]:
        if len(nodes) > len(self._positions) + _MANY:
            rows = self._rows("SELECT kind, id, rowid - 1 FROM nodes WHERE target")
            self._positions |= {(kind, id_): position for kind, id_, position in rows}
        return list(map(self.position, nodes))

    def key(self, position: int) -> Key:
        return self._row("kind, id", position)

    def name_at(self, position: int) -> str:
        return self._row("coalesce(name, id)", position)[0]

    def name(self, node: Key) -> str:
        position = self.position(node)
        return node[1] if position is None else self.name_at(position)

    def target_names(self) -> list[str]:
        query = "SELECT coalesce(name, id) FROM nodes WHERE target ORDER BY rowid"
        return [name for (name,) in self._rows(query)]

    def ids_between(self, first: int, end: int) -> list[str]:
        """Of all nodes at these positions, be they targets or not."""
        query = "SELECT id FROM nodes WHERE rowid > ? AND rowid <= ? ORDER BY rowid"
        return [id_ for (id_,) in self._rows(query, first, end)]

    def ids_around(self, text: str, count: int) -> list[str]:
        """The targets' ids that sort next to `text`, on either side."""
        query = "SELECT id FROM nodes WHERE id {} ? AND target ORDER BY id {} LIMIT ?"
        sides = (query.format("<", "DESC"), query.format(">=", "ASC"))
        return [id_ for side in sides for (id_,) in self._rows(side, text, count)]

    def starting_with(self, text: str, most: int) -> list[int]:
        """The positions of the targets whose ids do, in the order of the ids."""
        query = (
            "SELECT rowid - 1 FROM nodes WHERE id BETWEEN ? AND ? AND target ORDER BY id LIMIT ?"
        )
        return [position for (position,) in self._rows(query, text, f"{text}\U0010ffff", most)]

    def _row(self, columns: str, position: int) -> Any:
        rows = self._rows(f"SELECT {columns} FROM nodes WHERE rowid = ?", int(position) + 1)
        if not rows or not all(isinstance(value, str) for value in rows[0]):
            raise damaged(self._path)
        return rows[0]

    def _rows(self, query: str, *parameters: Any) -> list[Any]:
        with self._turn, blaming_damage(self._path):
            return self._sql.execute(query, parameters).fetchall()
