"""Every strategy on every graph. `conf/experiment/leaderboard.yaml` explains its settings."""

from collections.abc import Iterator
from dataclasses import field
from typing import TYPE_CHECKING, Annotated

from pydantic import Field, PositiveInt

from graph_al.reproduce.comparison import Comparison, Place
from graph_al.utils.settings import settings

if TYPE_CHECKING:
    from graph_al.reproduce.planning.cell import Cell

_COSTLY_DIVISOR = 4


@settings
class Leaderboard(Comparison):
    per_class: Annotated[list[PositiveInt], Field(min_length=1)]
    planned: list[str]
    only_on: dict[str, list[str]]
    never_on: dict[str, list[str]]
    highlighted: list[str]
    costly: list[str] = field(default_factory=list)
    untuned: list[str] = field(default_factory=list)
    departures: dict[str, str] = field(default_factory=dict)

    @property
    def varies_budget(self) -> bool:
        return True

    def title_of(self, name: str) -> str:
        return super().title_of(name) + " †" * (name in self.departures)

    @property
    def departure_notes(self) -> list[str]:
        """How each marked row differs from its paper's method."""
        listed = (name for name in self.departures if name in self.methods)
        return [f"{self.title_of(name)}: {self.departures[name]}" for name in listed]

    def runs_of(self, dataset: str) -> int:
        fewer = min(max(self.runs // _COSTLY_DIVISOR, 2), self.runs)
        return fewer if dataset in self.costly else self.runs

    def grid(self) -> Iterator[Place]:
        sizes = sorted(set(self.per_class))
        whole_curve = [f"budget.per_class={sizes[-1]}", f"curve_per_class={sizes}"]
        for dataset, method, classifier in self.contestants():
            admitted = dataset in self.only_on.get(method, [dataset])
            if not admitted or dataset in self.never_on.get(method, []):
                continue
            apart = [[f"budget.per_class={size}"] for size in sizes]
            for budget in apart if method in self.planned else [whole_curve]:
                yield self.place(dataset, method, classifier, budget)

    def at_each_budget(self, cells: list["Cell"]) -> list["Cell"]:
        """A sequential strategy's run to the largest budget passes through all the others."""
        expanded = []
        for cell in cells:
            if cell.method in self.planned:
                expanded.append(cell)
            else:
                expanded += map(cell.at_budget, sorted(set(self.per_class)))
        return expanded
