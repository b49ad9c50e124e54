"""Show a project's status as text for the terminal, or write it as an HTML page."""

from pathlib import Path

from tabulate import tabulate

from graph_al.cli.label_text import options_to_flags
from graph_al.display.status import Wording, describe_status
from graph_al.project import Project, Status

_CURVE_STEPS = 30
_WORDING = Wording(
    format_options=options_to_flags,
    no_answers_advice="Run next for the first nodes to label.",
    audit_advice="To measure it, label a random batch: next --audit -n 50.",
    end_audit_advice="To stop early and release its nodes, run end-audit.",
)


def format_status(status: Status) -> str:
    """Return the status as plain text, with unprintable cells escaped."""
    paragraphs = []
    for text, table in describe_status(status, _WORDING):
        rows = [[cell if cell.isprintable() else repr(cell) for cell in row] for row in table or []]
        paragraphs.append(f"{text}\n{tabulate(rows, 'firstrow', disable_numparse=True)}".rstrip())
    return "\n\n".join(paragraphs)


def write_status_page(project: Project, path: Path) -> Status:
    """Write the status as one HTML file without scripts or linked files, and return it."""
    from graph_al.display.rendering import load_templates
    from graph_al.exchange.safe_output import check_output, write_output

    check_output(project, path, (".html",))
    sketch, status = project.sketch(), project.status(_CURVE_STEPS)
    template = load_templates("graph_al.cli").get_template("status.html.jinja")
    name, paragraphs = project.folder.name, describe_status(status, _WORDING)
    page = template.render(name=name, status=status, paragraphs=paragraphs, sketch=sketch)
    write_output(project, path, "status", lambda file: file.write_text(page, "utf-8", "replace"))
    return status
