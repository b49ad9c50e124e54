"""A file is replaced only if the project wrote it and it is unchanged, or all that was typed in it
has been added."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from graph_al.errors import UserError
from graph_al.exchange.sheet import NODE_NAMES, NOTE_NAMES, Sheet
from graph_al.files import file_digest, written_whole
from graph_al.ingest.classes import SKIP
from graph_al.ingest.names import SHEET_NAMES, plain_name
from graph_al.ingest.spelling import loose, unescaped
from graph_al.ingest.table import Table
from graph_al.project.project import Project
from graph_al.project.state import State

_OUR_COLUMNS = {*SHEET_NAMES, *NODE_NAMES, *NOTE_NAMES, "time"}


def check_output(project: Project, path: Path, suffixes: tuple[str, ...]) -> None:
    """Raise a `UserError` unless the project can write to `path` without any loss."""
    if path.suffix.lower() not in suffixes:
        raise UserError(f"Cannot write {path}: its name must end in {' or '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise UserError(f"Cannot write {path}: there is no folder {path.parent}. Make it first.")
    state = project.store.state()
    is_ours = (
        not path.exists() or not path.stat().st_size or file_digest(path) in state.history.written
    )
    if not is_ours and (loss := _loss(state, path)):
        raise UserError(f"{path} {loss}, or choose another `out`.")


def write_output(
    project: Project,
    path: Path,
    holds: str,
    write: Callable[[Path], object],
    keep: Callable[[str], None] | None = None,
) -> None:
    """`write` fills a scratch file. `keep` gets its checksum, to store what goes with it."""
    with written_whole(path) as scratch:
        write(scratch)
        check_output(project, path, (path.suffix.lower(),))  # it may have been saved meanwhile
        checksum = file_digest(scratch)
        if not os.access(project.folder, os.W_OK):
            return
        if keep:
            keep(checksum)
        if checksum not in project.store.state().history.written:
            project.store.record("file", {"sha256": checksum, "holds": holds})


def _loss(state: State, path: Path) -> str | None:
    try:
        sheet = Sheet.read(path)
    except UserError:
        return "exists and is not a sheet of this project. Move it"
    own = {plain_name(name) for name in state.version.description["shown"]}
    for table in sheet.tabs.values():
        names = {plain_name(name) for name in table.header or [] if not name.startswith("p:")}
        # A node table may have ids and labels too, beside columns that exist nowhere else.
        if not names & {"rank", "source"} and names - _OUR_COLUMNS:
            return "exists and is not a sheet of this project. Move it"
        if others := names - _OUR_COLUMNS - own:
            return f"has a column {min(others)!r} that the project does not keep. Move the file"
    options = {*map(loose, (*state.history.classes.names, *state.history.classes.former, SKIP))}
    for tab, table in sheet.others.items():
        if table.width > 1 or not set(map(loose, table.text(0))) <= options:
            return f"has a tab {tab!r} that the project does not keep. Move the file"
    try:
        votes = sheet.votes(state, state.history.classes)
    except UserError:
        return "has answers that were not added. Add it"
    for vote in votes:
        so_far = state.history.votes.get(vote.node, ())
        if not any(own.answer == vote.answer and vote.note in ("", own.note) for own in so_far):
            return "has answers that were not added. Add it"
    for table in sheet.tabs.values():
        if place := _stray_typing(state, table):
            return f"has something typed in {place}, which was not added. Move the file"
    return None


def _stray_typing(state: State, table: Table) -> str | None:
    """A note without an answer, or other words in a cell that the project filled."""
    version, shown = state.version, state.version.description["shown"]
    labels, note = table.text(table.called(["label"]) or 0), table.called(NOTE_NAMES)
    if note is not None and table.names[note] not in shown:
        is_alone = (table.text(note).str.strip() != "") & (labels.str.strip() == "")
        if is_alone.any():
            return f"row {is_alone.idxmax()}"
    if table.called(["rank"]) is None:
        return None

    classes, offered = state.history.classes, defaultdict(set)
    for question in (own for batch in state.history.batches for own in batch.questions):
        offered[version.index.name(question.node)].add((question.node, question.suggested))
    names = table.text(table.called(NODE_NAMES) or 0).map(unescaped)
    names = names[names.isin(offered)]
    if (column := table.called(["suggested"])) is not None:
        for row, cell in table.text(column)[names.index].items():
            known = {suggested for _, suggested in offered[names[row]]}
            if cell.strip() and not (classes.can_read(cell) and classes.read(cell) in known):
                return f"row {row}, column 'suggested'"
    if any(own.kind == "graph" for own in state.history.entries[2:]):  # an update changes details
        return None
    positions = [version.index.position(next(iter(offered[name]))[0]) or 0 for name in names]
    for row, details in zip(names.index, version.details(positions), strict=True):
        for name, text in details.items():
            cell = table.text(table.names.index(name))[row] if name in table.names else ""
            if _words(cell) - _words(text):
                return f"row {row}, column {name!r}"
    return None


def _words(text: str) -> set[str]:
    """Those that no spreadsheet's formats or encodings could have put there."""
    return set(re.findall(r"(?<!\S)[a-z]+(?!\S)", text.casefold())) - {"am", "pm", "true", "false"}
