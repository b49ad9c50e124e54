"""Every strategy on every graph. `conf/experiment/leaderboard.yaml` explains its settings."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from pydantic import Field, PositiveInt

from graph_al.reproduce.comparison import Comparison, Place
from graph_al.settings import settings

if TYPE_CHECKING:
    from graph_al.reproduce.cell import Cell


@settings
class Leaderboard(Comparison):
    per_class: Annotated[list[PositiveInt], Field(min_length=1)]
    planned: list[str]
    only_on: dict[str, list[str]]
    never_on: dict[str, list[str]]
    highlighted: list[str]

    @property
    def varies_budget(self) -> bool:
        return True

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
