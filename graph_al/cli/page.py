"""The status as one HTML page that needs no other file and runs no script."""

from pathlib import Path

import jinja2

from graph_al.cli.status_text import sections
from graph_al.exchange.overwriting import check_output, write_output
from graph_al.ingest.classes import written
from graph_al.project.project import Project
from graph_al.project.status import Status

_STEPS_DRAWN = 30
_GOLDEN_ANGLE = 137.5  # hues this far apart stay distinct for many classes


def write_page(project: Project, path: Path) -> Status:
    check_output(project, path, (".html",))
    sketch, status = project.sketch(), project.status(_STEPS_DRAWN)
    colours = {
        name: f"hsl({(210 + place * _GOLDEN_ANGLE) % 360:.0f} 65% 45%)"
        for place, name in enumerate(status.classes)
    }
    template = Path(__file__).with_name("page.html.jinja").read_text("utf-8")
    engine = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    page = engine.from_string(template).render(
        name=project.folder.name,
        status=status,
        sections=sections(status),
        colours=colours,
        most=max(status.labelled, *(step.labels for step in status.steps)),
        moves=[step for step in status.steps if step.moved is not None],
        sketch=sketch,
        written=written,
    )
    write_output(
        project, path, "status", lambda scratch: scratch.write_text(page, "utf-8", "replace")
    )
    return status
