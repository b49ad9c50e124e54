"""Hands jobs to a Hydra launcher, and shows their progress."""

import shutil
import threading
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from hydra import compose
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.experimental.callback import Callback
from hydra.plugins.launcher import Launcher
from hydra.types import HydraContext

from graph_al.experiment.slurm import LostTasksError, read_max_array_size, supervise_slurm_tasks
from graph_al.reproduce.cell import JobFolder
from graph_al.reproduce.running.queue import JobQueue
from graph_al.reproduce.running.schedule import estimate_progress, order_jobs
from graph_al.reproduce.running.worker import record_failure, run_next_job
from graph_al.utils.errors import UserError
from graph_al.utils.files import cache_folder
from graph_al.utils.progress import show_progress

_BAR_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} gone, about {remaining} left{postfix}"


def reset_missing_jobs(jobs: Iterable[JobFolder]) -> list[JobFolder]:
    """Return the distinct jobs without readable results, after deleting their earlier attempts."""
    missing = [job for job in dict.fromkeys(jobs) if job.results() is None]
    for job in missing:
        for stale in (job.results_file, job.failure_file, job.progress_file):
            stale.unlink(missing_ok=True)
    return missing


def run_jobs(jobs: Sequence[JobFolder], overrides: Sequence[str]) -> None:
    """Run the jobs, each of which leaves its results or its failure in its folder.

    Args:
        jobs: planned jobs that have not ended.
        overrides: the user's overrides that choose and configure Hydra's launcher.

    Raises:
        UserError: if Slurm does not accept the jobs.
    """
    folder = Path(mkdtemp(dir=cache_folder("sweeps"))).resolve()
    launcher = _build_launcher(overrides, folder)
    launch = _launch_on_slurm if type(launcher).__name__ == "SlurmLauncher" else _launch
    with _show_progress(jobs), warnings.catch_warnings():
        # joblib replaces a worker whose memory has grown, as after a larger graph. No job is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        launch(launcher, jobs, folder)
    if all(job.results_file.exists() for job in jobs):  # else the launcher's logs may tell why
        shutil.rmtree(folder, ignore_errors=True)


def _launch(launcher: Launcher, jobs: Sequence[JobFolder], folder: Path) -> None:
    """Launch a task per job. If a worker dies, retry the started jobs one by one, then go on.

    A worker that dies takes the whole pool with it, so only a retry shows which job was the cause.
    """
    while jobs := [job for job in jobs if not job.ended]:
        tasks = _create_tasks(jobs, folder)
        try:
            launcher.launch(tasks, initial_job_idx=0)
            return
        except Exception as error:
            unfinished = [job for job in jobs if not job.ended]
            suspects = [job for job in unfinished if job.progress_file.exists()]
            if len(jobs) == 1 or not suspects:
                for job in unfinished:
                    record_failure(job, error)
                return
        for suspect in suspects:
            _launch(launcher, [suspect], folder)


def _launch_on_slurm(launcher: Any, jobs: Sequence[JobFolder], folder: Path) -> None:
    """Submit one array after another, each as large as the cluster allows.

    A lost task takes no other with it, so its job is not retried. If someone cancelled it, no
    further array is submitted.
    """
    launcher.params["cpus_per_task"] = (
        launcher.params["cpus_per_task"] or jobs[0].read_spec()[0].threads
    )
    size = read_max_array_size()
    while jobs:
        try:
            with supervise_slurm_tasks():
                launcher.launch(_create_tasks(jobs, folder)[:size], initial_job_idx=0)
        except LostTasksError as error:
            unfinished = [job for job in jobs if not job.ended]
            started = [job for job in unfinished if job.progress_file.exists()]
            cause = UserError(f"{error}\nThe same command resumes. Slurm's logs are in {folder}")
            for job in unfinished if error.was_cancelled or not started else started:
                record_failure(job, cause)
        left = [job for job in jobs if not job.ended]
        jobs = left if len(left) < len(jobs) else []


def _create_tasks(jobs: Sequence[JobFolder], folder: Path) -> list[list[str]]:
    """Write a queue of the jobs, and return the overrides of as many tasks, which take one each."""
    queue = f"+queue='{JobQueue.create(jobs, folder).path.name}'"
    return [[queue, f"+task_id={n}"] for n in range(len(jobs))]


def _build_launcher(overrides: Sequence[str], folder: Path) -> Launcher:
    """Set up the launcher that the overrides choose, with its logs in `folder`."""
    quoted = QuotedString(str(folder), Quote.single).with_quotes()
    all_overrides = [*overrides, f"hydra.sweep.dir={quoted}", "hydra.mode=MULTIRUN"]
    config = compose("reproduce", all_overrides, return_hydra_config=True)
    no_callbacks: Any = Callback()  # has the hooks that a launcher calls, and they do nothing
    context = HydraContext(GlobalHydra.instance().config_loader(), no_callbacks)
    return Plugins.instance().instantiate_launcher(context, run_next_job, config)


@contextmanager
def _show_progress(jobs: Sequence[JobFolder]) -> Iterator[None]:
    """Show a progress bar from a thread that polls the jobs' folders, as launchers block."""
    queue, seconds = order_jobs(jobs), Counter[str]()
    stop, total = threading.Event(), sum(queued.cost for queued in queue)

    def watch() -> None:
        with show_progress(
            None, "sweep", total=total, bar_format=_BAR_FORMAT, miniters=0, smoothing=0
        ) as bar:
            is_last_poll = False
            while not is_last_poll:
                is_last_poll = stop.wait(1)
                ended = {job.path.name for job in jobs if job.ended}
                seconds.update({j.path.name for j in jobs if j.progress_file.exists()} - ended)
                bar.set_postfix_str(f"{len(ended)} of {len(jobs)} jobs", refresh=False)
                bar.update(min(estimate_progress(queue, seconds, ended), total) - bar.n)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        stop.set()
        watcher.join()
