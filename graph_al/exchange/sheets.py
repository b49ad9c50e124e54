"""Spreadsheets, out and back: batches, predictions and votes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from graph_al.exchange.label_studio.export import Export
from graph_al.exchange.label_studio.records import from_json, from_table
from graph_al.exchange.label_studio.tasks import write_tasks
from graph_al.exchange.overwriting import check_output, source_name, write_output
from graph_al.exchange.sheet_reader import Sheet, is_export_header, read_tables
from graph_al.exchange.snapshots import Snapshot
from graph_al.exchange.unread_cells import find_unread_cells
from graph_al.exchange.writing import Cell, write_csv, write_frames, write_workbook
from graph_al.ingest.classes import written
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import files
from graph_al.ingest.tables.names import plain_name
from graph_al.project import telling
from graph_al.project.project import Project
from graph_al.project.telling import Added
from graph_al.project.votes import checked_role
from graph_al.utils.errors import UserError

if TYPE_CHECKING:
    from graph_al.project.asking import Question

_TABLES = (".csv", ".parquet")


@dataclass(frozen=True)
class AddedSheet:
    """What a sheet added, how many rows were `blank` or `unchanged` predictions, and `notes`."""

    added: Added
    blank: int
    unchanged: int
    notes: list[str]


def write_batch(
    project: Project, path: str | Path, count: int = 20, **options: Any
) -> "list[Question]":
    """Write the next questions as a `.csv` or `.xlsx` sheet, and return them.

    A `.json` file gets Label Studio's tasks, and an `.xml` file beside it their labelling config.

    Args:
        count, options: as for `Project.questions`.

    Raises:
        UserError: if a file with work in it would be lost, or there is nothing to ask.
    """
    path = Path(path)
    check_output(project, path, (".csv", ".xlsx", ".json"))
    if path.suffix.lower() == ".json":
        return write_tasks(project, path, count, **options)
    questions = project.questions(count, **options)
    signed = {"annotator": options["annotator"]} if options.get("annotator") else {}
    header = ["node", "label", "rank", "suggested", "confidence", *questions[0].details, *signed]
    rows: list[list[Cell]] = [[*header]]
    for own in questions:
        guess: list[Cell] = ["", None]
        if own.suggested is not None and own.confidence is not None:
            guess = [written(tuple(own.suggested)), round(own.confidence, 3)]
        rows.append([str(own.node), "", own.rank, *guess, *own.details.values(), *signed.values()])
    if path.suffix.lower() == ".xlsx":
        write = partial(write_workbook, rows=rows, classes=project.store.state().history.classes)
    else:
        write = partial(write_csv, rows=rows)
    write_output(project, path, "batch", write)
    return questions


def add_sheet(
    project: Project,
    path: str | Path,
    *,
    annotator: str | None = None,
    role: str | None = None,
    label_column: str | None = None,
    new_classes: Iterable[str] = (),
    delimiter: str | None = None,
    encoding: str | None = None,
) -> AddedSheet:
    """Add the answers in a table with the columns `node` and `label`, all or none of them.

    It also reads Label Studio's JSON, JSON-MIN and CSV exports.

    Args:
        annotator: who gave those whose row names nobody, or whose the one account in an export is.
        role: as for `Project.tell`, for rows that state none.
        label_column: the column of the answers, if it has another name.
        new_classes: classes to add first.
        delimiter, encoding: of a text file, where the guess is wrong.

    Raises:
        UserError: if there are no answers, or naming each bad row.
    """
    path, state = Path(path), project.store.state()
    sheet = _read(path, label_column, Sources.of(delimiter=delimiter, encoding=encoding))
    classes = telling.extended(state, new_classes)
    fresh = classes.names[len(state.history.classes.names) :]
    try:
        votes = sheet.votes(state, classes, (annotator or "").strip())
    except UserError as error:
        raise UserError(f"{error}\nNothing was added.") from None
    if isinstance(sheet, Export):
        unread, unchanged, known = [], 0, sheet.known
        why = "has no answers. Submit some in Label Studio, and add its export"
    else:
        unread = [
            f"Not read: what is typed in {place}" for place in find_unread_cells(state, sheet)
        ]
        unchanged, known = sheet.unchanged, 0
        why = "has no answers. Fill in its label column, and save it"
    if not votes and not fresh and not known:
        why = "holds predictions, and none of their labels was changed" if unchanged else why
        raise UserError("\n".join([f"{path} {why}.", *unread]))
    votes = [vote._replace(role=vote.role or checked_role(role)) for vote in votes]
    added = project.add_votes(votes, fresh, source_name(path))
    added = replace(added, known=added.known + known)
    return AddedSheet(added, sheet.blank, unchanged, unread + sheet.notes)


def _read(path: Path, label_column: str | None, style: Sources) -> Sheet | Export:
    label = plain_name(label_column or "label")
    if path.is_file() and files.stated_kind(path) == ".json":
        return Export(path, from_json(path, label, style.encoding))
    tables = read_tables(path, label_column, style)
    exported = [
        table
        for table in tables.values()
        if is_export_header(list(map(plain_name, table.header or [])))
    ]
    if exported:
        return Export(path, [own for table in exported for own in from_table(table, label)])
    return Sheet.of(path, tables, label_column)


def write_predictions(
    project: Project, path: str | Path, probabilities: bool = False
) -> pd.DataFrame:
    """Write `Project.predict` as `.csv` or `.parquet`, and return it.

    Raises:
        UserError: if a file with work in it would be lost, or there are no labels yet.
    """
    check_output(project, Path(path), _TABLES)
    frame = project.predict(probabilities)
    _write_predictions(project, Path(path), [frame])
    return frame


def stream_predictions(
    project: Project, path: str | Path, probabilities: bool = False
) -> Counter[str]:
    """Like `write_predictions`, but in little memory. Return the number of rows by their `source`.

    Raises:
        UserError: if a file with work in it would be lost, or there are no labels yet.
    """
    from graph_al.project.reports.predictions import prediction_parts

    check_output(project, Path(path), _TABLES)
    sources: Counter[str] = Counter()

    def counted(part: pd.DataFrame) -> pd.DataFrame:
        sources.update(part.source.value_counts().to_dict())
        return part

    parts = prediction_parts(project.store.state(), probabilities)
    _write_predictions(project, Path(path), map(counted, parts))
    return sources


def write_votes(project: Project, path: str | Path) -> pd.DataFrame:
    """Write `Project.export` as `.csv` or `.parquet`, and return it.

    Raises:
        UserError: if a file with work in it would be lost.
    """
    check_output(project, Path(path), _TABLES)
    frame = project.export()
    write_output(project, Path(path), "votes", partial(write_frames, frames=[frame]))
    return frame


def _write_predictions(project: Project, path: Path, parts: Iterable[pd.DataFrame]) -> None:
    with Snapshot(project.folder) as snapshot:
        write = partial(write_frames, frames=snapshot.passing(parts))
        write_output(project, path, "predictions", write, snapshot.keep)
