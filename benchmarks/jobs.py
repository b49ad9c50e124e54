"""Time whole commands: against the first release, and on two cores against one."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp

from tabulate import tabulate

from benchmarks.release import CHECKOUT, environment, released_code
from graph_al.data.download import MissingDataError, find_file
from graph_al.utils.errors import UserError
from graph_al.utils.files import cache_root

_JOBS = {
    "dataset=cora strategy=random runs=1": 5,  # repeats
    "dataset=pubmed strategy=age runs=50": 3,
    "dataset=amazon_photo strategy=age runs=4": 3,
}
_TRAINING = "strategy=dag_single strategy.state.structure=rings runs=1 strategy.episodes="
_SCALED = {
    "runs on Cora": ("runs", "dataset=cora strategy=entropy runs=200"),
    "runs on Pubmed": ("runs", "dataset=pubmed strategy=entropy runs=100"),
    "episodes on Cora": ("policy_training", f"dataset=cora {_TRAINING}120"),
}


@dataclass(frozen=True)
class _Version:
    """Runs jobs with one version of the code."""

    code: Path
    home: Path  # of its MLflow store and its outputs

    def seconds(self, job: str, refused: bool = False) -> float:
        """Return a job's wall time from an empty cache. Downloads and compiled kernels stay.

        With `refused`, the job is expected to fail.
        """
        cache = Path(mkdtemp(dir=self.home))
        if (downloads := cache_root() / "data").exists():
            (cache / "data").symlink_to(downloads.resolve())
        env = {"GRAPH_AL_CACHE": str(cache), "MLFLOW_TRACKING_URI": f"sqlite:///{self.home}/db"}
        command = [sys.executable, "-m", "graph_al", "threads=2", f"output_dir={self.home}"]
        if self.code != CHECKOUT:  # the first release had only one form of this method
            job = job.replace("dag_distill_plus", "dag_distill")
        start = time.perf_counter()
        done = subprocess.run(
            command + job.split(), cwd=self.code, env=environment() | env, capture_output=True
        )
        if bool(done.returncode) != refused:
            raise UserError(f"{job} ended unexpectedly:\n{done.stderr.decode()[-2000:]}")
        return time.perf_counter() - start

    def phase(self, name: str, job: str) -> float:
        """Run a job, and return the seconds that it recorded for the phase `name`."""
        self.seconds(job)
        return json.loads((self.home / "results.json").read_bytes())["seconds"][name]


def commands() -> None:
    """Print the times of some everyday commands, beside the first release's."""
    rows = []
    with _both_versions() as versions:
        for job, repeats in _JOBS.items():
            rows.append(_compare(versions, job, repeats, warm_up=f"{job} runs=1"))
        rows.append(_compare(versions, "runs=two", 3, refused=True))
        rows.append(_compare(versions, "--help", 3))
    _report(rows)


def transfer_on_ppi() -> None:
    """Print the time of our DAG-Distill variant on the rebuilt PPI, beside the first release's."""
    try:
        archive = find_file("ppi_rebuilt", "ppi_rebuilt.zip").resolve()
    except MissingDataError as error:
        print(f"The transfer on PPI is left out. {error}\n")
        return
    job = f"strategy=dag_distill_plus dataset=ppi dataset.path={archive} strategy.episodes=2400"
    warm_up = f"{job} strategy.episodes=12 strategy.struc2vec.walk_length=2 runs=1"
    with _both_versions() as versions:
        row = _compare(versions, job, 1, warm_up)
    _report([("strategy=dag_distill_plus on the rebuilt PPI", *row[1:])])


def cores() -> None:
    """Print the speed-up of runs and episodes from a second core."""
    rows = []
    with TemporaryDirectory() as home:
        now = _Version(CHECKOUT, Path(home))
        for name, (phase, job) in _SCALED.items():
            times = [
                [now.phase(phase, f"{job} curve_points=0 threads={count}") for count in (1, 2)]
                for _ in range(3)
            ]
            one, two = map(median, zip(*times, strict=True))
            rows.append((name, one, two, one / two))
    print(tabulate(rows, ["Work", "One core, s", "Two, s", "Ratio"], "pipe", ".2f"), "\n")


@contextmanager
def _both_versions() -> Iterator[list[_Version]]:
    with released_code() as release, TemporaryDirectory() as home:
        yield [_Version(code, Path(mkdtemp(dir=home))) for code in (release, CHECKOUT)]


def _compare(
    versions: list[_Version], job: str, repeats: int, warm_up: str = "", refused: bool = False
) -> tuple[str, float, float, float]:
    """Return the job, its median seconds under each version, and their ratio.

    The `warm_up` job runs first, to compile the kernels and create the MLflow store.
    """
    for version in versions if warm_up else ():
        version.seconds(warm_up)
    times = [[version.seconds(job, refused) for version in versions] for _ in range(repeats)]
    before, now = map(median, zip(*times, strict=True))
    return job, before, now, before / now


def _report(rows: list[tuple[str, float, float, float]]) -> None:
    headers = ["Command", "Release, s", "Now, s", "Ratio"]
    print(tabulate(rows, headers, "pipe", ".1f"), "\n", flush=True)
