"""What an experiment's `figure` is. It is quick to import, so that settings are checked early."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from graph_al.reproduce.planning.cell import Cell

Titles = Callable[[str], str]


class Drawing(ABC):
    @abstractmethod
    def draw(self, cells: Sequence["Cell"], title_of: Titles) -> "Figure":
        """`cells` all have results, and there is at least one."""
