"""Whole commands as people wait for them: against the release, and two cores against one."""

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
from graph_al.data.download import MissingDataError, find
from graph_al.utils.errors import UserError
from graph_al.utils.files import cache_root

_JOBS = {
    "dataset=cora strategy=random runs=1": 5,  # times over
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
    code: Path
    home: Path  # of its MLflow store and its outputs

    def seconds(self, job: str, refused: bool = False) -> float:
        """The wall time of a command, from an empty cache. Downloads and compiled kernels stay."""
        cache = Path(mkdtemp(dir=self.home))
        if (downloads := cache_root() / "data").exists():
            (cache / "data").symlink_to(downloads.resolve())
        own = {"GRAPH_AL_CACHE": str(cache), "MLFLOW_TRACKING_URI": f"sqlite:///{self.home}/db"}
        command = [sys.executable, "-m", "graph_al", "threads=2", f"output_dir={self.home}"]
        start = time.perf_counter()
        done = subprocess.run(
            command + job.split(), cwd=self.code, env=environment() | own, capture_output=True
        )
        if bool(done.returncode) != refused:
            raise UserError(f"{job} ended unexpectedly:\n{done.stderr.decode()[-2000:]}")
        return time.perf_counter() - start

    def phase(self, name: str, job: str) -> float:
        self.seconds(job)
        return json.loads((self.home / "results.json").read_bytes())["seconds"][name]


def commands() -> None:
    rows = []
    with _both_versions() as versions:
        for job, repeats in _JOBS.items():
            rows.append(_compared(versions, job, repeats, brief=f"{job} runs=1"))
        rows.append(_compared(versions, "runs=two", 3, refused=True))
        rows.append(_compared(versions, "--help", 3))
    _report(rows)


def transfer_on_ppi() -> None:
    try:
        archive = find("ppi_rebuilt", "ppi_rebuilt.zip").resolve()
    except MissingDataError as error:
        print(f"The transfer on PPI is left out. {error}\n")
        return
    job = f"strategy=dag_distill dataset=ppi dataset.path={archive} strategy.episodes=2400"
    brief = f"{job} strategy.episodes=12 strategy.struc2vec.walk_length=2 runs=1"
    with _both_versions() as versions:
        row = _compared(versions, job, 1, brief)
    _report([("strategy=dag_distill on the rebuilt PPI", *row[1:])])


def cores() -> None:
    rows = []
    with TemporaryDirectory() as home:
        now = _Version(CHECKOUT, Path(home))
        for name, (phase, job) in _SCALED.items():
            turns = [
                [now.phase(phase, f"{job} curve_points=0 threads={count}") for count in (1, 2)]
                for _ in range(3)
            ]
            one, two = map(median, zip(*turns, strict=True))
            rows.append((name, one, two, one / two))
    print(tabulate(rows, ["Work", "One core, s", "Two, s", "Ratio"], "pipe", ".2f"), "\n")


@contextmanager
def _both_versions() -> Iterator[list[_Version]]:
    with released_code() as release, TemporaryDirectory() as home:
        yield [_Version(code, Path(mkdtemp(dir=home))) for code in (release, CHECKOUT)]


def _compared(
    versions: list[_Version], job: str, repeats: int, brief: str = "", refused: bool = False
) -> tuple[str, float, float, float]:
    """Medians over turns. The `brief` job first compiles the kernels and makes the store."""
    for version in versions if brief else ():
        version.seconds(brief)
    turns = [[version.seconds(job, refused) for version in versions] for _ in range(repeats)]
    before, now = map(median, zip(*turns, strict=True))
    return job, before, now, before / now


def _report(rows: list[tuple[str, float, float, float]]) -> None:
    headers = ["Command", "Release, s", "Now, s", "Ratio"]
    print(tabulate(rows, headers, "pipe", ".1f"), "\n", flush=True)
