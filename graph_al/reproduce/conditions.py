"""An experiment whose rows each pose another task, and measure what matters in it."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from graph_al.reproduce.comparison import Comparison, Names, Place
from graph_al.reproduce.reports.tables import pivot
from graph_al.utils.errors import unknown
from graph_al.utils.settings import settings

if TYPE_CHECKING:
    from graph_al.reproduce.planning.cell import Cell

Measure = Literal[
    "accuracy",
    "calibration error",
    "rare F1",
    "average precision",
    "found",
    "last annotator",
    "others",
]
_ON_THE_CURVE = {"accuracy": "micro_f1", "calibration error": "calibration_error"}
# Of a run's record. The rare class is the last one, and so is the annotator who errs.
_AT_THE_END: dict[str, Callable[[dict[str, Any]], float]] = {
    "rare F1": lambda run: 100 * (run["per_class"][-1]["f1"] or 0),
    "average precision": lambda run: 100 * (run["per_class"][-1]["average_precision"] or 0),
    "found": lambda run: run["found"][-1],
    "last annotator": lambda run: 100 * [*run["reliabilities"].values()][-1],
    "others": lambda run: 100 * min([*run["reliabilities"].values()][:-1]),
}
_COLUMNS = ["condition", "measure", "labels", "dataset", "mean", "std", "runs", "status"]


@settings
class Condition:
    """Jobs with these overrides on each dataset, under the experiment's `common` ones."""

    datasets: Names
    overrides: list[str]
    measures: list[Measure]
    repeats: PositiveInt = 1  # times the experiment's runs


@settings
class Conditions(Comparison):
    """Its `methods` name `conditions`, each of which runs on those of its datasets that are among
    the experiment's."""

    conditions: dict[str, Condition]

    def grid(self) -> Iterator[Place]:
        for name in self.methods:
            if name not in self.conditions:
                raise unknown("condition", name, self.conditions)
            own = self.conditions[name]
            for dataset in (each for each in own.datasets if each in self.datasets):
                place = self.place(dataset, "lookahead", self.classifiers[0], own.overrides)
                changes = (word.partition("=") for word in place.overrides)
                last = {key: key + sign + value for key, sign, value in changes}
                classifier = last["classifier"].partition("=")[2]
                yield Place(dataset, name, classifier, list(last.values()))

    def seeds(self, first: int, method: str = "", dataset: str = "") -> list[range]:
        return [range(first, first + self.runs * self.conditions[method].repeats)]

    def measurements(self, cells: list["Cell"]) -> pd.DataFrame:
        """A row for each cell, measure and number of labels."""
        rows = []
        for cell in cells:
            for measure in self.conditions[cell.method].measures:
                for labels, values in _values(cell, measure):
                    spread = (np.mean(values), np.std(values)) if values else (np.nan, np.nan)
                    place = cell.method, measure, labels, cell.dataset
                    rows.append([*place, *spread, len(values), cell.status])
        return pd.DataFrame(rows, columns=_COLUMNS).astype({"labels": "Int64"})


def conditions_table(rows: pd.DataFrame, title_of: Callable[[str], str]) -> pd.DataFrame:
    shown = rows.assign(
        entry=[
            f"{own.mean:.1f} ± {own.std:.1f}" if own.status == "ok" else own.status
            for own in rows.itertuples()
        ],
        condition=rows.condition.map(title_of),
        labels=rows.labels.astype("string").fillna(""),
        dataset=rows.dataset.map(title_of),
    )
    return pivot(shown, ["condition", "dataset", "labels"], ["measure"])


def _values(cell: "Cell", measure: str) -> Iterator[tuple[int | None, list[float]]]:
    if not cell.results:
        yield cell.labels, []
    elif measure in _ON_THE_CURVE:
        for labels, values in cell.curves(_ON_THE_CURVE[measure]).items():
            yield labels, values.tolist()
    else:
        runs = (run for results in cell.results for run in results["runs"])
        yield cell.labels, list(map(_AT_THE_END[measure], runs))
