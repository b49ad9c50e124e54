"""The order in which a sweep takes up its jobs. Time is simulated, so nothing here is timed."""

import heapq
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from graph_al.reproduce.planning.cell import JobFolder, Shared
from graph_al.reproduce.running.queue import Queue
from graph_al.reproduce.running.schedule import Turn, next_turn, schedule, work_done

EMBEDDING, POLICY = Shared("embedding", "e", 5), Shared("policy", "p", 20)


def job(name, work, *needs):
    return JobFolder(Path(name), work, needs)


def order(*jobs):
    return [turn.job for turn in schedule(jobs)]


def simulate(jobs, workers):
    """The time of the end, and for each job that had to wait, those that could have run."""
    turns, by_name = schedule(jobs), {each.path.name: each for each in jobs}
    free, ends, ready, waits = [0.0] * workers, {}, {}, []
    for _ in jobs:
        start = now = heapq.heappop(free)
        ended = {name for name, end in ends.items() if end <= start}
        taken = by_name[next_turn(turns, ends, ended).job]
        for need in taken.needs:
            if ready.get(need, 0) > now:
                left = [turn for turn in turns if turn.job not in ends]
                waits.append([turn for turn in left if set(turn.after.values()) <= ended])
            now = max(now, ready.setdefault(need, now + need.work))
        ends[taken.path.name] = now + taken.work
        heapq.heappush(free, now + taken.work)
    assert len(ends) == len(jobs)
    return max(ends.values()), waits


def test_the_longest_chain_of_work_starts_first():
    jobs = job("short", 1), job("long", 24), job("applies", 4, POLICY), job("trains", 2, POLICY)
    assert order(*jobs) == ["trains", "long", "applies", "short"]


def test_a_worker_stays_with_its_dataset_but_for_something_to_build():
    works = {"trains": 9, "long": 8, "own": 1}
    jobs = [job(name, work, *[POLICY][: name == "trains"]) for name, work in works.items()]
    turns = schedule([replace(each, dataset=each.path.name) for each in jobs])
    assert next_turn(turns, set(), set(), held="own").job == "trains"
    assert next_turn(turns, {"trains"}, set(), held="own").job == "own"
    assert next_turn(turns, {"trains"}, set(), held="trains").job == "long"


def test_an_embedding_is_built_by_the_job_that_frees_the_others_soonest():
    untrained = Shared("policy", "none", 0)
    turns = schedule([job("trains", 1, EMBEDDING, POLICY), job("control", 2, EMBEDDING, untrained)])
    assert [(turn.job, turn.work, turn.after) for turn in turns] == [
        ("control", 7, {}),
        ("trains", 21, {"embedding": "control"}),
    ]


def test_a_job_is_passed_over_while_its_policy_is_in_training_and_no_longer():
    turns = schedule([job("trains", 2, POLICY), job("applies", 9, POLICY), job("short", 1)])
    assert next_turn(turns, {"trains"}, set()).job == "short"
    assert next_turn(turns, {"trains"}, {"trains"}).job == "applies"
    assert next_turn(turns, {"trains", "short"}, set()).job == "applies"
    assert next_turn(turns, {"trains", "short", "applies"}, set()) is None


def test_of_jobs_that_all_wait_one_with_a_policy_to_train_goes_first():
    both, other = (EMBEDDING, POLICY), (EMBEDDING, Shared("policy", "other", 21))
    turns = schedule([job("first", 1, *both), job("applies", 99, *both), job("trains", 1, *other)])
    assert next_turn(turns, {"first"}, set()).job == "trains"


@pytest.mark.parametrize("workers", [2, 3, 8])
def test_no_worker_waits_while_another_job_could_run(workers):
    rng = np.random.default_rng(workers)
    embeddings = [Shared("embedding", f"e{n}", rng.uniform(5, 30)) for n in range(4)]
    needs = [(embeddings[n % 4], Shared("policy", f"p{n}", rng.uniform(20, 60))) for n in range(12)]
    jobs = [job(f"a{n}", rng.uniform(1, 9), *needs[n % 12]) for n in range(36)]
    jobs += [job(f"b{n}", rng.uniform(1, 9)) for n in range(60)]
    end, waits = simulate(jobs, workers)
    assert not any(waits)
    shared = {need for each in jobs for need in each.needs}
    assert end < sum(each.work for each in (*jobs, *shared)) / workers + 9


def test_each_ticket_gets_a_job_of_its_own_and_the_same_one_after_a_restart(tmp_path):
    jobs = [job(f"j{n}", n) for n in range(20)]
    queue, tickets = Queue.create(jobs, tmp_path), list(map(str, range(20)))
    with ThreadPoolExecutor(8) as workers:
        taken = list(workers.map(queue.take, tickets))
    assert sorted(each.path.name for each in taken) == sorted(each.path.name for each in jobs)
    assert (queue.take("7"), queue.take("spare")) == (taken[7], None)


def test_running_jobs_count_at_the_pace_of_those_that_ended_but_never_in_full():
    turns = [Turn(job, work, {}) for job, work in zip("abcd", (10, 100, 20, 50), strict=True)]
    assert work_done(turns, {"a": 5, "b": 5}, set()) == 0
    assert work_done(turns, {"a": 5, "b": 30, "c": 25}, {"a"}) == 10 + 60 + 18
    assert work_done(turns, {}, set("abcd")) == 180
