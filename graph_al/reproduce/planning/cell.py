"""One method on one dataset at one budget, and the folders of the jobs that score it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from omegaconf import DictConfig, OmegaConf

from graph_al.experiment.results import Results, load_results, summarise
from graph_al.experiment.run_log import RunGroup
from graph_al.utils.array_cache import digest
from graph_al.utils.files import load_if_sound, replacing
from graph_al.utils.fingerprint import fingerprint

Status = Literal["ok", "unavailable", "failed"]
Kind = Literal["embedding", "policy"]


def code_key(config: Mapping[str, Any]) -> str:
    """Identifies a job's settings, their code and the files that they name, once it is built."""
    effective = {key: config[key] for key in config.keys() - {"threads", "output_dir"}}
    return fingerprint(effective, summarise.__module__)


def dataset_key(config: DictConfig) -> str:
    return digest(OmegaConf.to_container(config.dataset, resolve=True))


def per_class_of(labels: int, classes: int) -> float:
    return round(labels / classes, 2) if labels % classes else labels // classes


@dataclass(frozen=True)
class Shared:
    """Something costly that one job builds, and that others with its key find in the cache."""

    kind: Kind
    key: str
    work: float = field(compare=False)
    episodes: int = field(default=0, compare=False)


@dataclass(frozen=True)
class JobFolder:
    """A job's place in the cache, named by its settings and data. Workers report through it."""

    path: Path
    work: float = field(default=0, compare=False)  # a rough measure, of its runs alone
    needs: tuple[Shared, ...] = field(default=(), compare=False)
    runs: int = field(default=0, compare=False)  # on all its graphs together
    dataset: str = field(default="", compare=False)  # its `dataset_key`

    @property
    def results_file(self) -> Path:
        return self.path / "results.json"

    @property
    def failure_file(self) -> Path:
        return self.path / "failure.txt"

    @property
    def progress_file(self) -> Path:
        """It exists from the moment that a worker takes up the job."""
        return self.path / "progress.log"

    @property
    def code_file(self) -> Path:
        """It holds the job's `code_key` as it was when the job was planned."""
        return self.path / "code.txt"

    @property
    def ended(self) -> bool:
        return self.results_file.exists() or self.failure_file.exists()

    def results(self) -> Results | None:
        return load_if_sound(self.results_file, load_results)

    def write_order(
        self, config: Any, names: dict[str, str], overrides: list[str], code: str
    ) -> None:
        self.path.mkdir(exist_ok=True)
        with replacing(self.path / "order.json") as scratch:
            scratch.write_text(json.dumps([config, names, overrides]))
        with replacing(self.code_file) as scratch:
            scratch.write_text(code)

    def read_order(self) -> tuple[DictConfig, dict[str, str], list[str]]:
        config, names, overrides = json.loads((self.path / "order.json").read_bytes())
        return DictConfig(OmegaConf.create(config)), names, overrides

    @property
    def sweep(self) -> RunGroup:
        """Its group in MLflow, and what tells it from the others there."""
        names = self.read_order()[1]
        return RunGroup(names["sweep"], names["varied"].split())


@dataclass(frozen=True)
class Cell:
    """`obstacle` is what kept it from being planned. Read its outcome only after the sweep."""

    dataset: str
    method: str
    classifier: str
    budget: float  # labels per class; a fraction only where `budget.total` makes it one
    jobs: list[JobFolder]
    obstacle: tuple[Status, str] | None = None
    labels: int | None = None  # in all: the point of the jobs' curves at which the cell stops
    own: bool = False  # whether its method is the one that the experiment is about

    @cached_property
    def results(self) -> list[Results]:
        """One for each job, or none at all: a cell is never reported from a part of its runs."""
        found = [results for job in self.jobs if (results := job.results())]
        return found if len(found) == len(self.jobs) else []

    @property
    def status(self) -> Status:
        return "ok" if self.results else self.obstacle[0] if self.obstacle else "failed"

    @property
    def reason(self) -> str:
        if self.results or self.obstacle:
            return self.obstacle[1] if self.obstacle else ""
        files = [job.failure_file for job in self.jobs if job.failure_file.exists()]
        return files[0].read_text("utf-8") if files else "The launcher left no result."

    @property
    def hidden_labels(self) -> int:
        """Labels of the scored graph that were read beyond the budget."""
        return max(results["hidden_labels"] for results in self.results)

    @property
    def source_labels(self) -> int:
        return max(sum(results["source_labels_used"].values()) for results in self.results)

    def at_budget(self, per_class: int) -> "Cell":
        """The same runs, stopped at a smaller budget that their curves hold."""
        if self.labels is None:
            return replace(self, budget=per_class)
        cell = replace(self, budget=per_class, labels=round(self.labels / self.budget) * per_class)
        if self.results and cell.labels not in self.curves("micro_f1"):
            reason = "The initial labels exceed this budget. Lower protocol.initial_per_class."
            return replace(cell, jobs=[], obstacle=("failed", reason))
        return cell

    def curves(self, metric: str) -> pd.DataFrame:
        """Percent scores: a row for each (block, graph, seed), a column for each label count."""
        runs: dict[tuple[str, int], tuple[int, dict[int, float]]] = {}
        for block, results in enumerate(self.results):
            sizes = [point["labels"] for point in results["curve"]]
            for run in results["runs"]:  # a sweep's jobs may overlap in seeds, which count once
                curve = dict(zip(sizes, run["curve"][metric], strict=True))
                runs.setdefault((run["graph"], run["seed"]), (block, curve))
        places = [(block, *place) for place, (block, _) in runs.items()]
        index = pd.MultiIndex.from_tuples(places, names=["block", "graph", "seed"])
        frame = pd.DataFrame([curve for _, curve in runs.values()], index).dropna(axis=1)
        return 100 * frame.sort_index(axis=1).loc[:, : self.labels]

    def scores(self, metric: str, score: Literal["final", "curve"]) -> pd.Series:
        curves = self.curves(metric)
        return curves.mean(axis=1) if score == "curve" else curves.iloc[:, -1]
