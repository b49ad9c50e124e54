"""Write output files without ever overwriting someone's work.

A file is replaced only if it is empty, if the project wrote it and it is unchanged, or if
everything that was typed in it has been added to the project.
"""

import os
from collections.abc import Callable
from pathlib import Path

from graph_al.exchange.answer_reader import NODE_NAMES, NOTE_NAMES, ROLE_NAME, AnswerSheet
from graph_al.exchange.unread_cells import find_unread_cells
from graph_al.ingest.tables.column_names import SHEET_NAMES, normalise_name
from graph_al.project import Project, ProjectSnapshot
from graph_al.utils.errors import UserError
from graph_al.utils.files import durable_write, file_digest

_OUR_COLUMNS = {*SHEET_NAMES, *NODE_NAMES, *NOTE_NAMES, ROLE_NAME, "time"}
_FOREIGN_FILE = "exists and is not a sheet of this project. Move it"


def check_output(project: Project, path: Path, suffixes: tuple[str, ...]) -> None:
    """Raise a `UserError` unless `path` has one of these suffixes and can be written safely."""
    if path.suffix.lower() not in suffixes:
        raise UserError(f"Cannot write {path}: its name must end in {' or '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise UserError(f"Cannot write {path}: there is no folder {path.parent}. Make it first.")
    snapshot = project.snapshot()
    if not path.exists() or not path.stat().st_size or snapshot.has_written(file_digest(path)):
        return
    if loss := _describe_loss(snapshot, path):
        raise UserError(f"{path} {loss}, or choose another `out`.")


def write_output(
    project: Project,
    path: Path,
    content_kind: str,
    write: Callable[[Path], object],
    on_written: Callable[[str], None] | None = None,
) -> None:
    """Write a file atomically, and record its checksum unless the project is read-only.

    Args:
        project: the project that records the file.
        path: the destination.
        content_kind: what the history says that the file holds, such as "batch".
        write: writes the content to the temporary path that it is given.
        on_written: receives the checksum, so that it can store data that go with the file.

    Raises:
        UserError: if the file at `path` cannot be replaced safely.
    """
    with durable_write(path) as scratch:
        write(scratch)
        check_output(project, path, (path.suffix.lower(),))  # it may have been saved meanwhile
        checksum = file_digest(scratch)
        if not os.access(project.folder, os.W_OK):
            return
        if on_written:
            on_written(checksum)
        project.record_file(checksum, content_kind)


def _describe_loss(snapshot: ProjectSnapshot, path: Path) -> str | None:
    """Say what replacing the file would lose and what to do, or return None if it is safe."""
    if path.suffix.lower() in (".json", ".xml"):
        return "exists and is not as this project wrote it. Move it"
    try:
        sheet = AnswerSheet.read(path)
    except UserError:
        return _FOREIGN_FILE
    user_names = {normalise_name(name) for name in snapshot.shown_columns}
    for table in sheet.tabs.values():
        names = {normalise_name(name) for name in table.header or [] if not name.startswith("p:")}
        # A node table may have ids and labels too, beside columns that exist nowhere else.
        if not names & {"rank", "source"} and names - _OUR_COLUMNS:
            return _FOREIGN_FILE
        if extra := names - _OUR_COLUMNS - user_names:
            return f"has a column {min(extra)!r} that the project does not keep. Move the file"
        if not names & {"rank", "source"} and not all(table.text(table.find_any(["label"]) or 0)):
            return _FOREIGN_FILE
    try:
        votes = sheet.read_votes(snapshot, snapshot.classes)
    except UserError:
        return "has answers that were not added. Add it once it is mended, move it"
    if not snapshot.has_votes(votes, source_name(path)):
        return "has answers that were not added. Add it"
    if place := next(find_unread_cells(snapshot, sheet), None):
        return f"has something typed in {place}, which was not added. Move the file"
    return None


def source_name(path: Path) -> str:
    """Return the `source` under which the history records an addition from this file."""
    return repr(path.name)[1:-1]
