"""Read Label Studio's JSON, JSON-MIN and CSV exports as a list of annotations."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from graph_al.exchange.answer_reader import plain_header
from graph_al.ingest import limits
from graph_al.ingest.tables import files
from graph_al.ingest.tables.column_names import normalise_name
from graph_al.ingest.tables.table import Table, as_text
from graph_al.utils.errors import UserError, wrap_read_errors
from graph_al.utils.messages import format_names

_KNOWN_FIELDS = {
    *("node", "text", "exactnode", "drawnfor", "answeredas", "note", "id", "annotator", ""),
    *("annotationid", "createdat", "updatedat", "leadtime", "agreement", "history", "wascancelled"),
}
_EXPORT_AGAIN = "Export the project from Label Studio as JSON, JSON-MIN or CSV."
_USE_CHOICES = (
    "Use Choices for the classes and TextArea for notes, as in the config that next writes."
)

Record = dict[str, Any]  # one annotation as in JSON-MIN, with normalised keys


class Annotation(NamedTuple):
    """An annotation is one account's answer to one task.

    Attributes:
        place: where it is in the file, for messages.
        is_submitted: False for the placeholder of a task that nobody has answered.
        choices: the chosen classes, or None for a skip.
        account: an e-mail address, a number, or "".
        number: Label Studio's id of the annotation, or 0.
        time: when it was last edited, or None if that is unreadable.
        drawn_for: the annotator for whom the task was written, or "".
        role: the role that the task gives its answers, or "".
    """

    place: str
    node: str
    is_submitted: bool
    choices: list[str] | None
    note: str
    account: str
    number: int
    time: datetime | None
    drawn_for: str
    role: str


def read_json_export(path: Path, label: str, encoding: str | None) -> list[Annotation]:
    """Read a JSON or JSON-MIN export. `label` is the normalised name of the config's choices.

    Raises:
        UserError: if the file is no such export, or lacks the nodes or the choices.
    """
    with wrap_read_errors(path, _EXPORT_AGAIN):
        tasks = json.loads(files.read_text(path, limits.DOCUMENT_BYTES, encoding))
    tasks = [tasks] if isinstance(tasks, dict) else tasks
    if not isinstance(tasks, list) or not all(map(_is_task, tasks)):
        raise UserError(f"{path} is JSON, but no export of Label Studio. {_EXPORT_AGAIN}")
    records: list[tuple[str, Record]] = []
    for position, task in enumerate(tasks, 1):
        place = f"task {task['id']}" if task.get("id") else f"entry {position}"
        with wrap_read_errors(f"{path}, {place}", _EXPORT_AGAIN):
            flat = [task] if "annotation_id" in task else _flatten_task(task)
            records += [(place, {normalise_name(key): row[key] for key in row}) for row in flat]
    return _parse_records(path, records, label)


def read_csv_export(table: Table, label: str) -> list[Annotation]:
    """Read a CSV export as `read_json_export` would, even if a spreadsheet has saved it since."""
    names = plain_header(table)
    if names.count(label) > 1:
        raise UserError(f"{table.path} has two columns called {label}. Rename one.")
    records = []
    for row, *cells in table.cells.itertuples():
        record = dict(zip(names, map(as_text, cells), strict=True))
        task = f", task {record['id']}" if record.get("id") else ""
        records.append((f"row {row}{task}", record))
    annotations = _parse_records(table.path, records, label)
    # Label Studio omits the column if nobody chose a class, but it may as well have been deleted.
    if label not in names and any(item.is_submitted for item in annotations):
        raise UserError(
            f"{table.path} has annotations, but no column {label}. "
            "If none of them has a class, export them as JSON."
        )
    return annotations


def _is_task(entry: Any) -> bool:
    return isinstance(entry, dict) and (
        "annotation_id" in entry or isinstance(entry.get("data"), dict)
    )


def _flatten_task(task: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield a JSON-MIN record for each annotation of a task, ignoring drafts and predictions."""
    data = {
        key: value for key, value in task["data"].items() if normalise_name(key) in _KNOWN_FIELDS
    }
    data.pop("note", None)
    if not task.get("annotations"):
        yield data
    for annotation in task.get("annotations") or ():
        results = (result for result in annotation["result"] or () if "from_name" in result)
        yield {
            **data,
            **{result["from_name"]: result["value"] for result in results},
            "annotator": annotation.get("completed_by"),
            "annotation_id": annotation.get("id", 0),
            "updated_at": annotation.get("updated_at") or annotation.get("created_at"),
            "was_cancelled": annotation.get("was_cancelled"),
        }


def _parse_records(path: Path, records: list[tuple[str, Record]], label: str) -> list[Annotation]:
    """Check that (place, record) pairs have the needed fields, and parse them."""
    fields = {name for _, record in records for name in record}
    if records and not fields & {"node", "exactnode"}:
        raise UserError(f"{path} has no field node in its tasks. Import the tasks that next wrote.")
    # Otherwise answers under another name would pass for empty ones.
    labelled = [record for _, record in records if record.get(label)]
    others: Collection[str] = {
        name
        for _, record in records
        if not record.get(label)
        for name, value in record.items()
        if name not in _KNOWN_FIELDS and value and not (isinstance(value, dict) and "text" in value)
    }
    # A field that every answer has beside its choices is a part of the task, or a second question.
    others = {name for name in others if not labelled or not all(row.get(name) for row in labelled)}
    if others := sorted(others if label in fields else fields - _KNOWN_FIELDS):
        raise UserError(
            f"{path} has annotations with no choices called {label}, but with "
            f"{format_names(others)}. Give the choices one name in all of them, which can be "
            "another `label_column`."
        )
    annotations = []
    for place, record in records:
        with wrap_read_errors(f"{path}, {place}", _USE_CHOICES):
            annotations.append(_parse_record(place, record, label))
    return annotations


def _parse_record(place: str, record: Record, label: str) -> Annotation:
    def text(name: str) -> str:
        return as_text(record.get(name)).strip()

    account, number = record.get("annotator"), _strip_decimals(text("annotationid"))
    if isinstance(account, dict):
        account = account.get("email") or account.get("id")
    choices = _parse_values(record.get(label), "choices")
    is_skip = text("wascancelled").lower() == "true"
    return Annotation(
        place,
        text("exactnode") or as_text(record.get("node")),
        bool(number or choices),
        None if is_skip else choices,
        "\n".join(_parse_values(record.get("note"), "text")),
        _strip_decimals(as_text(account).strip().lower()),
        int(number) if number.isdecimal() else 0,
        _parse_time(text("updatedat")),
        text("drawnfor"),
        text("answeredas"),
    )


def _parse_values(value: Any, key: str) -> list[str]:
    """Return the texts in a field.

    A flat export holds a single text as it is, and several in an object under `key`. In a CSV
    export, that object is JSON text.
    """
    if isinstance(value, str) and re.match(rf'(?i)\s*+\[?\{{\s*+"({key}|taxonomy)"\s*+:', value):
        with suppress(ValueError):  # then it is what a person typed
            value = json.loads(value, object_hook=lambda item: {k.lower(): item[k] for k in item})
    if isinstance(value, dict) and key in value:
        value = value[key]
    if any(isinstance(item, dict) for item in (value if isinstance(value, list) else [value])):
        raise ValueError(f"an answer is not of the type {key}")
    texts = map(as_text, value if isinstance(value, list) else [value])
    return [text for text in texts if text.strip()]


def _strip_decimals(text: str) -> str:
    """Remove a final ".0", which a column of numbers with gaps often gains when it is saved."""
    return re.sub(r"^([0-9]+)[.,]0*$", r"\1", text)


def _parse_time(text: str) -> datetime | None:
    """Parse an ISO time, which is in UTC unless it says otherwise, or return None."""
    try:
        time = datetime.fromisoformat(text.upper())
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
