"""A project's folder as a sequence of states, shared with other threads and processes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from graph_al.project.state import State
from graph_al.project.storage.journal import Journal, connected


class Store:
    """It reads each entry of the history once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._state: State | None = None
        self._turn = threading.Lock()

    def state(self) -> State:
        with connected(self.folder) as journal:
            return self._caught_up(journal)

    @contextmanager
    def writing(self) -> Iterator[tuple[Journal, State]]:
        """One transaction, and the state that nobody else can change until it ends."""
        with connected(self.folder) as journal, journal.transaction():
            yield journal, self._caught_up(journal)

    def record(self, kind: str, content: dict[str, Any]) -> None:
        with self.writing() as (journal, _):
            journal.append(kind, content)

    def _caught_up(self, journal: Journal) -> State:
        with self._turn:
            state = self._state
            entries = journal.entries_after(state.history.entries[-1] if state else None)
            if entries or state is None:
                state = self._state = State.of(self.folder, entries, state)
            return state
