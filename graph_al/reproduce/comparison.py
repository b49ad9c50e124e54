"""An experiment that scores methods on graphs. `conf/experiment/shared` explains its settings."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field, PositiveInt

from graph_al.presets import conf_default, flatten
from graph_al.reproduce.cell import CONSTANT
from graph_al.reproduce.figures.base import Drawing
from graph_al.settings import settings

Axis = Literal["dataset", "method", "classifier", "budget", "metric"]
Names = Annotated[list[str], Field(min_length=1)]
MeanAndSpread = tuple[float | None, float | None]
_UNUSED = ("classifier", "protocol.early_stopping")  # by the constant prediction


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

    stand_ins: dict[str, str] = conf_default("experiment", "shared/comparison", "stand_ins")
    baselines: list[str] = conf_default("experiment", "shared/comparison", "baselines")

    @property
    def varies_budget(self) -> bool:
        return any(len(set(self.budgets.get(dataset, []))) > 1 for dataset in self.datasets)

    def grid(self) -> Iterator[Place]:
        for dataset, method, classifier in self.contestants():
            sizes = sorted(set(self.budgets.get(dataset, [])))
            for budget in [[f"budget.per_class={size}"] for size in sizes] or [[]]:
                yield self.place(dataset, method, classifier, budget)

    def contestants(self) -> Iterator[tuple[str, str, str]]:
        """Each dataset, method and classifier, once; and last the constant prediction."""
        methods = [method for method in self.methods if method != CONSTANT]
        entries = product(self.classifiers, self.datasets, methods)
        constants = product([CONSTANT], self.datasets, [CONSTANT])
        for classifier, dataset, method in dict.fromkeys([*entries, *constants]):
            yield dataset, method, classifier

    def place(self, dataset: str, method: str, classifier: str, budget: list[str]) -> Place:
        strategy = "random" if method == CONSTANT else method
        overrides = [
            *(f"{key}={value}" for key, value in flatten(self.common)),
            *self.variants.get(dataset, [f"dataset={dataset}"]),
            *self.variants.get(method, [f"strategy={strategy}"]),
            *self.variants.get(f"{method}@{dataset}", []),
            *budget,
        ]
        if method == CONSTANT:
            overrides = [word for word in overrides if not word.lstrip("+").startswith(_UNUSED)]
        return Place(dataset, method, classifier, [f"classifier={classifier}", *overrides])

    def seeds(self, first: int, method: str = "") -> list[range]:
        """The seeds of the runs, block by block. A block is one job, with a policy of its own."""
        blocks = np.array_split(np.arange(first, first + self.runs), min(self.blocks, self.runs))
        return [range(block[0], block[-1] + 1) for block in blocks]

    def title_of(self, name: str) -> str:
        return self.titles.get(name, name)

    def distinct_titles(self, names: Iterable[str]) -> dict[str, str]:
        """Titles for the names of one axis. Those that would share a title keep their names."""
        titles = {name: self.title_of(name) for name in names}
        uses = Counter(titles.values())
        return {name: title if uses[title] == 1 else name for name, title in titles.items()}
