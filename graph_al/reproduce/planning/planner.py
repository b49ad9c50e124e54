"""Turns experiments into jobs. Equal jobs share one folder, whichever cells ask for them."""

import difflib
import re
from dataclasses import dataclass
from typing import Any

from omegaconf import DictConfig, OmegaConf

from graph_al.data.dataset import Dataset, LabelledGraph
from graph_al.data.download import MissingDataError
from graph_al.experiment.job import Job
from graph_al.experiment.tracked_job import build_job
from graph_al.experiment.variants import resolve_strategy_name
from graph_al.policy_training.dag_joint import DAGJoint
from graph_al.policy_training.sources import GRAPH_SELECTORS, SourceSettings
from graph_al.presets import build_component, flatten
from graph_al.presets import list_presets as built_in
from graph_al.reproduce.cell import (
    Cell,
    CellStatus,
    JobFolder,
    compute_code_key,
    compute_dataset_key,
    compute_per_class,
)
from graph_al.reproduce.comparison import CellSpec, Comparison, FinishedSweep
from graph_al.reproduce.leaderboard import Leaderboard
from graph_al.reproduce.multirun import read_sweep_cells
from graph_al.reproduce.overrides import format_override
from graph_al.reproduce.planning.composer import Composer
from graph_al.reproduce.planning.request import ReproduceRequest, update_existing_keys
from graph_al.reproduce.planning.workload import GraphSize, Workload
from graph_al.strategies.dag import DAG
from graph_al.utils.array_cache import digest
from graph_al.utils.errors import UserError
from graph_al.utils.files import cache_folder

_BUDGET_SETTINGS = {"budget.per_class", "budget.total"}


@dataclass(frozen=True)
class _DatasetInfo:
    """Holds what planning needs to know of a job's graphs. `key` is a hash of their content."""

    name: str
    classes: int
    key: str
    workload: Workload


class Planner:
    """Plans the cells of a request's experiments, and remembers the datasets that it has read."""

    def __init__(self, request: ReproduceRequest) -> None:
        self._request = request
        self._composer = Composer("config")
        self._dataset_infos: dict[str, _DatasetInfo | UserError] = {}
        self._components: dict[str, Any] = {}
        self._job_keys: set[str] = set()  # the dotted keys that any planned job has
        self._last_read: tuple[str, Dataset] | None = None  # a dataset's cells are consecutive

    def plan_cells(self, experiment: Comparison) -> list[Cell]:
        """Return an experiment's cells, and write their jobs' specifications to the cache.

        A cell whose data cannot be loaded has no jobs, and its `error` says why.

        Raises:
            UserError: if a setting is invalid, or would override budgets that are being compared.
        """
        if isinstance(experiment, FinishedSweep):
            return read_sweep_cells(experiment)
        if experiment.varies_budget and _BUDGET_SETTINGS & set(self._request.user_keys):
            key = "per_class=[2,5]" if isinstance(experiment, Leaderboard) else "budgets"
            raise UserError(f"This experiment compares budgets. Set them with experiment.{key}.")
        # A change to every job can turn a paper's method into a variant that the grid has already.
        cells: dict[tuple[str, str, str, float], Cell] = {}
        for spec in experiment.grid():
            cell = self._plan_with_stand_in(experiment, spec)
            place = cell.dataset, cell.method, cell.classifier, cell.budget
            if place not in cells or cell.method == spec.method:
                cells[place] = cell
        return list(cells.values())

    def check_all_settings_were_used(self) -> None:
        """Raise a `UserError` if the user changed a setting that no planned job has."""
        if unused := sorted(set(self._request.user_keys) - self._job_keys):
            nearest = difflib.get_close_matches(unused[0], self._job_keys, 1, 0.85)
            advice = f" Did you mean {nearest[0]!r}?" if nearest else ""
            if unused[0].startswith("oracle.") and not (nearest or self._request.choices):
                advice = " Choose an oracle too, as in oracle=noisy."
            raise UserError(f"No cell of this experiment has the setting {unused[0]!r}.{advice}")

    def _plan_with_stand_in(self, experiment: Comparison, spec: CellSpec) -> Cell:
        """Plan a cell on its dataset or, if that is unavailable, on the dataset's stand-in."""
        cell = self._plan_cell(experiment, spec)
        for wanted, other in experiment.stand_ins.items():
            old, new = f"dataset={wanted}", f"dataset={other}"
            if cell.error and cell.status == "unavailable" and old in spec.overrides:
                overrides = [new if word == old else word for word in spec.overrides]
                name = spec.dataset.replace(wanted, other, 1)
                replaced = spec._replace(dataset=name, overrides=overrides)
                if (stand_in := self._plan_cell(experiment, replaced)).jobs:
                    return stand_in
        return cell

    def _plan_cell(self, experiment: Comparison, spec: CellSpec) -> Cell:
        """Compose a cell's config, apply the request's settings, and plan a job for each block."""
        dataset, method, classifier, overrides = spec
        config, overrides = self._compose_job_config(overrides)
        job = build_job(config, self._build_component)
        is_ours = experiment.is_ours(method, config.strategy._target_)
        info = self._get_dataset_info(job, config)
        if isinstance(info, UserError):
            status: CellStatus = "unavailable" if isinstance(info, MissingDataError) else "failed"
            per_class, error = config.budget.per_class, (status, str(info))
            return Cell(dataset, method, classifier, per_class, [], error, is_ours=is_ours)

        dataset = self._name_dataset(dataset, config.dataset, info.name)
        method = resolve_strategy_name(method, config.strategy)
        names = {"dataset": dataset, "strategy": method, "classifier": classifier}
        labels, jobs = job.setup.budget.labels(info.classes), []
        for seeds in experiment.split_seeds(self._request.seed, method, spec.dataset):
            config.seed, config.runs = seeds.start, len(seeds)
            varied = f"{dataset} {classifier} labels={labels} seed={seeds.start}"
            mlflow_names = {"sweep": experiment.title, "varied": varied}
            recorded = [*overrides, f"seed={config.seed}", f"runs={config.runs}"]
            jobs.append(self._plan_job(job, config, info, names | mlflow_names, recorded))
        per_class = compute_per_class(labels, info.classes)
        return Cell(dataset, method, classifier, per_class, jobs, labels=labels, is_ours=is_ours)

    def _compose_job_config(self, overrides: list[str]) -> tuple[DictConfig, list[str]]:
        """Apply a cell's overrides and the command's, and return the config and all overrides."""
        overrides = [*overrides, *self._request.choices]
        config = self._composer.compose(overrides)
        settings = dict(self._request.settings)
        if config.strategy.get("episodes") == 0:  # an untrained control stays untrained
            settings.pop("strategy.episodes", None)
        before: Any = OmegaConf.to_container(config)
        defaults, updated = dict(flatten(before)), update_existing_keys(config, settings)
        self._job_keys |= {*defaults, *updated}
        for key in sorted(updated - {"threads"}):
            if settings[key] != defaults.get(key):
                overrides.append(format_override(key, settings[key]))
        return config, overrides

    def _build_component(self, group: str, config: DictConfig) -> Any:
        """Build a component, or return the one that an earlier cell built from equal settings."""
        key = repr([group, OmegaConf.to_container(config, resolve=True)])
        if key not in self._components:
            self._components[key] = build_component(group, config)
        return self._components[key]

    def _name_dataset(self, name: str, dataset: DictConfig, loaded_name: str) -> str:
        """Return the cell's dataset name, renamed after the data if that is not the benchmark's.

        Another file's scores must not pass for a benchmark's. A name that the user chose is kept.
        """
        is_borrowed = "dataset.path" in self._request.settings or name in built_in("dataset")
        configured = dataset.get("name")
        benchmark = configured or (name if is_borrowed else None)
        is_other_data = dataset.get("path") or (configured and configured != loaded_name)
        if not (benchmark and is_other_data):
            return name
        return name.replace(benchmark, re.sub(r"\W+", "_", loaded_name), 1)

    def _get_dataset_info(self, job: Job, config: DictConfig) -> _DatasetInfo | UserError:
        """Return the cached description of the job's graphs, or the error from loading them.

        An error is cached too, so that a download is not tried again for every cell.
        """
        # A ready policy is data too: its file may change while its name stays.
        policy = job.strategy.policy.content_key if isinstance(job.strategy, DAG) else ""
        dataset_settings = repr([job.dataset, config.protocol, config.oracle])
        cache_key = repr([dataset_settings, policy, *map(config.strategy.get, GRAPH_SELECTORS)])
        if cache_key not in self._dataset_infos:
            try:
                self._dataset_infos[cache_key] = self._read_dataset_info(
                    job, dataset_settings, policy
                )
            except UserError as error:
                self._dataset_infos[cache_key] = error
        return self._dataset_infos[cache_key]

    def _read_dataset_info(self, job: Job, dataset_settings: str, policy: str) -> _DatasetInfo:
        """Load the graphs that the job scores and trains on, and measure and hash them."""
        if not self._last_read or self._last_read[0] != dataset_settings:
            self._last_read = dataset_settings, job.load_dataset()
        dataset = self._last_read[1]
        sources = dataset.targets
        if isinstance(job.strategy, SourceSettings):
            sources = job.strategy.source_graphs(dataset, job.setup).all
        graphs = dataset.targets + sources
        if isinstance(job.strategy, DAGJoint):
            graphs += job.strategy.load_other_targets()
        workload = Workload(
            list(map(GraphSize.measure, dataset.targets)),
            list(map(GraphSize.measure, sources)),
            digest(_hash_graphs(sources)),
            {data.graph.structure_key: GraphSize.measure(data) for data in graphs},
        )
        key = digest(_hash_graphs(graphs), policy, dataset.note)
        return _DatasetInfo(dataset.name, dataset.targets[0].num_known_classes, key, workload)

    def _plan_job(
        self,
        job: Job,
        config: DictConfig,
        info: _DatasetInfo,
        names: dict[str, str],
        overrides: list[str],
    ) -> JobFolder:
        """Write the job's specification, and return its folder with its estimated cost."""
        resolved: Any = OmegaConf.to_container(config, resolve=True)
        code = compute_code_key(resolved)
        folder = JobFolder(
            cache_folder("jobs") / digest(code, info.key),
            info.workload.estimate_runs(job, config.runs),
            info.workload.find_dependencies(job, resolved),
            config.runs * len(info.workload.targets),
            compute_dataset_key(config),
        )
        folder.write_spec(resolved, names, overrides, code)
        return folder


def _hash_graphs(graphs: list[LabelledGraph]) -> list[str]:
    return sorted({_hash_graph(data) for data in graphs})


def _hash_graph(data: LabelledGraph) -> str:
    graph = data.graph
    return digest(data.name, graph.content_key, repr(graph.node_ids), data.labels, data.split_key)
