"""`report.html`: one page that needs no other file."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from graph_al.experiment.tracking import run_address
from graph_al.reproduce.planning.request import Request
from graph_al.reproduce.reports.markup import as_html


@dataclass
class Section:
    """One experiment's part of the report. `problems` lists places by status and reason."""

    name: str
    title: str
    notes: list[str]
    table: pd.DataFrame
    scores: pd.DataFrame | None = None
    tests: pd.DataFrame | None = None
    across: pd.DataFrame | None = None  # the tests across graphs
    pictures: dict[Path, str] = field(default_factory=dict)  # each with its legend
    legend: str = ""
    caveats: list[str] = field(default_factory=list)  # on the data; they go wherever the table does
    problems: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    failures: int = 0

    def note_outcome(self, place: str, status: str, reason: str) -> None:
        self.failures += status == "failed"
        if status != "ok" and place not in self.problems.setdefault((status, reason), []):
            self.problems[status, reason].append(place)


def warning(request: Request, brief: bool = False) -> str:
    """What a reader must know before quoting the figures, if anything."""
    if request.as_published:
        return ""
    cause = "Quick mode" if request.quick else "Changed settings"
    details = ["few runs, and policies all but untrained"] * request.quick
    details += [] if brief else request.changes
    listed = f" ({', '.join(details)})" if details else ""
    return f"{cause}{listed}: not comparable with published figures."


def write_report(sections: Sequence[Section], request: Request, path: Path) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {
        "shown": _shown,
        "base64": lambda picture: base64.b64encode(picture.read_bytes()).decode(),
        "records": _records,
        "as_html": as_html,
        "run_address": run_address,
    }
    page = environment.get_template("report.html.jinja").render(
        sections=sections,
        published=any(_has(each.scores, "paper_mean") for each in sections),
        has=_has,
        command=request.command,
        warning=warning(request),
        version=version("graph-al"),
    )
    path.write_text(page, "utf-8")


def _has(frame: pd.DataFrame | None, column: str) -> bool:
    return frame is not None and bool(frame[column].notna().any())


def _shown(value: Any, form: str = "") -> str:
    return "" if pd.isna(value) else format(value, form)


def _records(frame: pd.DataFrame | None) -> list[Any]:
    return [] if frame is None else list(frame.itertuples())
