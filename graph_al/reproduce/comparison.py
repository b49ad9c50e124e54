"""Defines experiments that score methods on graphs, as a grid of cells."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise, product, starmap
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, PositiveInt

from graph_al.presets import flatten
from graph_al.reproduce.figures.base import Plotter
from graph_al.reproduce.overrides import format_override
from graph_al.simulation.open_set import OpenSetMetric
from graph_al.utils.settings import settings

CONSTANT = "constant"  # the method and classifier of the baseline that every table includes

Axis = Literal["dataset", "method", "classifier", "budget", "metric"]
Names = Annotated[list[str], Field(min_length=1)]
Metrics = Annotated[list[Literal["micro_f1", "macro_f1"] | OpenSetMetric], Field(min_length=1)]
MeanAndStd = tuple[float | None, float | None]
_UNUSED_BY_CONSTANT = ("classifier", "protocol.early_stopping")


class CellSpec(NamedTuple):
    """Names a cell of the grid, with the Hydra overrides that make its jobs."""

    dataset: str
    method: str
    classifier: str
    overrides: list[str]


@settings
class Comparison:
    """Describes an experiment that crosses datasets, methods, classifiers and budgets.

    `conf/experiment/shared/comparison.yaml` explains the fields and holds their defaults.
    """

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

    published: dict[str, dict[str, tuple[MeanAndStd, MeanAndStd]]]
    published_runs: PositiveInt
    ranking_only: bool
    targets: dict[str, dict[str, float]]
    claims: list[tuple[str, str]]

    titles: dict[str, str]
    rows: list[Axis]
    columns: list[Axis]
    figure: Plotter | None

    stand_ins: dict[str, str]
    baselines: list[str]
    ours: list[str] | str | None
    correction: Literal["holm", "none"]
    metrics: Metrics
    curves: bool

    @property
    def our_methods(self) -> list[str]:
        """Return the methods that `ours` names, as a list."""
        return [self.ours] if isinstance(self.ours, str) else self.ours or []

    def is_ours(self, method: str, strategy_target: str) -> bool:
        """Return whether `ours` names the method or, if `ours` is null, the user wrote its code."""
        if self.ours is None:
            return method != CONSTANT and not strategy_target.startswith("graph_al.")
        return method in self.our_methods

    @property
    def varies_budget(self) -> bool:
        """Return whether any dataset is scored at more than one budget."""
        return any(len(set(self.budgets.get(dataset, []))) > 1 for dataset in self.datasets)

    def grid(self) -> Iterator[CellSpec]:
        """Yield the specification of each cell."""
        for dataset, method, classifier in self.combinations():
            sizes = sorted(set(self.budgets.get(dataset, [])))
            for budget in [[f"budget.per_class={size}"] for size in sizes] or [[]]:
                yield self.make_spec(dataset, method, classifier, budget)

    def combinations(self) -> Iterator[tuple[str, str, str]]:
        """Yield each (dataset, method, classifier) once, and last the constant predictions."""
        methods = [method for method in self.methods if method != CONSTANT]
        entries = product(self.classifiers, self.datasets, methods)
        constants = product([CONSTANT], self.datasets, [CONSTANT])
        for classifier, dataset, method in dict.fromkeys([*entries, *constants]):
            yield dataset, method, classifier

    def make_spec(self, dataset: str, method: str, classifier: str, budget: list[str]) -> CellSpec:
        """Collect a cell's overrides: the common ones, those of its variants, and last `budget`."""
        strategy = "random" if method == CONSTANT else method
        overrides = [
            *starmap(format_override, flatten(self.common)),
            *self.variants.get(dataset, [f"dataset={dataset}"]),
            *self.variants.get(method, [f"strategy={strategy}"]),
            *self.variants.get(f"{method}@{dataset}", []),
            *budget,
        ]
        if method == CONSTANT:
            overrides = [
                override
                for override in overrides
                if not override.lstrip("+").startswith(_UNUSED_BY_CONSTANT)
            ]
        chosen = [f"classifier={classifier}"]
        if classifier not in (*self.datasets, *self.methods):  # whose variant it would be
            chosen = self.variants.get(classifier, chosen)
        return CellSpec(dataset, method, classifier, [*chosen, *overrides])

    def count_runs(self, dataset: str) -> int:
        """Return the number of runs in each cell of this dataset."""
        return self.runs

    def split_seeds(self, first: int, method: str = "", dataset: str = "") -> list[range]:
        """Split a cell's seeds into blocks. A block is one job, and so trains a separate policy."""
        runs = self.count_runs(dataset)
        blocks = min(self.blocks, runs)
        size, longer = divmod(runs, blocks)
        starts = (first + block * size + min(block, longer) for block in range(blocks + 1))
        return [range(*ends) for ends in pairwise(starts)]

    def title_of(self, name: str) -> str:
        """Return the printed title of a dataset, method, classifier or metric."""
        return self.titles.get(name, name)

    def distinct_titles(self, names: Iterable[str]) -> dict[str, str]:
        """Map the names on one axis to their titles, but keep names whose titles would clash."""
        titles = {name: self.title_of(name) for name in names}
        uses = Counter(titles.values())
        return {name: title if uses[title] == 1 else name for name, title in titles.items()}


@settings
class FinishedSweep(Comparison):
    """Describes a comparison whose jobs a plain `-m` sweep has already run.

    A name is a config option followed by the settings that vary, as in `age basef=0.9`.
    """

    folder: Annotated[list[Path], Field(min_length=1)] | Path
    datasets: list[str]
    methods: list[str]
    classifiers: list[str]

    @property
    def folders(self) -> list[Path]:
        """Return `folder` as a list of paths, with ~ expanded."""
        folders = self.folder if isinstance(self.folder, list) else [self.folder]
        return [folder.expanduser() for folder in folders]

    def is_ours(self, method: str, strategy_target: str) -> bool:
        """Return whether the method is ours. Naming an option in `ours` covers all its settings."""
        option = method.partition(" ")[0]
        return option in self.our_methods or super().is_ours(method, strategy_target)

    def title_of(self, name: str) -> str:
        """Return the name's title, or else its option's title followed by the varied settings."""
        option, space, varied = name.partition(" ")
        return self.titles.get(name, self.titles.get(option, option) + space + varied)
