"""The papers' tables of dataset statistics, measured from the files."""

from typing import Any

import numpy as np
import pandas as pd

from graph_al.data.dataset import LabelledGraph
from graph_al.data.download import MissingDataError
from graph_al.errors import UserError
from graph_al.presets import preset
from graph_al.settings import settings


@settings
class Census:
    """`published` holds, by table and dataset, values for that table's `statistics`."""

    title: str
    notes: list[str]
    statistics: dict[str, list[str]]
    published: dict[str, dict[str, list[float]]]
    dataset_settings: dict[str, dict[str, Any]]
    labels_per_class: int

    def rows(self) -> pd.DataFrame:
        names = dict.fromkeys(name for table in self.published.values() for name in table)
        measured = {name: self._measure(name) for name in names}
        rows = []
        for table, datasets in self.published.items():
            for name, values in datasets.items():
                ours, status, reason = measured[name]
                for statistic, paper in zip(self.statistics[table], values, strict=True):
                    rows.append(
                        [table, name, statistic, ours.get(statistic), paper, status, reason]
                    )
        columns = ["table", "dataset", "statistic", "ours", "paper", "status", "reason"]
        return pd.DataFrame(rows, columns=columns)

    def _measure(self, name: str) -> tuple[dict[str, float], str, str]:
        try:
            graphs = preset("dataset", name, **self.dataset_settings.get(name, {})).load().targets
        except UserError as error:
            return (
                {},
                "unavailable" if isinstance(error, MissingDataError) else "failed",
                str(error),
            )
        means = pd.DataFrame(map(self._statistics, graphs)).mean()
        return {"graphs": len(graphs), **means}, "ok", ""

    def _statistics(self, data: LabelledGraph) -> dict[str, float]:
        nodes, edges = len(data.graph), data.graph.adjacency.nnz // 2
        return {
            "nodes": nodes,
            "edges": edges,
            "edge density": np.round(2 * edges / nodes / (nodes - 1), 4),
            "features": data.graph.features.shape[1],
            "classes": data.task.num_classes,
            "label rate": np.round(self.labels_per_class * data.task.num_classes / nodes, 3),
        }
