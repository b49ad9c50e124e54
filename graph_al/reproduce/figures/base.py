"""What figures share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from matplotlib.figure import Figure

from graph_al.data.dataset import LabelledGraph
from graph_al.experiment.runs import replay
from graph_al.experiment.tracked import build_job
from graph_al.reproduce.cell import Cell
from graph_al.simulation import Simulation

Titles = Callable[[str], str]


class Drawing(ABC):
    @abstractmethod
    def draw(self, cells: Sequence[Cell], title_of: Titles) -> Figure:
        """`cells` all have results, and there is at least one."""


def panels(rows: int, columns: int, width: float, height: float) -> tuple[Figure, Any]:
    """A figure wide enough for its title, and its (rows, columns) axes."""
    figure = Figure((max(columns * width, 9), rows * height + 0.5), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def first_run(cell: Cell) -> tuple[LabelledGraph, Simulation]:
    """The cell's first run, ready to be played again."""
    job, run = build_job(cell.jobs[0].read_order()[0]), cell.results[0]["runs"][0]
    data = job.dataset.load().targets[0]
    return data, replay(job.setup, data, data.graph.positions(run["queried"]), run["seed"])
