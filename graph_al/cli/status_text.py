"""A project's status, for the terminal."""

from tabulate import tabulate

from graph_al.cli.label_text import with_flags
from graph_al.display.status import Front, sections
from graph_al.project.reports.status import Status

TERMINAL = Front(
    options=with_flags,
    first_step="Run next for the first nodes to label.",
    audit_step="To measure it, label a random batch: next --audit -n 50.",
)


def as_text(status: Status) -> str:
    blocks = []
    for text, table in sections(status, TERMINAL):
        rows = [[own if own.isprintable() else repr(own) for own in row] for row in table or []]
        blocks.append(f"{text}\n{tabulate(rows, 'firstrow', disable_numparse=True)}".rstrip())
    return "\n\n".join(blocks)
