"""What a person typed into a sheet outside the cells that are read as answers."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator

from graph_al.exchange.sheet_reader import NODE_NAMES, NOTE_NAMES, Sheet, own_columns
from graph_al.ingest.classes import SKIP
from graph_al.ingest.tables.names import plain_name
from graph_al.ingest.tables.numbers import numbers
from graph_al.ingest.tables.spelling import loose, unescaped
from graph_al.ingest.tables.table import Table
from graph_al.project.state import State

_COMMENTS = re.compile(r"xl/(comments|threadedComments)")


def find_unread_cells(state: State, sheet: Sheet) -> Iterator[str]:
    """Where such text stands: the first place of each sort. The sheet's votes are read before."""
    classes = state.history.classes
    choices = {*map(loose, (*classes.names, *classes.former, SKIP))}
    for tab, table in sheet.others.items():
        if table.width > 1 or not set(map(loose, table.text(0))) <= choices:
            yield f"the tab {tab!r}"
    if zipfile.is_zipfile(sheet.path):
        with zipfile.ZipFile(sheet.path) as book:
            if any(map(_COMMENTS.match, book.namelist())):
                yield "a comment on a cell"
    for tab, table in sheet.tabs.items():
        if table.title.strip() and not table.title.startswith("sep="):
            yield "a row above the header"
        yield from _in_notes(state, table, sheet.label_name, sheet.taken[tab])
        if table.called(["rank", "source"]) is not None:
            yield from _among_numbers(table)
        if table.called(["rank"]) is not None and (place := _in_questions(state, table)):
            yield place


def _in_notes(state: State, table: Table, label_name: str, taken: Table) -> Iterator[str]:
    """Only one column of notes is read, and only in the `taken` rows that have an answer."""
    own = own_columns(state, table)
    names = [name for name in NOTE_NAMES if name not in own]
    labels = taken.text(taken.called([label_name]) or 0)
    answered = labels.index[labels.str.strip() != ""]
    for column, name in enumerate(table.names):
        if plain_name(name) in names:
            notes = table.text(column).drop(answered if column == table.called(names) else [])
            if (is_typed := notes.str.strip() != "").any():
                yield f"row {is_typed.idxmax()}, column {name!r}"


def _among_numbers(table: Table) -> Iterator[str]:
    for column, name in enumerate(table.names):
        is_ours = plain_name(name) in ("rank", "confidence") or name.startswith("p:")
        if is_ours and len(words := numbers(table, column)[1]):
            yield f"row {words.index[0]}, column {name!r}"


def _in_questions(state: State, table: Table) -> str | None:
    """Other words in a cell that the project filled."""
    version = state.version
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
