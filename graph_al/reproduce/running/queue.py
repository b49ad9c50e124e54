"""A sweep's queue, as a folder that workers on any machine take their jobs from.

A launcher hands out its tasks in a fixed order. So each task is only a ticket, and the job for it
is chosen at the moment when a worker is free.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import mkdtemp

from graph_al.reproduce.planning.cell import JobFolder
from graph_al.reproduce.running.schedule import Turn, next_turn, schedule
from graph_al.utils.files import cache_folder


@dataclass(frozen=True)
class Queue:
    path: Path

    @classmethod
    def create(cls, jobs: Sequence[JobFolder], inside: Path) -> "Queue":
        queue = cls(Path(mkdtemp(dir=inside)))
        (queue.path / "turns.json").write_text(json.dumps(list(map(asdict, schedule(jobs)))))
        return queue

    def take(self, ticket: str, held: str | None = None) -> JobFolder | None:
        """The job for this ticket: the same one again if a cluster has restarted its task."""
        turns = [Turn(**turn) for turn in json.loads((self.path / "turns.json").read_bytes())]
        jobs = {turn.job: JobFolder(cache_folder("jobs") / turn.job) for turn in turns}
        while True:
            taken = {file.stem: file.read_text() for file in self.path.glob("*.taken")}
            for job, holder in taken.items():
                if holder == ticket:
                    return jobs[job]
            turn = next_turn(turns, taken, {job for job in taken if jobs[job].ended}, held)
            if turn is None:
                return None
            claim = self.path / f"{turn.job}.taken"
            with suppress(FileExistsError), claim.open("x") as file:  # or another was quicker
                file.write(ticket)
