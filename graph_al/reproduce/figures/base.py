"""Defines an experiment's `figure`. It imports quickly, so that settings can be checked early."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from graph_al.reproduce.cell import Cell

TitleLookup = Callable[[str], str]


class Plotter(ABC):
    """Draws one kind of figure from an experiment's cells."""

    @abstractmethod
    def draw(self, cells: Sequence["Cell"], title_of: TitleLookup) -> "Figure":
        """Draw at least one cell, all with results. `title_of` maps a name to its printed title."""
