"""An experiment that scores methods on graphs. `conf/experiment/shared` explains its settings."""

from collections.abc import Iterator
from itertools import product
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field, PositiveInt

from graph_al.presets import flatten
from graph_al.reproduce.figures.base import Drawing
from graph_al.settings import settings

Axis = Literal["dataset", "method", "classifier", "budget", "metric"]
Names = Annotated[list[str], Field(min_length=1)]
MeanAndSpread = tuple[float | None, float | None]


class Place(NamedTuple):
    """A cell of the grid, with the overrides that make its jobs."""

    dataset: str
    method: str
    classifier: str
    overrides: list[str]


@settings
class Comparison:
    title: str
    notes: list[str]

    datasets: Names
    methods: Names
    classifiers: Names
    budgets: dict[str, list[PositiveInt]]
    variants: dict[str, list[str]]
    common: dict[str, Any]
    runs: PositiveInt
    blocks: PositiveInt
    score: Literal["final", "curve"]

    published: dict[str, dict[str, tuple[MeanAndSpread, MeanAndSpread]]]
    published_runs: PositiveInt
    ranking_only: bool
    targets: dict[str, dict[str, float]]
    claims: list[tuple[str, str]]

    titles: dict[str, str]
    rows: list[Axis]
    columns: list[Axis]
    figure: Drawing | None

    def grid(self) -> Iterator[Place]:
        for classifier, dataset in product(self.classifiers, self.datasets):
            budgets = [[f"budget.per_class={size}"] for size in self.budgets.get(dataset, [])]
            for budget, method in product(budgets or [[]], self.methods):
                yield self.place(dataset, method, classifier, budget)

    def place(self, dataset: str, method: str, classifier: str, budget: list[str]) -> Place:
        overrides = [
            f"classifier={classifier}",
            *(f"{key}={value}" for key, value in flatten(self.common)),
            *self.variants.get(dataset, [f"dataset={dataset}"]),
            *self.variants.get(method, [f"strategy={method}"]),
            *self.variants.get(f"{method}@{dataset}", []),
            *budget,
        ]
        return Place(dataset, method, classifier, overrides)

    def seeds(self, first: int) -> list[range]:
        """The seeds of the runs, block by block. A block is one job, with a policy of its own."""
        blocks = np.array_split(np.arange(first, first + self.runs), min(self.blocks, self.runs))
        return [range(block[0], block[-1] + 1) for block in blocks]

    def title_of(self, name: str) -> str:
        return self.titles.get(name, name)
