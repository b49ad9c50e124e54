"""From an experiment to its jobs. Equal jobs get one folder, whichever cells ask for them."""

import re
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hydra import compose
from omegaconf import DictConfig, OmegaConf

from graph_al.data.cache import cache_folder, digest
from graph_al.data.dataset import LabelledGraph
from graph_al.data.download import MissingDataError
from graph_al.errors import UserError
from graph_al.experiment import results
from graph_al.experiment.job import Job
from graph_al.experiment.tracked import build_job
from graph_al.policy import struc2vec
from graph_al.reinforce import age_tuned, gpa, training
from graph_al.reinforce.dag_joint import DAGJoint
from graph_al.reinforce.sources import GRAPH_SELECTORS, Transfer
from graph_al.reproduce.cell import Cell, JobFolder, Status
from graph_al.reproduce.comparison import Comparison
from graph_al.reproduce.request import Request, change_where_present
from graph_al.strategies.dag import DAG

VERSION = 1  # raise it when a change to a strategy or a trainer gives a job other results
_VERSIONS = [
    VERSION,
    results.FORMAT,
    training.VERSION,
    age_tuned.VERSION,
    gpa.VERSION,
    struc2vec.VERSION,
]


@dataclass(frozen=True)
class _Data:
    """What planning needs to know of a job's graphs. `cost` is the work of a label per class."""

    key: str
    teachers_key: str
    cost: float
    training_cost: float


class Planner:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._data: dict[str, _Data] = {}
        self._settings_used: set[str] = set()
        self._trainers: dict[str, str] = {}  # for each policy, the job that is charged with it

    def cells(self, experiment: Comparison) -> list[Cell]:
        return [self._cell(experiment, *place) for place in experiment.grid()]

    def check_all_settings_were_used(self) -> None:
        if unused := sorted(set(self._request.own_settings) - self._settings_used):
            raise UserError(f"No cell of this experiment has the setting {unused[0]!r}.")

    def _cell(
        self,
        experiment: Comparison,
        dataset: str,
        method: str,
        classifier: str,
        overrides: list[str],
    ) -> Cell:
        config = compose("config", overrides)
        settings = dict(self._request.settings)
        if config.strategy.get("episodes") == 0:  # an untrained control stays untrained
            settings.pop("strategy.episodes", None)
        self._settings_used |= change_where_present(config, settings)
        if own_file := config.dataset.get("path"):
            # Another file's scores must not pass for the benchmark's.
            stem = re.sub(r"\W+", "_", Path(own_file).stem)
            dataset = dataset.replace(config.dataset.get("name", dataset), stem, 1)
        names = {"dataset": dataset, "strategy": method, "classifier": classifier}
        place = dataset, method, classifier, config.budget.per_class

        job = build_job(config)
        try:
            data = self._survey(job, config)
        except UserError as error:
            status: Status = "unavailable" if isinstance(error, MissingDataError) else "failed"
            return Cell(*place, [], (status, str(error)))

        jobs = []
        for seeds in experiment.seeds(self._request.seed):
            config.seed, config.runs = seeds.start, len(seeds)
            jobs.append(self._order(config, data, names, overrides))
        return Cell(*place, jobs)

    def _survey(self, job: Job, config: DictConfig) -> _Data:
        # A ready policy is data too: its file may change while its name stays.
        policy = [digest(job.strategy.policy.weights)] if isinstance(job.strategy, DAG) else []
        known_as = repr([job.dataset, policy, *map(config.strategy.get, GRAPH_SELECTORS)])
        if known_as not in self._data:
            dataset = job.dataset.load()
            teachers = dataset.targets
            if isinstance(job.strategy, Transfer):
                teachers = job.strategy.source_graphs(dataset, job.setup).all
            graphs = dataset.targets + teachers
            if isinstance(job.strategy, DAGJoint):
                graphs += job.strategy.companions()
            self._data[known_as] = _Data(
                digest(_keys(graphs) + policy),
                digest(_keys(teachers)),
                sum(map(_cost, dataset.targets)),
                sum(map(_cost, teachers)) / len(teachers),
            )
        return self._data[known_as]

    def _order(
        self, config: DictConfig, data: _Data, names: dict[str, str], words: list[str]
    ) -> JobFolder:
        resolved: Any = OmegaConf.to_container(config, resolve=True)
        effective = {key: resolved[key] for key in resolved.keys() - {"threads", "output_dir"}}
        key = digest(version("graph-al"), _VERSIONS, effective, data.key)
        embeds = OmegaConf.select(config, "strategy.state.structure") == "struc2vec"
        embedded = data.key if embeds else ""

        work = config.budget.per_class * config.runs * (1 + config.curve_points / 4) * data.cost
        per_class = config.training_per_class or config.budget.per_class
        recipe = [resolved[part] for part in ("strategy", "classifier", "trainer", "seed")]
        policy = digest(recipe, per_class, data.teachers_key, embedded)
        if self._trainers.setdefault(policy, key) == key:
            work += per_class * config.strategy.get("episodes", 0) * data.training_cost

        folder = JobFolder(cache_folder("jobs") / key, work, names["dataset"], embedded)
        folder.write_order(resolved, names, words)
        return folder


def _keys(graphs: list[LabelledGraph]) -> list[str]:
    return sorted({digest(data.name, data.graph.content_key, data.labels) for data in graphs})


def _cost(data: LabelledGraph) -> float:
    graph = data.graph
    return data.task.num_classes * (graph.features.nnz + 4 * graph.adjacency.nnz + 50 * len(graph))
