"""Decides which job a free worker takes next, without reading any file or clock."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from graph_al.reproduce.cell import DependencyKind, JobFolder

_MAX_RUNNING_PROGRESS = 0.9  # the largest share of a running job that counts as done


@dataclass(frozen=True)
class QueuedJob:
    """Describes a job in the queue, by its folder's name.

    `waits_for` names the other job that builds each kind of its dependencies, and `builds` tells
    whether it builds one itself.
    """

    job: str
    cost: float  # including the dependencies that it builds
    waits_for: dict[DependencyKind, str]
    dataset: str = ""
    builds: bool = False


def order_jobs(jobs: Sequence[JobFolder]) -> list[QueuedJob]:
    """Order the jobs by the costliest chain of jobs that starts with each, to finish soonest.

    A dependency that several jobs share is built by the cheapest of them, which frees the others.
    """
    builders: dict[str, JobFolder] = {}
    for job in sorted(jobs, key=lambda job: job.cost + sum(dep.cost for dep in job.dependencies)):
        for dep in job.dependencies:
            builders.setdefault(dep.key, job)

    def enqueue(job: JobFolder) -> QueuedJob:
        built = [dep for dep in job.dependencies if builders[dep.key] == job]
        waits_for = {
            dep.kind: builders[dep.key].path.name for dep in job.dependencies if dep not in built
        }
        cost = job.cost + sum(dep.cost for dep in built)
        return QueuedJob(job.path.name, cost, waits_for, job.dataset, bool(built))

    queue = {job.path.name: enqueue(job) for job in jobs}

    @cache
    def chain_cost(job: str) -> float:
        followers = (other for other in queue if job in queue[other].waits_for.values())
        return queue[job].cost + max(map(chain_cost, followers), default=0)

    return sorted(queue.values(), key=lambda queued: -chain_cost(queued.job))


def choose_next_job(
    queue: Sequence[QueuedJob],
    taken: Collection[str],
    ended: Collection[str],
    loaded_dataset: str | None = None,
) -> QueuedJob | None:
    """Return the first job that has nothing to wait for, or None if all are taken.

    If all that are left have to wait, one that lacks only an embedding goes first, since it can
    train its policy as soon as that is built. A worker keeps to `loaded_dataset`, and leaves it
    early only to build a dependency.
    """

    def is_blocked(queued: QueuedJob) -> tuple[bool, bool]:
        """Return whether the job waits for a policy, and whether it waits for anything."""
        awaited = {kind for kind, builder in queued.waits_for.items() if builder not in ended}
        return "policy" in awaited, bool(awaited)

    left = [queued for queued in queue if queued.job not in taken]
    ready = [queued for queued in left if not any(is_blocked(queued))]
    if any(queued.dataset == loaded_dataset for queued in ready):
        return next(queued for queued in ready if queued.builds or queued.dataset == loaded_dataset)
    return min(left, key=is_blocked, default=None)


def estimate_progress(
    queue: Sequence[QueuedJob], seconds: Mapping[str, float], ended: Collection[str]
) -> float:
    """Return the cost of the ended jobs, plus what the running ones have done at the same pace.

    `seconds` holds each job's time so far. The longest jobs come first, so counting only the ended
    ones would overstate the time left.
    """
    finished = sum(queued.cost for queued in queue if queued.job in ended)
    pace = finished / max(sum(seconds.get(job, 0) for job in ended), 1)
    return finished + sum(
        min(pace * seconds.get(queued.job, 0), _MAX_RUNNING_PROGRESS * queued.cost)
        for queued in queue
        if queued.job not in ended
    )
