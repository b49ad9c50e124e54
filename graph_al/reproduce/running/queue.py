"""Keeps the queue of jobs in a folder, from which workers on any machine take them.

A launcher hands out its tasks in a fixed order. So a task carries only an id, and its job is
chosen at the moment when a worker starts it.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import mkdtemp

from graph_al.reproduce.cell import JobFolder
from graph_al.reproduce.running.schedule import QueuedJob, choose_next_job, order_jobs
from graph_al.utils.files import cache_folder


@dataclass(frozen=True)
class JobQueue:
    """Represents a folder with the ordered jobs, and a `.taken` file for each claimed one."""

    path: Path

    @classmethod
    def create(cls, jobs: Sequence[JobFolder], parent: Path) -> "JobQueue":
        """Write a queue of the jobs to a new folder under `parent`."""
        queue = cls(Path(mkdtemp(dir=parent)))
        (queue.path / "jobs.json").write_text(json.dumps(list(map(asdict, order_jobs(jobs)))))
        return queue

    def take(self, task_id: str, loaded_dataset: str | None = None) -> JobFolder | None:
        """Claim a job for this task, preferring `loaded_dataset`, or return None if none is left.

        A task that a cluster has restarted gets the same job again.
        """
        queue = [QueuedJob(**row) for row in json.loads((self.path / "jobs.json").read_bytes())]
        jobs = {queued.job: JobFolder(cache_folder("jobs") / queued.job) for queued in queue}
        while True:
            taken = {file.stem: file.read_text() for file in self.path.glob("*.taken")}
            for job, holder in taken.items():
                if holder == task_id:
                    return jobs[job]
            ended = {job for job in taken if jobs[job].ended}
            queued = choose_next_job(queue, taken, ended, loaded_dataset)
            if queued is None:
                return None
            claim = self.path / f"{queued.job}.taken"
            # Another worker may claim it first.
            with suppress(FileExistsError), claim.open("x") as file:
                file.write(task_id)
