"""Handing the missing jobs to a Hydra launcher, and watching them."""

import shutil
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

from hydra import compose
from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.plugins.launcher import Launcher
from hydra.types import HydraContext

from graph_al.reproduce.planning.cell import JobFolder
from graph_al.reproduce.running.queue import Queue
from graph_al.reproduce.running.schedule import schedule, work_done
from graph_al.reproduce.running.worker import record_failure, work
from graph_al.utils.files import cache_folder
from graph_al.utils.parallel import progress

_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} gone, about {remaining} left{postfix}"


def missing_jobs(jobs: Iterable[JobFolder]) -> list[JobFolder]:
    """The distinct jobs without sound results, cleared of earlier attempts."""
    missing = [job for job in dict.fromkeys(jobs) if job.results() is None]
    for job in missing:
        for stale in (job.results_file, job.failure_file, job.progress_file):
            stale.unlink(missing_ok=True)
    return missing


def run_jobs(jobs: Sequence[JobFolder], overrides: Sequence[str]) -> None:
    """`overrides` are the user's words for Hydra, which choose and set up the launcher."""
    folder = Path(mkdtemp(dir=cache_folder("sweeps"))).resolve()
    launcher = _launcher(overrides, folder)
    with _watching(jobs):
        _launch(launcher, jobs, folder)
    if all(job.results_file.exists() for job in jobs):  # else the launcher's logs may tell why
        shutil.rmtree(folder, ignore_errors=True)


def _launch(launcher: Launcher, jobs: Sequence[JobFolder], folder: Path) -> None:
    """A worker that dies takes the pool with it: retry its jobs one by one, then carry on."""
    while jobs := [job for job in jobs if not job.ended]:
        queue = f"+queue='{Queue.create(jobs, folder).path.name}'"
        try:
            launcher.launch([[queue, f"+ticket={n}"] for n in range(len(jobs))], initial_job_idx=0)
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


def _launcher(overrides: Sequence[str], folder: Path) -> Launcher:
    quoted = QuotedString(str(folder), Quote.single).with_quotes()
    words = [*overrides, f"hydra.sweep.dir={quoted}", "hydra.mode=MULTIRUN"]
    config = compose("reproduce", words, return_hydra_config=True)
    context = HydraContext(GlobalHydra.instance().config_loader(), Callbacks())
    return Plugins.instance().instantiate_launcher(context, work, config)


@contextmanager
def _watching(jobs: Sequence[JobFolder]) -> Iterator[None]:
    """Launchers block until the last job ends, so a thread reads the progress off the folders."""
    turns, seconds = schedule(jobs), Counter[str]()
    over, total = threading.Event(), sum(turn.work for turn in turns)

    def watch() -> None:
        with progress(None, "sweep", total=total, bar_format=_BAR, miniters=0, smoothing=0) as bar:
            last_look = False
            while not last_look:
                last_look = over.wait(1)
                ended = {job.path.name for job in jobs if job.ended}
                seconds.update({j.path.name for j in jobs if j.progress_file.exists()} - ended)
                bar.set_postfix_str(f"{len(ended)} of {len(jobs)} jobs", refresh=False)
                bar.update(min(work_done(turns, seconds, ended), total) - bar.n)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()
