"""Label Studio's JSON, JSON-MIN and CSV exports as one list of annotations."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from graph_al.ingest import limits
from graph_al.ingest.tables import files
from graph_al.ingest.tables.names import plain_name
from graph_al.ingest.tables.table import Table, as_text
from graph_al.utils.errors import UserError, reading
from graph_al.utils.messages import listed

_USUAL_FIELDS = {
    *("node", "text", "exactnode", "drawnfor", "answeredas", "note", "id", "annotator", ""),
    *("annotationid", "createdat", "updatedat", "leadtime", "agreement", "history", "wascancelled"),
}
_EXPORT_AGAIN = "Export the project from Label Studio as JSON, JSON-MIN or CSV."

Record = dict[str, Any]  # a row of JSON-MIN, by plain names


class Annotation(NamedTuple):
    """`choices` is None for a skip. A task that nobody has worked on has one without `is_made`."""

    place: str
    node: str
    is_made: bool
    choices: list[str] | None
    note: str
    account: str  # an e-mail address, a number, or ""
    number: int
    time: datetime | None
    drawn_for: str
    role: str


def from_json(path: Path, label: str, encoding: str | None) -> list[Annotation]:
    """`label` is the plain name of the config's choices."""
    with reading(path, _EXPORT_AGAIN):
        tasks = json.loads(files.text(path, limits.DOCUMENT_BYTES, encoding))
    tasks = [tasks] if isinstance(tasks, dict) else tasks
    if not isinstance(tasks, list) or not all(map(_is_task, tasks)):
        raise UserError(f"{path} is JSON, but no export of Label Studio. {_EXPORT_AGAIN}")
    records: list[tuple[str, Record]] = []
    for position, task in enumerate(tasks, 1):
        place = f"task {task['id']}" if task.get("id") else f"entry {position}"
        with reading(f"{path}, {place}", _EXPORT_AGAIN):
            flat = [task] if "annotation_id" in task else _flattened(task)
            records += [(place, {plain_name(key): own[key] for key in own}) for own in flat]
    return _annotations(path, records, label)


def from_table(table: Table, label: str) -> list[Annotation]:
    """Like `from_json`, for a CSV export, even if a spreadsheet has saved it since."""
    names = [plain_name(name) for name in table.header or []]
    if names.count(label) > 1:
        raise UserError(f"{table.path} has two columns called {label}. Rename one.")
    records = []
    for row, *cells in table.cells.itertuples():
        record = dict(zip(names, map(as_text, cells), strict=True))
        task = f", task {record['id']}" if record.get("id") else ""
        records.append((f"row {row}{task}", record))
    annotations = _annotations(table.path, records, label)
    # Label Studio omits the column if nobody chose a class, but it may as well have been deleted.
    if label not in names and any(own.is_made for own in annotations):
        raise UserError(
            f"{table.path} has annotations, but no column {label}. "
            "If none of them has a class, export them as JSON."
        )
    return annotations


def _is_task(entry: Any) -> bool:
    return isinstance(entry, dict) and (
        "annotation_id" in entry or isinstance(entry.get("data"), dict)
    )


def _flattened(task: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A task of the full export. Its drafts and predictions are not looked at."""
    data = {key: own for key, own in task["data"].items() if plain_name(key) in _USUAL_FIELDS}
    data.pop("note", None)
    if not task.get("annotations"):
        yield data
    for own in task.get("annotations") or ():
        results = (result for result in own["result"] or () if "from_name" in result)
        yield {
            **data,
            **{result["from_name"]: result["value"] for result in results},
            "annotator": own.get("completed_by"),
            "annotation_id": own.get("id", 0),
            "updated_at": own.get("updated_at") or own.get("created_at"),
            "was_cancelled": own.get("was_cancelled"),
        }


def _annotations(path: Path, records: list[tuple[str, Record]], label: str) -> list[Annotation]:
    fields = {name for _, record in records for name in record}
    if records and not fields & {"node", "exactnode"}:
        raise UserError(f"{path} has no field node in its tasks. Import the tasks that next wrote.")
    # Otherwise answers under another name would pass for empty ones.
    if label not in fields and (others := sorted(fields - _USUAL_FIELDS)):
        raise UserError(
            f"{path} has no choices called {label}, but has {listed(others)}. "
            "Another `label_column` can be named."
        )
    annotations = []
    for place, record in records:
        with reading(f"{path}, {place}", _EXPORT_AGAIN):
            annotations.append(_annotation(place, record, label))
    return annotations


def _annotation(place: str, record: Record, label: str) -> Annotation:
    def text(name: str) -> str:
        return as_text(record.get(name)).strip()

    account, number = record.get("annotator"), _whole(text("annotationid"))
    if isinstance(account, dict):
        account = account.get("email") or account.get("id")
    choices = _values(record.get(label), "choices")
    is_skip = text("wascancelled").lower() == "true"
    return Annotation(
        place,
        text("exactnode") or as_text(record.get("node")),
        bool(number or choices),
        None if is_skip else choices,
        "\n".join(_values(record.get("note"), "text")),
        _whole(as_text(account).strip().lower()),
        int(number) if number.isdecimal() else 0,
        _time(text("updatedat")),
        text("drawnfor"),
        text("answeredas"),
    )


def _values(value: Any, key: str) -> list[str]:
    """One value stands bare in the flat exports. Several are an object, in CSV as JSON text."""
    if isinstance(value, str) and re.match(rf'(?i)\s*\{{\s*"{key}"\s*:', value):
        with suppress(ValueError):  # then it is what a person typed
            value = {name.lower(): own for name, own in json.loads(value).items()}
    if isinstance(value, dict):
        value = value[key]
    texts = map(as_text, value if isinstance(value, list) else [value])
    return [text for text in texts if text.strip()]


def _whole(text: str) -> str:
    """A column of numbers with gaps is often saved again with decimals."""
    return re.sub(r"^([0-9]+)[.,]0*$", r"\1", text)


def _time(text: str) -> datetime | None:
    try:
        time = datetime.fromisoformat(text.upper())
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
