"""From an experiment to its jobs. Equal jobs get one folder, whichever cells ask for them."""

import re
from dataclasses import dataclass
from typing import Any

from hydra import compose
from omegaconf import DictConfig, OmegaConf

from graph_al.data.cache import digest
from graph_al.data.dataset import LabelledGraph
from graph_al.data.download import MissingDataError
from graph_al.errors import UserError
from graph_al.experiment.job import Job
from graph_al.experiment.tracked import build_job
from graph_al.files import cache_folder
from graph_al.reinforce.dag_joint import DAGJoint
from graph_al.reinforce.sources import GRAPH_SELECTORS, Transfer
from graph_al.reproduce.cell import Cell, JobFolder, Status, code_key
from graph_al.reproduce.comparison import Comparison, Place
from graph_al.reproduce.leaderboard import Leaderboard
from graph_al.reproduce.request import Request, change_where_present
from graph_al.strategies.dag import DAG

_BUDGET_SETTINGS = {"budget.per_class", "budget.total"}


@dataclass(frozen=True)
class _Data:
    """What planning needs to know of a job's graphs. `cost` is the work of a label per class."""

    name: str
    classes: int
    key: str
    teachers_key: str
    cost: float
    training_cost: float


class Planner:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._data: dict[str, _Data | UserError] = {}
        self._settings_used: set[str] = set()
        self._trainers: dict[str, str] = {}  # for each policy, the job that is charged with it

    def cells(self, experiment: Comparison) -> list[Cell]:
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

        job = build_job(config)
        data = self._survey(job, config)
        if isinstance(data, UserError):
            status: Status = "unavailable" if isinstance(data, MissingDataError) else "failed"
            return Cell(
                dataset, method, classifier, config.budget.per_class, [], (status, str(data))
            )

        if config.dataset.get("path") or (config.dataset.get("name") or data.name) != data.name:
            # Another file's scores must not pass for the benchmark's.
            own_name = re.sub(r"\W+", "_", data.name)
            dataset = dataset.replace(config.dataset.get("name") or dataset, own_name, 1)
        names = {"dataset": dataset, "strategy": method, "classifier": classifier}
        jobs = []
        for seeds in experiment.seeds(self._request.seed, method):
            config.seed, config.runs = seeds.start, len(seeds)
            jobs.append(self._order(config, data, names, overrides))
        labels = job.setup.budget.labels(data.classes)
        per_class = (
            round(labels / data.classes, 2) if labels % data.classes else labels // data.classes
        )
        return Cell(dataset, method, classifier, per_class, jobs, labels=labels)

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
        dataset = job.posed_dataset()
        teachers = dataset.targets
        if isinstance(job.strategy, Transfer):
            teachers = job.strategy.source_graphs(dataset, job.setup).all
        graphs = dataset.targets + teachers
        if isinstance(job.strategy, DAGJoint):
            graphs += job.strategy.companions()
        return _Data(
            dataset.name,
            dataset.targets[0].task.num_classes,
            digest(_keys(graphs), policy, dataset.note),
            digest(_keys(teachers)),
            sum(map(_cost, dataset.targets)),
            sum(map(_cost, teachers)) / len(teachers),
        )

    def _order(
        self, config: DictConfig, data: _Data, names: dict[str, str], words: list[str]
    ) -> JobFolder:
        resolved: Any = OmegaConf.to_container(config, resolve=True)
        code = code_key(resolved)
        key = digest(code, data.key)
        embeds = OmegaConf.select(config, "strategy.state.structure") == "struc2vec"
        embedded = data.key if embeds else ""

        work = config.budget.per_class * config.runs * (1 + config.curve_points / 4) * data.cost
        per_class = config.training_per_class or config.budget.per_class
        recipe = [resolved[part] for part in ("strategy", "classifier", "trainer", "seed")]
        policy = digest(recipe, per_class, data.teachers_key, embedded)
        if self._trainers.setdefault(policy, key) == key:
            work += per_class * config.strategy.get("episodes", 0) * data.training_cost

        folder = JobFolder(cache_folder("jobs") / key, work, embedded)
        folder.write_order(resolved, names, words, code)
        return folder


def _keys(graphs: list[LabelledGraph]) -> list[str]:
    return sorted({_key(data) for data in graphs})


def _key(data: LabelledGraph) -> str:
    graph = data.graph
    return digest(data.name, graph.content_key, repr(graph.node_ids), data.labels, data.split_key)


def _cost(data: LabelledGraph) -> float:
    graph = data.graph
    return data.task.num_classes * (graph.features.nnz + 4 * graph.adjacency.nnz + 50 * len(graph))
