"""Write a project's batches, predictions and votes as spreadsheets, and add filled-in ones."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from graph_al.annotations.votes import parse_role
from graph_al.exchange.answer_reader import AnswerSheet, is_export_header, plain_header, read_tables
from graph_al.exchange.label_studio.annotation_reader import read_csv_export, read_json_export
from graph_al.exchange.label_studio.export import LabelStudioExport
from graph_al.exchange.label_studio.tasks import write_tasks
from graph_al.exchange.prediction_copies import PredictionCopy
from graph_al.exchange.safe_output import check_output, source_name, write_output
from graph_al.exchange.table_writer import CellValue, write_csv, write_frames, write_workbook
from graph_al.exchange.unread_cells import find_unread_cells
from graph_al.ingest.classes import format_answer
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import files
from graph_al.ingest.tables.column_names import normalise_name
from graph_al.project import Added, Project, SheetOrigin
from graph_al.utils.errors import UserError
from graph_al.utils.files import file_digest

if TYPE_CHECKING:
    from graph_al.project import Question

_TABLE_SUFFIXES = (".csv", ".parquet")


@dataclass(frozen=True)
class AddedSheet:
    """This is the result of `add_sheet`.

    Attributes:
        added: the labels, corrections and classes that the project gained.
        blank: how many rows had no answer, or repeated another row.
        unchanged: how many rows of a predictions file were left as they were written.
        notes: remarks for the user, such as which typed cells were not read.
    """

    added: Added
    blank: int
    unchanged: int
    notes: list[str]


def write_batch(
    project: Project, path: str | Path, count: int = 20, **options: Any
) -> "list[Question]":
    """Write the next questions as a sheet to fill in.

    Args:
        project: the project to ask.
        path: a `.csv` or `.xlsx` file. A `.json` file gets Label Studio's tasks, and an `.xml` file
            beside it gets their labelling config.
        count, options: as for `Project.questions`.

    Returns:
        The questions, in the order of the rows.

    Raises:
        UserError: if writing would overwrite someone's work, or there is nothing to ask.
    """
    path = Path(path)
    check_output(project, path, (".csv", ".xlsx", ".json"))
    if path.suffix.lower() == ".json":
        return write_tasks(project, path, count, **options)
    questions = project.questions(count, **options)
    annotator = project.snapshot().spelling(str(options.get("annotator") or ""))
    assigned = {"annotator": annotator} if annotator else {}
    header = ["node", "label", "rank", "suggested", "confidence", *questions[0].details, *assigned]
    rows: list[list[CellValue]] = [[*header]]
    for question in questions:
        suggestion: list[CellValue] = ["", None]
        if question.suggested is not None and question.confidence is not None:
            suggestion = [format_answer(tuple(question.suggested)), round(question.confidence, 3)]
        details = [*question.details.values(), *assigned.values()]
        rows.append([str(question.node), "", question.rank, *suggestion, *details])
    if path.suffix.lower() == ".xlsx":
        write = partial(write_workbook, rows=rows, classes=project.snapshot().classes)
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
    again: bool = False,
) -> AddedSheet:
    """Add the answers in a file to a project, atomically.

    Args:
        project: the project to add them to.
        path: a table with the columns `node` and `label`, or Label Studio's JSON, JSON-MIN or CSV
            export.
        annotator: who gave the answers whose rows name nobody. For a Label Studio export with a
            single account, this is the name to record for that account.
        role: as for `Project.tell`, for rows that state none.
        label_column: the column of the answers, if it has another name.
        new_classes: classes to add first.
        delimiter, encoding: those of a text file, if they are detected wrongly.
        again: whether a row counts even if an earlier file brought it, with the same annotator,
            node and label. By default it is left out, so that an old sheet reverts nothing.

    Returns:
        What was added, and what was left out.

    Raises:
        UserError: if the file has no answers, or has bad rows, which the message names.
    """
    path, snapshot = Path(path), project.snapshot()
    text_options = Sources.of(delimiter=delimiter, encoding=encoding)
    sheet = _read_answer_file(path, label_column, text_options)
    classes = snapshot.extend_classes(new_classes)
    added_classes = classes.names[len(snapshot.classes.names) :]
    try:
        votes = sheet.read_votes(snapshot, classes, (annotator or "").strip())
    except UserError as error:
        raise UserError(f"{error}\nNothing was added.") from None
    if isinstance(sheet, LabelStudioExport):
        unread, unchanged, edited = [], 0, sheet.edited
        reason = "has no answers. Submit some in Label Studio, and add its export"
    else:
        places = find_unread_cells(snapshot, sheet)
        unread = [f"Not read: what is typed in {place}" for place in places]
        unchanged, edited = sheet.unchanged, {}
        reason = "has no answers. Fill in its label column, and save it"
    if not votes and not added_classes:
        reason = "holds predictions, and none of their labels was changed" if unchanged else reason
        raise UserError("\n".join([f"{path} {reason}.", *unread]))
    origin = SheetOrigin(file_digest(path), parse_role(role), again, edited)
    added = project.add_votes(votes, added_classes, source_name(path), origin)
    return AddedSheet(added, sheet.blank, unchanged, unread + sheet.notes)


def _read_answer_file(
    path: Path, label_column: str | None, text_options: Sources
) -> AnswerSheet | LabelStudioExport:
    """Read a file as a Label Studio export if it is one, and otherwise as a sheet."""
    label = normalise_name(label_column or "label")
    if path.is_file() and files.detect_format(path) == ".json":
        return LabelStudioExport(path, read_json_export(path, label, text_options.encoding))
    tables = read_tables(path, label_column, text_options)
    if exported := [table for table in tables.values() if is_export_header(plain_header(table))]:
        annotations = [row for table in exported for row in read_csv_export(table, label)]
        return LabelStudioExport(path, annotations)
    return AnswerSheet.from_tables(path, tables, label_column)


def write_predictions(
    project: Project, path: str | Path, probabilities: bool = False
) -> pd.DataFrame:
    """Write the table of `Project.predict` to a file.

    Args:
        project: the project whose nodes to predict.
        path: a `.csv` or `.parquet` file.
        probabilities: whether to add a column `p:CLASS` for each class.

    Returns:
        The table that was written.

    Raises:
        UserError: if writing would overwrite someone's work, or there are no labels yet.
    """
    check_output(project, Path(path), _TABLE_SUFFIXES)
    frame = project.predict(probabilities)
    _write_predictions(project, Path(path), [frame])
    return frame


def stream_predictions(
    project: Project, path: str | Path, probabilities: bool = False, **filters: Any
) -> Counter[str]:
    """Write the same file as `write_predictions`, a chunk of rows at a time to save memory.

    Args:
        project, path, probabilities: as for `write_predictions`.
        filters: `class_name` and `confidences`, to write only some rows, as for `Project.predict`.

    Returns:
        The number of rows for each value of the column `source`.

    Raises:
        UserError: if writing would overwrite someone's work, or there are no labels yet.
    """
    check_output(project, Path(path), _TABLE_SUFFIXES)
    sources: Counter[str] = Counter()

    def count_sources(chunk: pd.DataFrame) -> pd.DataFrame:
        sources.update(chunk.source.value_counts().to_dict())
        return chunk

    chunks = project.predict_in_chunks(probabilities, **filters)
    _write_predictions(project, Path(path), map(count_sources, chunks))
    return sources


def write_votes(project: Project, path: str | Path) -> pd.DataFrame:
    """Write the table of `Project.export`, with every vote and skip, to a file.

    Args:
        project: the project whose votes to write.
        path: a `.csv` or `.parquet` file.

    Returns:
        The table that was written.

    Raises:
        UserError: if writing would overwrite someone's work.
    """
    check_output(project, Path(path), _TABLE_SUFFIXES)
    frame = project.export()
    write_output(project, Path(path), "votes", partial(write_frames, frames=[frame]))
    return frame


def _write_predictions(project: Project, path: Path, chunks: Iterable[pd.DataFrame]) -> None:
    """Write predictions, and keep a copy by which corrections can be recognised later."""
    with PredictionCopy(project.folder) as copy:
        write = partial(write_frames, frames=copy.record(chunks))
        write_output(project, path, "predictions", write, copy.keep)
