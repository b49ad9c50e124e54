"""Writes `report.html`, a single page that needs no other file."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from graph_al.experiment.mlflow_store import build_run_url
from graph_al.reproduce.planning.request import ReproduceRequest
from graph_al.reproduce.reports.markup import as_html, format_value


@dataclass
class ReportSection:
    """Holds one part of the report, usually an experiment's table, figures and tests.

    `scores`, `tests` and `across_graphs` are its rows of the three CSV files, and `problems` lists
    the cells without results by (status, reason).
    """

    name: str
    title: str
    notes: list[str]
    table: pd.DataFrame
    scores: pd.DataFrame | None = None
    tests: pd.DataFrame | None = None
    across_graphs: pd.DataFrame | None = None
    images: dict[Path, str] = field(default_factory=dict)  # each with its legend
    legend: str = ""
    caveats: list[str] = field(default_factory=list)  # on the data; shown wherever the table is
    problems: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    failures: int = 0

    def record_status(self, cell_name: str, status: str, reason: str) -> None:
        """Count the cell if it failed, and list it among the problems unless its status is "ok"."""
        self.failures += status == "failed"
        if status != "ok" and cell_name not in self.problems.setdefault((status, reason), []):
            self.problems[status, reason].append(cell_name)


def format_warning(request: ReproduceRequest, brief: bool = False) -> str:
    """Return why the scores cannot be compared with published ones, or "" if they can.

    With `brief`, the changed settings are not listed.
    """
    if request.as_published:
        return ""
    cause = "Quick mode" if request.quick else "Changed settings"
    details = ["few runs, and policies all but untrained"] * request.quick
    details += [] if brief else request.changes
    listed = f" ({', '.join(details)})" if details else ""
    return f"{cause}{listed}: not comparable with published figures."


def write_report(sections: Sequence[ReportSection], request: ReproduceRequest, path: Path) -> None:
    """Render the sections into one HTML file, with their images embedded."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {
        "format_value": format_value,
        "base64": lambda image: base64.b64encode(image.read_bytes()).decode(),
        "rows": _list_rows,
        "as_html": as_html,
        "run_address": build_run_url,
    }
    page = environment.get_template("report.html.jinja").render(
        sections=sections,
        published=any(_has_values(section.scores, "paper_mean") for section in sections),
        has=_has_values,
        command=request.command,
        warning=format_warning(request),
        version=version("graph-al"),
    )
    path.write_text(page, "utf-8")


def _has_values(frame: pd.DataFrame | None, column: str) -> bool:
    return frame is not None and bool(frame[column].notna().any())


def _list_rows(frame: pd.DataFrame | None) -> list[Any]:
    return [] if frame is None else list(frame.itertuples())
