"""Tests the order in which workers take jobs. Time is simulated, so nothing here is timed."""

import heapq
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from graph_al.reproduce.cell import Dependency, JobFolder
from graph_al.reproduce.running.queue import JobQueue
from graph_al.reproduce.running.schedule import (
    QueuedJob,
    choose_next_job,
    estimate_progress,
    order_jobs,
)

EMBEDDING, POLICY = Dependency("embedding", "e", 5), Dependency("policy", "p", 20)


def job(name, cost, *dependencies):
    return JobFolder(Path(name), cost, dependencies)


def order(*jobs):
    return [queued.job for queued in order_jobs(jobs)]


def simulate(jobs, workers):
    """Return the finishing time and, for each job that had to wait, those that could have run."""
    queue, by_name = order_jobs(jobs), {folder.path.name: folder for folder in jobs}
    free, ends, ready, waits = [0.0] * workers, {}, {}, []
    for _ in jobs:
        start = now = heapq.heappop(free)
        ended = {name for name, end in ends.items() if end <= start}
        taken = by_name[choose_next_job(queue, ends, ended).job]
        for dependency in taken.dependencies:
            if ready.get(dependency, 0) > now:
                left = [queued for queued in queue if queued.job not in ends]
                waits.append([queued for queued in left if set(queued.waits_for.values()) <= ended])
            now = max(now, ready.setdefault(dependency, now + dependency.cost))
        ends[taken.path.name] = now + taken.cost
        heapq.heappush(free, now + taken.cost)
    assert len(ends) == len(jobs)
    return max(ends.values()), waits


def test_the_longest_chain_of_work_starts_first():
    jobs = job("short", 1), job("long", 24), job("applies", 4, POLICY), job("trains", 2, POLICY)
    assert order(*jobs) == ["trains", "long", "applies", "short"]


def test_a_worker_stays_with_its_dataset_but_for_something_to_build():
    costs = {"trains": 9, "long": 8, "loaded": 1}
    jobs = [job(name, cost, *[POLICY][: name == "trains"]) for name, cost in costs.items()]
    queue = order_jobs([replace(folder, dataset=folder.path.name) for folder in jobs])
    assert choose_next_job(queue, set(), set(), loaded_dataset="loaded").job == "trains"
    assert choose_next_job(queue, {"trains"}, set(), loaded_dataset="loaded").job == "loaded"
    assert choose_next_job(queue, {"trains"}, set(), loaded_dataset="trains").job == "long"


def test_an_embedding_is_built_by_the_job_that_frees_the_others_soonest():
    untrained = Dependency("policy", "none", 0)
    queue = order_jobs(
        [job("trains", 1, EMBEDDING, POLICY), job("control", 2, EMBEDDING, untrained)]
    )
    assert [(queued.job, queued.cost, queued.waits_for) for queued in queue] == [
        ("control", 7, {}),
        ("trains", 21, {"embedding": "control"}),
    ]


def test_a_job_is_passed_over_while_its_policy_is_in_training_and_no_longer():
    queue = order_jobs([job("trains", 2, POLICY), job("applies", 9, POLICY), job("short", 1)])
    assert choose_next_job(queue, {"trains"}, set()).job == "short"
    assert choose_next_job(queue, {"trains"}, {"trains"}).job == "applies"
    assert choose_next_job(queue, {"trains", "short"}, set()).job == "applies"
    assert choose_next_job(queue, {"trains", "short", "applies"}, set()) is None


def test_of_jobs_that_all_wait_one_with_a_policy_to_train_goes_first():
    both, other = (EMBEDDING, POLICY), (EMBEDDING, Dependency("policy", "other", 21))
    queue = order_jobs(
        [job("first", 1, *both), job("applies", 99, *both), job("trains", 1, *other)]
    )
    assert choose_next_job(queue, {"first"}, set()).job == "trains"


@pytest.mark.parametrize("workers", [2, 3, 8])
def test_no_worker_waits_while_another_job_could_run(workers):
    rng = np.random.default_rng(workers)
    embeddings = [Dependency("embedding", f"e{n}", rng.uniform(5, 30)) for n in range(4)]
    dependencies = [
        (embeddings[n % 4], Dependency("policy", f"p{n}", rng.uniform(20, 60))) for n in range(12)
    ]
    jobs = [job(f"a{n}", rng.uniform(1, 9), *dependencies[n % 12]) for n in range(36)]
    jobs += [job(f"b{n}", rng.uniform(1, 9)) for n in range(60)]
    end, waits = simulate(jobs, workers)
    assert not any(waits)
    shared = {dependency for folder in jobs for dependency in folder.dependencies}
    assert end < sum(folder.cost for folder in (*jobs, *shared)) / workers + 9


def test_each_task_gets_a_different_job_and_the_same_one_after_a_restart(tmp_path):
    jobs = [job(f"j{n}", n) for n in range(20)]
    queue, task_ids = JobQueue.create(jobs, tmp_path), list(map(str, range(20)))
    with ThreadPoolExecutor(8) as workers:
        taken = list(workers.map(queue.take, task_ids))
    assert sorted(folder.path.name for folder in taken) == sorted(
        folder.path.name for folder in jobs
    )
    assert (queue.take("7"), queue.take("spare")) == (taken[7], None)


def test_running_jobs_count_at_the_pace_of_those_that_ended_but_never_in_full():
    queue = [QueuedJob(job, cost, {}) for job, cost in zip("abcd", (10, 100, 20, 50), strict=True)]
    assert estimate_progress(queue, {"a": 5, "b": 5}, set()) == 0
    assert estimate_progress(queue, {"a": 5, "b": 30, "c": 25}, {"a"}) == 10 + 60 + 18
    assert estimate_progress(queue, {}, set("abcd")) == 180
