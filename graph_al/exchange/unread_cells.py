"""Find what a person typed into a sheet outside the cells that are read as answers."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator

from graph_al.exchange.answer_reader import NODE_NAMES, NOTE_NAMES, AnswerSheet, user_columns
from graph_al.ingest.classes import SKIP
from graph_al.ingest.tables.column_names import normalise_name
from graph_al.ingest.tables.number_parsing import parse_numbers
from graph_al.ingest.tables.spreadsheet_text import match_key, unescape_formula
from graph_al.ingest.tables.table import Table
from graph_al.project import ProjectSnapshot

_COMMENTS = re.compile(r"xl/(comments|threadedComments)")


def find_unread_cells(snapshot: ProjectSnapshot, sheet: AnswerSheet) -> Iterator[str]:
    """Yield where typed text was not read, as in "row 3, column 'rank'".

    Only the first place of each sort is given. `sheet.read_votes` must have been called.
    """
    classes = snapshot.classes
    choices = {*map(match_key, (*classes.names, *classes.former, SKIP))}
    for tab, table in sheet.other_tabs.items():
        if table.width > 1 or not set(map(match_key, table.text(0))) <= choices:
            yield f"the tab {tab!r}"
    if zipfile.is_zipfile(sheet.path):
        with zipfile.ZipFile(sheet.path) as book:
            if any(map(_COMMENTS.match, book.namelist())):
                yield "a comment on a cell"
    for tab, table in sheet.tabs.items():
        if table.title.strip() and not table.title.startswith("sep="):
            yield "a row above the header"
        yield from _locate_unread_notes(snapshot, table, sheet.label_name, sheet.read_rows[tab])
        if table.find_any(["rank", "source"]) is not None:
            yield from _locate_text_in_numbers(table)
        if table.find_any(["rank"]) is not None and (
            place := _locate_edited_question(snapshot, table)
        ):
            yield place


def _locate_unread_notes(
    snapshot: ProjectSnapshot, table: Table, label_name: str, read_rows: Table
) -> Iterator[str]:
    """Yield the row and column of the first unread note in each column of notes.

    Only one such column is read, and only in the rows that have an answer.
    """
    user_names = user_columns(snapshot, table)
    names = [name for name in NOTE_NAMES if name not in user_names]
    labels = read_rows.text(read_rows.find_any([label_name]) or 0)
    answered = labels.index[labels.str.strip() != ""]
    for column, name in enumerate(table.names):
        if normalise_name(name) in names:
            notes = table.text(column).drop(answered if column == table.find_any(names) else [])
            if (is_typed := notes.str.strip() != "").any():
                yield f"row {is_typed.idxmax()}, column {name!r}"


def _locate_text_in_numbers(table: Table) -> Iterator[str]:
    """Yield the row and column of the first text in each numeric column that the project wrote."""
    for column, name in enumerate(table.names):
        is_numeric = normalise_name(name) in ("rank", "confidence") or name.startswith("p:")
        if is_numeric and len(words := parse_numbers(table, column)[1]):
            yield f"row {words.index[0]}, column {name!r}"


def _locate_edited_question(snapshot: ProjectSnapshot, table: Table) -> str | None:
    """Return the row and column of the first cell that someone typed over, or None.

    The cells that are checked are the suggestions and the columns of the user's node table.
    """
    classes, suggestions = snapshot.classes, defaultdict(set)
    for node, suggested in (question for batch in snapshot.batches for question in batch):
        suggestions[snapshot.name_of(node)].add((node, suggested))
    names = table.text(table.find_any(NODE_NAMES) or 0).map(unescape_formula)
    names = names[names.isin(suggestions)]
    if (column := table.find_any(["suggested"])) is not None:
        for row, cell in table.text(column)[names.index].items():
            known = {suggested for _, suggested in suggestions[names[row]]}
            if cell.strip() and not (classes.can_read(cell) and classes.read(cell) in known):
                return f"row {row}, column 'suggested'"
    if snapshot.was_updated:
        return None  # an update may have changed the user's columns
    nodes = [next(iter(suggestions[name]))[0] for name in names]
    for row, details in zip(names.index, snapshot.details(nodes), strict=True):
        for name, text in details.items():
            cell = table.text(table.names.index(name))[row] if name in table.names else ""
            if _plain_words(cell) - _plain_words(text):
                return f"row {row}, column {name!r}"
    return None


def _plain_words(text: str) -> set[str]:
    """Return the words that a spreadsheet's number formats or encodings could not have added."""
    return set(re.findall(r"(?<!\S)[a-z]+(?!\S)", text.casefold())) - {"am", "pm", "true", "false"}
