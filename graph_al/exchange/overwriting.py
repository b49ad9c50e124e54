"""A file is replaced only if the project wrote it and it is unchanged, or all that was typed in it
has been added."""

import os
from collections.abc import Callable
from pathlib import Path

from graph_al.exchange.sheet_reader import NODE_NAMES, NOTE_NAMES, ROLE_NAME, Sheet
from graph_al.exchange.unread_cells import find_unread_cells
from graph_al.ingest.tables.names import SHEET_NAMES, plain_name
from graph_al.project.project import Project
from graph_al.project.state import State
from graph_al.project.votes import Vote, counting
from graph_al.utils.errors import UserError
from graph_al.utils.files import file_digest, written_whole

_OUR_COLUMNS = {*SHEET_NAMES, *NODE_NAMES, *NOTE_NAMES, ROLE_NAME, "time"}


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
    if path.suffix.lower() in (".json", ".xml"):
        return "exists and is not as this project wrote it. Move it"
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
        if not names & {"rank", "source"} and not all(table.text(table.called(["label"]) or 0)):
            return "exists and is not a sheet of this project. Move it"
    try:
        votes = sheet.votes(state, state.history.classes)
    except UserError:
        return "has answers that were not added. Add it once it is mended, move it"
    if not _are_added(state, votes, source_name(path)):
        return "has answers that were not added. Add it"
    if place := next(find_unread_cells(state, sheet), None):
        return f"has something typed in {place}, which was not added. Move the file"
    return None


def source_name(path: Path) -> str:
    """What the history calls an addition from this file."""
    return repr(path.name)[1:-1]


def _are_added(state: State, votes: list[Vote], source: str) -> bool:
    """An answer that was corrected since is added only if it came from this file.

    Otherwise it was typed again, to take the correction back.
    """
    changes = (change for change in state.history.standing if change.source == source)
    from_here = {vote.node: vote for change in changes for vote in change.votes}
    for vote in {(vote.node, vote.annotator): vote for vote in votes}.values():
        added = counting(state.history.votes.get(vote.node, ()))
        added += [from_here[vote.node]] if vote.node in from_here else []
        if not any(own.answer == vote.answer and vote.note in ("", own.note) for own in added):
            return False
    return True
