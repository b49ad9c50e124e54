"""Measures the datasets' sizes, for comparison with the papers' tables of statistics."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from graph_al.data.dataset import Dataset, LabelledGraph
from graph_al.data.download import MissingDataError
from graph_al.presets import preset
from graph_al.utils.errors import UserError
from graph_al.utils.settings import settings


@settings
class DatasetStatistics:
    """Describes an experiment that counts nodes, edges and the like, and runs no job.

    `statistics` names the columns of each published table, and `published` holds their values by
    table and dataset. `dataset_settings` changes a dataset's settings before it is loaded.
    """

    title: str
    notes: list[str]
    statistics: dict[str, list[str]]
    published: dict[str, dict[str, list[float]]]
    dataset_settings: dict[str, dict[str, Any]]
    labels_per_class: int
    stand_ins: dict[str, str]

    def measure(self) -> pd.DataFrame:
        """Return a row for each table, dataset and statistic, with our value and the paper's."""
        names = dict.fromkeys(name for table in self.published.values() for name in table)
        measured = {name: self._measure_dataset(name) for name in names}
        rows = []
        for table, datasets in self.published.items():
            for name, values in datasets.items():
                measured_name, ours, *outcome = measured[name]
                for statistic, paper in zip(self.statistics[table], values, strict=True):
                    rows.append(
                        [table, measured_name, statistic, ours.get(statistic), paper, *outcome]
                    )
        columns = ["table", "dataset", "statistic", "ours", "paper", "status", "reason", "note"]
        return pd.DataFrame(rows, columns=columns)

    def _measure_dataset(self, name: str) -> tuple[str, dict[str, float], str, str, str]:
        """Return the loaded dataset's name, mean statistics, status, reason and note."""
        try:
            dataset = self._load(name)
        except UserError as error:
            status = "unavailable" if isinstance(error, MissingDataError) else "failed"
            return name, {}, status, str(error), ""
        means = pd.DataFrame(map(self._measure_graph, dataset.targets)).mean()
        return dataset.name, {"graphs": len(dataset.targets), **means}, "ok", "", dataset.note

    def _load(self, name: str) -> Dataset:
        """Load a dataset or, if its data is missing, its stand-in."""
        changes = self.dataset_settings.get(name, {})
        try:
            return preset("dataset", name, **changes).load()
        except MissingDataError:
            if name in self.stand_ins:
                with suppress(MissingDataError):
                    return preset("dataset", self.stand_ins[name], **changes).load()
            raise

    def _measure_graph(self, data: LabelledGraph) -> dict[str, float]:
        nodes, edges = len(data.graph), data.graph.adjacency.nnz // 2
        return {
            "nodes": nodes,
            "edges": edges,
            "edge density": np.round(2 * edges / nodes / (nodes - 1), 4),
            "features": data.graph.features.shape[1],
            "classes": data.task.num_classes,
            "label rate": np.round(self.labels_per_class * data.task.num_classes / nodes, 3),
        }
