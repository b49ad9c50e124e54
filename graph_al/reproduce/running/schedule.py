"""Which job a free worker takes. The rule is free of files and clocks."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from graph_al.reproduce.planning.cell import JobFolder, Kind

_NEARLY = 0.9  # the most of a running job that counts as done


@dataclass(frozen=True)
class Turn:
    """A job in the queue. `after` names, by kind, the other jobs that build what it shares."""

    job: str
    work: float  # with all that it builds
    after: dict[Kind, str]
    dataset: str = ""
    builds: bool = False


def schedule(jobs: Sequence[JobFolder]) -> list[Turn]:
    """Order the jobs by the longest chain of work that starts with each, so the tail is short.

    What several jobs share is built by the one that will be done soonest, which frees the others.
    """
    builders: dict[str, JobFolder] = {}
    for job in sorted(jobs, key=lambda job: job.work + sum(need.work for need in job.needs)):
        for need in job.needs:
            builders.setdefault(need.key, job)

    def turn(job: JobFolder) -> Turn:
        built = [need for need in job.needs if builders[need.key] == job]
        after = {need.kind: builders[need.key].path.name for need in job.needs if need not in built}
        work = job.work + sum(need.work for need in built)
        return Turn(job.path.name, work, after, job.dataset, bool(built))

    turns = {job.path.name: turn(job) for job in jobs}

    @cache
    def chain(job: str) -> float:
        followers = (other for other in turns if job in turns[other].after.values())
        return turns[job].work + max(map(chain, followers), default=0)

    return sorted(turns.values(), key=lambda turn: -chain(turn.job))


def next_turn(
    turns: Sequence[Turn], taken: Collection[str], ended: Collection[str], held: str | None = None
) -> Turn | None:
    """The first job that has nothing to wait for, or None if all are taken.

    When each that is left has to wait, one that lacks only an embedding goes first: it has a policy
    of its own to train as soon as that is there. A worker stays with the dataset that it has `held`
    since its last job, and leaves it early only to build something.
    """

    def obstacles(turn: Turn) -> tuple[bool, bool]:
        awaited = {kind for kind, builder in turn.after.items() if builder not in ended}
        return "policy" in awaited, bool(awaited)

    left = [turn for turn in turns if turn.job not in taken]
    ready = [turn for turn in left if not any(obstacles(turn))]
    if any(turn.dataset == held for turn in ready):
        return next(turn for turn in ready if turn.builds or turn.dataset == held)
    return min(left, key=obstacles, default=None)


def work_done(turns: Sequence[Turn], seconds: Mapping[str, float], ended: Collection[str]) -> float:
    """That of the jobs that have ended, and of the running ones as much as at their pace.

    The longest jobs come first, so the ended ones alone would overstate the time left.
    """
    finished = sum(turn.work for turn in turns if turn.job in ended)
    pace = finished / max(sum(seconds.get(job, 0) for job in ended), 1)
    running = (turn for turn in turns if turn.job not in ended)
    return finished + sum(min(pace * seconds.get(t.job, 0), _NEARLY * t.work) for t in running)
