"""A job: one strategy on one dataset, many times. It needs neither Hydra nor MLflow."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import fmean

import joblib
from pydantic import NonNegativeInt, PositiveInt

from graph_al.classifiers.trainer import Engine
from graph_al.data.dataset import Dataset, DatasetReader, LabelledGraph
from graph_al.experiment.runs import Run, Scores, curve_sizes, scored_run
from graph_al.policy_training.base import Trainable, Trained, applied
from graph_al.simulation.run import Setup
from graph_al.strategies.base import Strategy
from graph_al.utils.parallel import Workers, one_thread_per_worker, progress
from graph_al.utils.settings import settings


@dataclass(frozen=True)
class Evaluation:
    """The runs on one target graph; `curves[i][j]` is run i at `sizes[j]` labels."""

    data: LabelledGraph
    trained: Trained
    runs: list[Run]
    sizes: list[int]
    curves: list[list[Scores]]


@dataclass(frozen=True)
class Outcome:
    dataset: str
    dataset_note: str
    evaluations: list[Evaluation]
    seconds: dict[str, float]
    engine: Engine


@settings
class Job:
    dataset: DatasetReader
    strategy: Strategy | Trainable
    setup: Setup
    runs: PositiveInt
    threads: PositiveInt | None
    curve_points: NonNegativeInt
    curve_per_class: list[PositiveInt]
    training_per_class: PositiveInt | None
    curve_labels: list[NonNegativeInt] = field(default_factory=list)

    def run(self) -> Outcome:
        engine = self.setup.trainer.engine_for(self.setup.classifier)
        cores = joblib.cpu_count()
        workers = Workers(min(self.threads or cores, cores), processes=engine == "dgl")
        seconds = dict.fromkeys(("prepare", "policy_training", "runs", "curve"), 0.0)
        with one_thread_per_worker():
            with _timed(seconds, "prepare"):
                dataset = self._checked_dataset()
            trained = self._trained(dataset, workers, seconds)
            evaluations = [
                self._evaluate(data, strategy, workers, seconds)
                for data, strategy in zip(dataset.targets, trained, strict=True)
            ]
        note = f"{dataset.note} {self.setup.oracle.note}".strip()
        return Outcome(dataset.name, note, evaluations, seconds, engine)

    def posed_dataset(self) -> Dataset:
        return self.setup.protocol.posed(self.dataset.load(), self.setup.seed)

    def _checked_dataset(self) -> Dataset:
        dataset = self.posed_dataset()
        for data in dataset.targets:
            self.setup.protocol.check(data, self.setup.budget)
            self.setup.sought_column(data)
            if isinstance(self.strategy, Strategy):
                self.strategy.check(data.graph, data.task)
        return dataset

    def _trained(
        self, dataset: Dataset, workers: Workers, seconds: dict[str, float]
    ) -> list[Trained]:
        if isinstance(self.strategy, Strategy):
            return [applied(self.strategy, target, self.setup) for target in dataset.targets]
        setup = self.setup
        if self.training_per_class:
            budget = replace(setup.budget, per_class=self.training_per_class, total=None)
            setup = replace(setup, budget=budget)
        with _timed(seconds, "policy_training"):
            return self.strategy.train(dataset, setup, workers)

    def _evaluate(
        self, data: LabelledGraph, trained: Trained, workers: Workers, seconds: dict[str, float]
    ) -> Evaluation:
        with _timed(seconds, "prepare"):
            self._warm_up(data, trained.strategy, workers)
        seeds = range(self.setup.seed, self.setup.seed + self.runs)
        sizes = self._curve_sizes(data)
        one = partial(scored_run, self.setup, data, trained.strategy, sizes=sizes[:-1])
        start, done = time.perf_counter(), workers.fork(one, seeds)
        runs = list(progress(done, f"runs on {data.name}", total=self.runs, unit="run"))
        spent, share = time.perf_counter() - start, fmean(run.curve_share for run in runs)
        seconds["runs"] += (1 - share) * spent
        seconds["curve"] += share * spent
        return Evaluation(data, trained, runs, sizes, [run.curve for run in runs])

    def _curve_sizes(self, data: LabelledGraph) -> list[int]:
        setup, classes = self.setup, data.task.num_classes
        first = len(setup.protocol.split(data, setup.test_nodes(data), setup.seed).initial)
        last = setup.budget.labels(classes)
        if wanted := [*self.curve_labels, *(count * classes for count in self.curve_per_class)]:
            return sorted({last, *(min(max(size, first), last) for size in wanted)})
        return curve_sizes(first, last, self.setup.budget.batch, max(self.curve_points, 1))

    def _warm_up(self, data: LabelledGraph, strategy: Strategy, workers: Workers) -> None:
        """Two queries compile the kernels, start the workers and fill the graph's caches."""
        setup, classes = self.setup, data.task.num_classes
        labels = setup.protocol.initial_per_class * classes + 2
        budget = replace(setup.budget, total=min(labels, setup.budget.labels(classes)), batch=1)
        brief = replace(setup, budget=budget, trainer=replace(setup.trainer, final_epochs=1))
        seeds = [setup.seed] * min(workers.count if workers.processes else 1, self.runs)
        list(workers.fork(partial(scored_run, brief, data, strategy), seeds))


@contextmanager
def _timed(seconds: dict[str, float], phase: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[phase] += time.perf_counter() - start
