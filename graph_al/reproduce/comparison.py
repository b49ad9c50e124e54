"""An experiment that scores methods on graphs. `conf/experiment/shared` explains its settings."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise, product
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, PositiveInt

from graph_al.presets import conf_default, flatten
from graph_al.reproduce.figures.base import Drawing
from graph_al.utils.settings import settings

CONSTANT = "constant"  # the method, and the classifier, of the row that every table has

Axis = Literal["dataset", "method", "classifier", "budget", "metric"]
Names = Annotated[list[str], Field(min_length=1)]
Metrics = Annotated[list[Literal["micro_f1", "macro_f1"]], Field(min_length=1)]
MeanAndSpread = tuple[float | None, float | None]
_UNUSED = ("classifier", "protocol.early_stopping")  # by the constant prediction
_shared = partial(conf_default, "experiment", "shared/comparison")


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

    stand_ins: dict[str, str] = _shared("stand_ins")
    baselines: list[str] = _shared("baselines")
    ours: list[str] | str | None = _shared("ours")
    correction: Literal["holm", "none"] = _shared("correction")
    metrics: Metrics = _shared("metrics")
    curves: bool = _shared("curves")

    @property
    def own_names(self) -> list[str]:
        return [self.ours] if isinstance(self.ours, str) else self.ours or []

    def is_own(self, method: str, strategy_target: str) -> bool:
        """Whether `ours` names the method or, without that key, its code is the user's."""
        if self.ours is None:
            return method != CONSTANT and not strategy_target.startswith("graph_al.")
        return method in self.own_names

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
            *(f"{key}={'null' if value is None else value}" for key, value in flatten(self.common)),
            *self.variants.get(dataset, [f"dataset={dataset}"]),
            *self.variants.get(method, [f"strategy={strategy}"]),
            *self.variants.get(f"{method}@{dataset}", []),
            *budget,
        ]
        if method == CONSTANT:
            overrides = [word for word in overrides if not word.lstrip("+").startswith(_UNUSED)]
        return Place(dataset, method, classifier, [f"classifier={classifier}", *overrides])

    def runs_of(self, dataset: str) -> int:
        return self.runs

    def seeds(self, first: int, method: str = "", dataset: str = "") -> list[range]:
        """The seeds of the runs, block by block. A block is one job, with a policy of its own."""
        runs = self.runs_of(dataset)
        blocks = min(self.blocks, runs)
        size, longer = divmod(runs, blocks)
        starts = (first + block * size + min(block, longer) for block in range(blocks + 1))
        return [range(*ends) for ends in pairwise(starts)]

    def title_of(self, name: str) -> str:
        return self.titles.get(name, name)

    def distinct_titles(self, names: Iterable[str]) -> dict[str, str]:
        """Titles for the names of one axis. Those that would share a title keep their names."""
        titles = {name: self.title_of(name) for name in names}
        uses = Counter(titles.values())
        return {name: title if uses[title] == 1 else name for name, title in titles.items()}


@settings
class Sweep(Comparison):
    """A comparison whose jobs a plain `-m` sweep has run already.

    Its names are options followed by the settings that vary, as in `age basef=0.9`.
    """

    folder: Annotated[list[Path], Field(min_length=1)] | Path
    datasets: list[str]
    methods: list[str]
    classifiers: list[str]

    @property
    def folders(self) -> list[Path]:
        given = self.folder if isinstance(self.folder, list) else [self.folder]
        return [folder.expanduser() for folder in given]

    def is_own(self, method: str, strategy_target: str) -> bool:
        option = method.partition(" ")[0]
        return option in self.own_names or super().is_own(method, strategy_target)

    def title_of(self, name: str) -> str:
        option, space, varied = name.partition(" ")
        return self.titles.get(name, self.titles.get(option, option) + space + varied)
