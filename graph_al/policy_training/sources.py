"""The graphs that a transferred strategy learns from."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

from hydra import compose
from hydra.core.global_hydra import GlobalHydra
from omegaconf import OmegaConf

from graph_al.data.dataset import Dataset, LabelledGraph
from graph_al.presets import build, names, preset, read
from graph_al.simulation.run import Setup
from graph_al.utils.errors import UserError, reading
from graph_al.utils.settings import settings

GRAPH_SELECTORS = ("sources", "fallback_sources", "other_targets")  # settings that name graphs

log = logging.getLogger(__name__)


class SourceGraphs(NamedTuple):
    training: list[LabelledGraph]
    validation: list[LabelledGraph]  # the training graphs again, where a family sets none aside

    @property
    def all(self) -> list[LabelledGraph]:
        return list(dict.fromkeys(self.training + self.validation))

    def require_queries(self, setup: Setup) -> None:
        for data in self.training:
            classes = data.task.num_classes
            if setup.budget.labels(classes) <= setup.protocol.initial_per_class * classes:
                raise UserError(f"The initial labels use up the budget on {data.name}. Raise it.")


@settings
class Transfer:
    """`sources` are dataset names, npz or YAML files. A family stands for its training graphs."""

    sources: list[str] | str | None
    fallback_sources: list[str]

    def source_graphs(self, dataset: Dataset, setup: Setup) -> SourceGraphs:
        if self.sources is not None:
            given = [self.sources] if isinstance(self.sources, str) else self.sources
            origins = [load_named(name) for name in dict.fromkeys(given)]
        elif dataset.sources:
            origins = [dataset]
        else:
            origins = [load_named(name) for name in self.fallback_sources]
            origins = [origin for origin in origins if not _scored(origin.targets[0], dataset)]

        training = [data for origin in origins for data in origin.sources or origin.targets]
        validation = [
            data
            for origin in origins
            for data in origin.validation or origin.sources or origin.targets
        ]
        if not training:
            raise UserError("There is no source graph. Name some with strategy.sources=[a,b].")
        graphs = SourceGraphs(training, validation)
        for data in graphs.all:
            if _scored(data, dataset):
                raise UserError(
                    f"The source {data.name} is a graph that is being scored. Choose other "
                    "strategy.sources, or use strategy=dag_single to train on the graph itself."
                )
            setup.protocol.check(data, setup.budget)
        log.info("Source graphs: %s", ", ".join(data.name for data in training))
        return graphs


def load_named(name: str) -> Dataset:
    if Path(name).suffix.lower() == ".npz":
        return preset("dataset", "npz", path=name).load()
    if Path(name).suffix.lower() in (".yaml", ".yml"):
        with reading(name, "It needs the settings of dataset=files, such as edges and nodes."):
            own: Any = OmegaConf.to_container(OmegaConf.load(name))
        own.pop("defaults", None)
        return build("dataset", {"_target_": read("dataset", "files")._target_} | own).load()
    if name not in names("dataset") and GlobalHydra().is_initialized():
        # The user's own configs, from --config-dir.
        return build("dataset", compose("config", [f"dataset={name}"]).dataset).load()
    return preset("dataset", name).load()


def _scored(data: LabelledGraph, dataset: Dataset) -> bool:
    return any(data.signature == target.signature for target in dataset.targets)
