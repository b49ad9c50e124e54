"""The status as one HTML page that needs no other file and runs no script."""

from pathlib import Path

from graph_al.cli.status_text import TERMINAL
from graph_al.display.drawing import templates
from graph_al.display.status import sections
from graph_al.exchange.overwriting import check_output, write_output
from graph_al.project.project import Project
from graph_al.project.reports.status import Status

_STEPS_DRAWN = 30


def write_page(project: Project, path: Path) -> Status:
    check_output(project, path, (".html",))
    sketch, status = project.sketch(), project.status(_STEPS_DRAWN)
    template = templates("graph_al.cli").get_template("status.html.jinja")
    page = template.render(
        name=project.folder.name, status=status, sections=sections(status, TERMINAL), sketch=sketch
    )
    write_output(
        project, path, "status", lambda scratch: scratch.write_text(page, "utf-8", "replace")
    )
    return status
