"""A project's history in SQLite: entries that are only ever added, each chained to the last."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from graph_al.utils.errors import UserError

FORMAT = 2
FILE = "answers.sqlite"
_PATIENCE = 60  # seconds to wait for another command's transaction


class Entry(NamedTuple):
    number: int
    kind: str
    time: str  # in UTC
    content: dict[str, Any]
    checksum: str


class Journal:
    """One connection to the history, for one thread."""

    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self.sql, self._path = connection, folder / FILE

    @property
    def format(self) -> int:
        return self.sql.execute("PRAGMA user_version").fetchone()[0]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A writer takes the lock before it reads, so that what it checked still holds."""
        self.sql.execute("BEGIN IMMEDIATE")
        with self.sql:
            yield

    def start(self) -> None:
        """Make the table, within a transaction."""
        self.sql.execute(
            "CREATE TABLE entries (number INTEGER PRIMARY KEY, kind TEXT NOT NULL, "
            "time TEXT NOT NULL, content TEXT NOT NULL, checksum TEXT NOT NULL)"
        )
        for change in ("UPDATE", "DELETE"):
            self.sql.execute(
                f"CREATE TRIGGER no_{change}_entries BEFORE {change} ON entries "
                "BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END"
            )
        # The count shows the loss of the last entries, which their chain would not.
        self.sql.execute("CREATE TABLE length (entries INTEGER NOT NULL)")
        self.sql.execute("INSERT INTO length VALUES (0)")
        self.sql.execute(f"PRAGMA user_version = {FORMAT}")

    def append(self, kind: str, content: dict[str, Any], time: str | None = None) -> None:
        """Add an entry, within a transaction."""
        last = "SELECT number, checksum FROM entries ORDER BY number DESC LIMIT 1"
        number, checksum = self.sql.execute(last).fetchone() or (0, "")
        row = (number + 1, kind, time or now(), json.dumps(content, separators=(",", ":")))
        self.sql.execute(
            "INSERT INTO entries VALUES (?, ?, ?, ?, ?)", (*row, _chained(checksum, row))
        )
        self.sql.execute("UPDATE length SET entries = ?", row[:1])

    def entries_after(self, last: Entry | None) -> list[Entry]:
        number, checksum = (last.number, last.checksum) if last else (0, "")
        query = "SELECT * FROM length LEFT JOIN entries ON number > ? ORDER BY number"
        entries, length = [], None
        for length, *row, stated in self.sql.execute(query, [number]):  # noqa: B007
            if stated is None:
                break
            number, checksum = number + 1, _chained(checksum, row)
            if (row[0], stated) != (number, checksum):
                raise damaged(self._path)
            entries.append(Entry(number, row[1], row[2], json.loads(row[3]), checksum))
        if length != number:
            raise damaged(self._path)
        return entries


@contextmanager
def connected(folder: Path, new: bool = False) -> Iterator[Journal]:
    if not new and not (folder / FILE).is_file():
        raise UserError(f"{folder} is not a project: it has no {FILE}.")
    with closing(sqlite3.connect(folder / FILE, _PATIENCE, isolation_level=None)) as connection:
        journal = Journal(connection, folder)
        with blaming_damage(folder / FILE):
            if journal.format > FORMAT:
                raise UserError(
                    f"{folder} has project format {journal.format}, and this version reads format "
                    f"{FORMAT}. Upgrade graph_al."
                )
            if not new and journal.format < 1:
                raise damaged(folder / FILE)
            # Also syncs the journal's removal, without which a power cut could undo a commit.
            connection.execute("PRAGMA synchronous = EXTRA")
            yield journal


@contextmanager
def blaming_damage(path: Path) -> Iterator[None]:
    """A full disk or a lock is passed on as it is; SQLite's other errors mean a damaged file."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
        if code in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise damaged(path) from error
        raise


def damaged(path: Path) -> UserError:
    return UserError(f"{path} is damaged. Restore it from a copy.")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _chained(previous: str, row: Any) -> str:
    text = "\0".join(map(str, (previous, *row)))
    return hashlib.sha256(text.encode()).hexdigest()[:32]
