"""An experiment that scores methods on graphs. `conf/experiment/shared` explains its settings."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, PositiveInt

from graph_al.presets import flatten
from graph_al.reproduce.figures.base import Drawing
from graph_al.settings import settings

Axis = Literal["dataset", "method", "budget", "metric"]
Names = Annotated[list[str], Field(min_length=1)]
MeanAndSpread = tuple[float, float | None]


@settings
class Comparison:
    title: str
    notes: list[str]

    datasets: Names
    methods: Names
    classifier: str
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

    def grid(self) -> Iterator[tuple[str, str, list[str]]]:
        """Each cell's dataset and method, with the overrides that make its jobs."""
        for dataset in self.datasets:
            budgets = [[f"budget.per_class={size}"] for size in self.budgets.get(dataset, [])]
            for budget in budgets or [[]]:
                for method in self.methods:
                    overrides = [
                        f"classifier={self.classifier}",
                        *(f"{key}={value}" for key, value in flatten(self.common)),
                        *self.variants.get(dataset, [f"dataset={dataset}"]),
                        *self.variants.get(method, [f"strategy={method}"]),
                        *self.variants.get(f"{method}@{dataset}", []),
                        *budget,
                    ]
                    yield dataset, method, overrides

    def seeds(self, first: int) -> list[range]:
        """The seeds of the runs, block by block. A block is one job, with a policy of its own."""
        blocks = np.array_split(np.arange(first, first + self.runs), min(self.blocks, self.runs))
        return [range(block[0], block[-1] + 1) for block in blocks]

    def title_of(self, name: str) -> str:
        return self.titles.get(name, name)
