"""A project's history in SQLite. Rows are only ever added, each command's in one transaction."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from graph_al.errors import UserError
from graph_al.label.classes import Answer, Classes

FORMAT = 1
FILE = "answers.sqlite"
_PATIENCE = 60  # seconds to wait for another command's transaction
_INIT = 1  # the addition that holds the first classes and labels

_TABLES = {
    "settings": "multilabel INTEGER NOT NULL, seed INTEGER NOT NULL",
    "nodes": "position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE",
    "additions": "id INTEGER PRIMARY KEY, source TEXT NOT NULL, time DEFAULT CURRENT_TIMESTAMP",
    "undone": "addition INTEGER PRIMARY KEY, time DEFAULT CURRENT_TIMESTAMP",
    "classes": "addition INTEGER NOT NULL, name TEXT NOT NULL",
    "answers": "addition INTEGER NOT NULL, node INTEGER NOT NULL, classes TEXT NOT NULL",
    "batches": "id INTEGER PRIMARY KEY, addition INTEGER NOT NULL, audit INTEGER NOT NULL",
    "questions": "batch INTEGER NOT NULL, node INTEGER NOT NULL, suggested TEXT, confidence REAL",
}
_STANDS = "NOT IN (SELECT addition FROM undone)"


class Addition(NamedTuple):
    id: int
    source: str
    answers: dict[int, Answer]


class Question(NamedTuple):
    node: int
    suggested: Answer
    confidence: float | None


class Batch(NamedTuple):
    addition: int  # the last one that stood when the batch was drawn
    audit: bool
    questions: list[Question]


class Store:
    """Nodes are positions in the graph. Only additions that were not undone are visible."""

    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self._sql, self.folder = connection, folder

    @contextmanager
    def transaction(self, *, writing: bool) -> Iterator[None]:
        """A writer takes the lock before it reads, so that what it checked still holds."""
        self._sql.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
        with self._sql:
            yield

    @cached_property
    def seed(self) -> int:
        return self._value("SELECT seed FROM settings")

    @cached_property
    def size(self) -> int:
        return self._value("SELECT max(position) + 1 FROM nodes")

    def classes(self) -> Classes:
        names = self._column(f"SELECT name FROM classes WHERE addition {_STANDS} ORDER BY rowid")
        return Classes(names, bool(self._value("SELECT multilabel FROM settings")))

    def position(self, node_id: str) -> int | None:
        return self._value("SELECT (SELECT position FROM nodes WHERE id = ?)", node_id)

    def id_of(self, node: int) -> str:
        return self._value("SELECT id FROM nodes WHERE position = ?", int(node))

    def ids(self) -> list[str]:
        return self._column("SELECT id FROM nodes ORDER BY position")

    def ids_around(self, text: str, count: int) -> list[str]:
        """The ids that sort next to `text`, on either side."""
        query = "SELECT id FROM nodes WHERE id {} ? ORDER BY id {} LIMIT ?"
        before = self._column(query.format("<", "DESC"), text, count)
        return before + self._column(query.format(">=", "ASC"), text, count)

    def answers_for(self, node: int) -> list[Answer]:
        """Oldest first; the last one counts."""
        query = f"SELECT classes FROM answers WHERE node = ? AND addition {_STANDS} ORDER BY rowid"
        return [_decoded(text) for text in self._column(query, node)]

    def additions(self) -> list[Addition]:
        query = f"SELECT id, source FROM additions WHERE id {_STANDS} ORDER BY id"
        return [self._addition(*row) for row in self._sql.execute(query).fetchall()]

    def batches(self) -> list[Batch]:
        """Oldest first, and also those drawn after an addition that was undone."""
        rows = self._sql.execute("SELECT id, addition, audit FROM batches ORDER BY id")
        batches = {number: Batch(addition, bool(audit), []) for number, addition, audit in rows}
        for number, node, suggested, confidence in self._sql.execute(
            "SELECT * FROM questions ORDER BY rowid"
        ):
            batches[number].questions.append(Question(node, _decoded(suggested), confidence))
        return list(batches.values())

    def add(self, source: str, classes: Sequence[str], answers: Mapping[int, Answer]) -> None:
        number = self._sql.execute("INSERT INTO additions (source) VALUES (?)", [source]).lastrowid
        self._insert("classes", 2, ((number, name) for name in classes))
        self._insert("answers", 3, ((number, node, json.dumps(answers[node])) for node in answers))

    def add_batch(self, batch: Batch) -> None:
        number = self._sql.execute("INSERT INTO batches VALUES (NULL, ?, ?)", batch[:2]).lastrowid
        rows = ((number, node, json.dumps(guess), sure) for node, guess, sure in batch.questions)
        self._insert("questions", 4, rows)

    def undo(self) -> Addition:
        query = f"SELECT id, source FROM additions WHERE id {_STANDS} ORDER BY id DESC"
        number, source = self._sql.execute(f"{query} LIMIT 1").fetchone()
        if number == _INIT:
            raise UserError("There is no add to take back. To change a label, add the new one.")
        self._sql.execute("INSERT INTO undone (addition) VALUES (?)", [number])
        return self._addition(number, source)

    def is_sound(self) -> bool:
        """SQLite checks its own structure, but keeps no checksums of the values in it."""
        try:
            additions, names = self.additions(), set(self.classes().names)
            standing, nodes = {addition.id for addition in additions}, range(len(self.ids()))
            batches = [batch for batch in self.batches() if batch.addition in standing]
            pairs = [pair for addition in additions for pair in addition.answers.items()]
            pairs += [question[:2] for batch in batches for question in batch.questions]
            return (
                self._value("PRAGMA integrity_check") == "ok"
                and (additions[0].id, self.size) == (_INIT, len(nodes))
                and self.seed >= 0
                and all(node in nodes and names >= set(answer or ()) for node, answer in pairs)
            )
        except (sqlite3.DatabaseError, LookupError, TypeError, ValueError):
            return False

    def _addition(self, number: int, source: str) -> Addition:
        query = "SELECT node, classes FROM answers WHERE addition = ? ORDER BY rowid"
        rows = self._sql.execute(query, [number])
        return Addition(number, source, {node: _decoded(text) for node, text in rows})

    def _insert(self, table: str, width: int, rows: Iterable[Sequence[Any]]) -> None:
        self._sql.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * width)})", rows)

    def _value(self, query: str, *parameters: Any) -> Any:
        return self._column(query, *parameters)[0]

    def _column(self, query: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self._sql.execute(query, parameters)]


@cache
def _decoded(text: str) -> Answer:
    names = json.loads(text)
    return None if names is None else tuple(names)


def create(
    folder: Path, ids: Iterable[str], classes: Classes, answers: Mapping[int, Answer], seed: int
) -> None:
    with closing(sqlite3.connect(folder / FILE, isolation_level=None)) as connection:
        store = Store(connection, folder)
        with store.transaction(writing=True):
            for table, columns in _TABLES.items():
                connection.execute(f"CREATE TABLE {table} ({columns})")
                for change in ("UPDATE", "DELETE"):
                    connection.execute(
                        f"CREATE TRIGGER no_{change}_{table} BEFORE {change} ON {table} "
                        "BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END"
                    )
            for column in ("node", "addition"):
                connection.execute(f"CREATE INDEX answers_by_{column} ON answers ({column})")
            connection.execute("INSERT INTO settings VALUES (?, ?)", [classes.multilabel, seed])
            connection.executemany("INSERT INTO nodes VALUES (?, ?)", enumerate(ids))
            store.add("init", classes.names, answers)
            connection.execute(f"PRAGMA user_version = {FORMAT}")


@contextmanager
def opened(folder: Path) -> Iterator[Store]:
    if not (folder / FILE).is_file():
        raise UserError(f"{folder} is not a project: it has no {FILE}. Make one with init.")
    with closing(sqlite3.connect(folder / FILE, _PATIENCE, isolation_level=None)) as connection:
        store = Store(connection, folder)
        try:
            _check_format(folder, *connection.execute("PRAGMA user_version").fetchone())
            # Also syncs the journal's removal, without which a power cut could undo a commit.
            connection.execute("PRAGMA synchronous = EXTRA")
            yield store
        except (UserError, OSError, MemoryError, sqlite3.OperationalError):
            raise
        except Exception as error:
            # Only now, as the check reads the whole file.
            if store.is_sound():
                raise
            raise UserError(f"{folder / FILE} is damaged. Restore it from a copy.") from error


def _check_format(folder: Path, found: int) -> None:
    if found > FORMAT:
        raise UserError(
            f"{folder} has project format {found}, and this version reads format {FORMAT}. "
            "Upgrade graph_al."
        )
    if found < 1:
        raise UserError(f"{folder / FILE} is not a project's history. Restore it from a copy.")
