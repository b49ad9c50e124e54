"""What figures share."""

from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from graph_al.data.dataset import LabelledGraph
from graph_al.experiment.runs import replay
from graph_al.experiment.tracked import build_job
from graph_al.reproduce.planning.cell import Cell
from graph_al.simulation.run import Simulation


def panels(
    rows: int, columns: int, width: float, height: float, least_width: float = 9
) -> tuple[Figure, Any]:
    """A figure, by default wide enough for a title, and its (rows, columns) axes."""
    figure = Figure((max(columns * width, least_width), rows * height + 0.5), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def literal(text: str) -> str:
    """Text that Matplotlib will not take for a formula."""
    return text.replace("$", r"\$")


def save(figure: Figure, stem: Path, title: str, warning: str) -> Path:
    """Write a PDF, which has only the warning above it as a paper has captions, and a PNG."""
    if warning:
        figure.suptitle(warning, parse_math=False, wrap=True)
    with rc_context({"pdf.fonttype": 42}):  # publishers refuse the default, Type 3
        figure.savefig(Path(f"{stem}.pdf"))
    figure.suptitle(f"{title}. {warning}".strip(), parse_math=False, wrap=True)
    figure.savefig(picture := Path(f"{stem}.png"), dpi=120)
    return picture


def first_run(cell: Cell) -> tuple[LabelledGraph, Simulation]:
    """The cell's first run, ready to be played again."""
    job, run = build_job(cell.jobs[0].read_order()[0]), cell.results[0]["runs"][0]
    data = job.dataset.load().targets[0]
    return data, replay(job.setup, data, data.graph.positions(run["queried"]), run["seed"])
