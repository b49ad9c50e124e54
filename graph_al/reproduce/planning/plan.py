"""From an experiment to its jobs. Equal jobs get one folder, whichever cells ask for them."""

import re
from dataclasses import dataclass
from typing import Any

from hydra import compose
from omegaconf import DictConfig, OmegaConf

from graph_al.data.dataset import Dataset, LabelledGraph
from graph_al.data.download import MissingDataError
from graph_al.experiment.job import Job
from graph_al.experiment.tracked import build_job
from graph_al.policy_training.dag_joint import DAGJoint
from graph_al.policy_training.sources import GRAPH_SELECTORS, Transfer
from graph_al.presets import names as built_in
from graph_al.reproduce.comparison import Comparison, Place, Sweep
from graph_al.reproduce.leaderboard import Leaderboard
from graph_al.reproduce.multirun import sweep_cells
from graph_al.reproduce.planning.cell import (
    Cell,
    JobFolder,
    Status,
    code_key,
    dataset_key,
    per_class_of,
)
from graph_al.reproduce.planning.request import Request, change_where_present
from graph_al.reproduce.planning.workload import Size, Workload
from graph_al.strategies.dag import DAG
from graph_al.utils.array_cache import digest
from graph_al.utils.errors import UserError
from graph_al.utils.files import cache_folder

_BUDGET_SETTINGS = {"budget.per_class", "budget.total"}


@dataclass(frozen=True)
class _Data:
    """What planning needs to know of a job's graphs."""

    name: str
    classes: int
    key: str
    workload: Workload


class Planner:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._data: dict[str, _Data | UserError] = {}
        self._settings_used: set[str] = set()
        self._last_read: tuple[str, Dataset] | None = None  # a dataset's cells come in a row

    def cells(self, experiment: Comparison) -> list[Cell]:
        if isinstance(experiment, Sweep):
            return sweep_cells(experiment)
        if experiment.varies_budget and _BUDGET_SETTINGS & set(self._request.own_settings):
            key = "per_class=[2,5]" if isinstance(experiment, Leaderboard) else "budgets"
            raise UserError(f"This experiment compares budgets. Set them with experiment.{key}.")
        return [self._cell_or_stand_in(experiment, place) for place in experiment.grid()]

    def check_all_settings_were_used(self) -> None:
        if unused := sorted(set(self._request.own_settings) - self._settings_used):
            raise UserError(f"No cell of this experiment has the setting {unused[0]!r}.")

    def _cell_or_stand_in(self, experiment: Comparison, place: Place) -> Cell:
        cell = self._cell(experiment, place)
        for wanted, other in experiment.stand_ins.items():
            if (
                cell.obstacle
                and cell.status == "unavailable"
                and f"dataset={wanted}" in place.overrides
            ):
                words = [
                    f"dataset={other}" if w == f"dataset={wanted}" else w for w in place.overrides
                ]
                renamed = place.dataset.replace(wanted, other, 1)
                stand_in = self._cell(experiment, place._replace(dataset=renamed, overrides=words))
                if stand_in.jobs:
                    return stand_in
        return cell

    def _cell(self, experiment: Comparison, place: Place) -> Cell:
        dataset, method, classifier, overrides = place
        config = compose("config", overrides)
        settings = dict(self._request.settings)
        if config.strategy.get("episodes") == 0:  # an untrained control stays untrained
            settings.pop("strategy.episodes", None)
        self._settings_used |= change_where_present(config, settings)

        job, own = build_job(config), experiment.is_own(method, config.strategy._target_)
        data = self._survey(job, config)
        if isinstance(data, UserError):
            status: Status = "unavailable" if isinstance(data, MissingDataError) else "failed"
            per_class, obstacle = config.budget.per_class, (status, str(data))
            return Cell(dataset, method, classifier, per_class, [], obstacle, own=own)

        dataset = self._true_name(dataset, config.dataset, data.name)
        names = {"dataset": dataset, "strategy": method, "classifier": classifier}
        labels, jobs = job.setup.budget.labels(data.classes), []
        for seeds in experiment.seeds(self._request.seed, method, place.dataset):
            config.seed, config.runs = seeds.start, len(seeds)
            varied = f"{dataset} {classifier} labels={labels} seed={seeds.start}"
            in_mlflow = {"sweep": experiment.title, "varied": varied}
            jobs.append(self._order(job, config, data, names | in_mlflow, overrides))
        per_class = per_class_of(labels, data.classes)
        return Cell(dataset, method, classifier, per_class, jobs, labels=labels, own=own)

    def _true_name(self, name: str, dataset: DictConfig, measured: str) -> str:
        """Another file's scores must not pass for a benchmark's. A user's own name stands."""
        moved = "dataset.path" in self._request.settings
        borrowed = dataset.get("name") or (name if moved or name in built_in("dataset") else None)
        if not borrowed or not (
            dataset.get("path") or measured != (dataset.get("name") or measured)
        ):
            return name
        return name.replace(borrowed, re.sub(r"\W+", "_", measured), 1)

    def _survey(self, job: Job, config: DictConfig) -> _Data | UserError:
        """A failure is remembered too, so that a download is not tried again for every cell."""
        # A ready policy is data too: its file may change while its name stays.
        policy = job.strategy.policy.content_key if isinstance(job.strategy, DAG) else ""
        posed = job.dataset, job.setup.protocol.rare_share
        known_as = repr([*posed, policy, *map(config.strategy.get, GRAPH_SELECTORS)])
        if known_as not in self._data:
            try:
                self._data[known_as] = self._read(job, policy)
            except UserError as error:
                self._data[known_as] = error
        return self._data[known_as]

    def _read(self, job: Job, policy: str) -> _Data:
        posed = repr([job.dataset, job.setup.protocol.rare_share])
        if not self._last_read or self._last_read[0] != posed:
            self._last_read = posed, job.posed_dataset()
        dataset = self._last_read[1]
        teachers = dataset.targets
        if isinstance(job.strategy, Transfer):
            teachers = job.strategy.source_graphs(dataset, job.setup).all
        graphs = dataset.targets + teachers
        if isinstance(job.strategy, DAGJoint):
            graphs += job.strategy.companions()
        workload = Workload(
            list(map(Size.of, dataset.targets)),
            list(map(Size.of, teachers)),
            digest(_keys(teachers)),
            {data.graph.structure_key: Size.of(data) for data in graphs},
        )
        key = digest(_keys(graphs), policy, dataset.note)
        return _Data(dataset.name, dataset.targets[0].task.num_classes, key, workload)

    def _order(
        self, job: Job, config: DictConfig, data: _Data, names: dict[str, str], words: list[str]
    ) -> JobFolder:
        resolved: Any = OmegaConf.to_container(config, resolve=True)
        code = code_key(resolved)
        folder = JobFolder(
            cache_folder("jobs") / digest(code, data.key),
            data.workload.of_runs(job, config.runs),
            data.workload.needs(job, resolved),
            config.runs * len(data.workload.targets),
            dataset_key(config),
        )
        folder.write_order(resolved, names, words, code)
        return folder


def _keys(graphs: list[LabelledGraph]) -> list[str]:
    return sorted({_key(data) for data in graphs})


def _key(data: LabelledGraph) -> str:
    graph = data.graph
    return digest(data.name, graph.content_key, repr(graph.node_ids), data.labels, data.split_key)
