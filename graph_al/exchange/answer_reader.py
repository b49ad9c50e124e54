"""Read the answers in a filled-in sheet as votes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from graph_al.annotations.votes import Vote, identify_annotator, parse_role
from graph_al.exchange.matching import NodeMatcher
from graph_al.exchange.prediction_copies import are_from_model, find_changed_rows
from graph_al.ingest import limits
from graph_al.ingest.classes import Classes, format_answer
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import files
from graph_al.ingest.tables.column_names import ID_NAMES, normalise_name
from graph_al.ingest.tables.reader import WORKBOOK_SUFFIXES, read_table, read_workbook
from graph_al.ingest.tables.spreadsheet_text import unescape_formula
from graph_al.ingest.tables.table import Table
from graph_al.project import NodeKey, ProjectSnapshot
from graph_al.utils.errors import UserError
from graph_al.utils.messages import format_names

NODE_NAMES = ("node", *ID_NAMES)
NOTE_NAMES = ("note", "notes", "comment", "comments", "remark", "remarks")
ROLE_NAME = normalise_name("answered_as")
_MAX_PROBLEMS = 10


class AnswerRow(NamedTuple):
    """A row holds the raw cells of one answer. `place` locates it in messages, as in "row 7"."""

    place: str
    node: str
    label: str
    rank: str
    annotator: str
    note: str
    time: str
    role: str


@dataclass
class AnswerSheet:
    """An answer sheet is a spreadsheet or text table with the columns `node` and `label`.

    Attributes:
        tabs, other_tabs: the tabs that have those columns and the rest, by their names.
        label_name: the normalised name of the answers' column.
        unchanged: how many rows of a predictions file were left as they were written.
        blank: how many rows had no answer, or repeated another row.
        notes: remarks for the user, about ids that a spreadsheet had rewritten.
        read_rows: each tab without its unchanged predictions.

    The last four are filled in by `read_votes`.
    """

    path: Path
    tabs: dict[str, Table]
    other_tabs: dict[str, Table]
    label_name: str
    unchanged: int = 0
    blank: int = 0
    notes: list[str] = field(default_factory=list)
    read_rows: dict[str, Table] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "AnswerSheet":
        """Read a file whose answers are in the column `label`."""
        return cls.from_tables(path, read_tables(path))

    @classmethod
    def from_tables(
        cls, path: Path, tables: dict[str, Table], label_column: str | None = None
    ) -> "AnswerSheet":
        """Build a sheet from a file's tabs, or raise a `UserError` if its columns do not fit."""
        label = normalise_name(label_column or "label")
        names = {tab: plain_header(table) for tab, table in tables.items()}
        tabs = {tab: table for tab, table in tables.items() if _has_answers(names[tab], label)}
        if not tabs:
            first = next(iter(tables.values()))
            raise UserError(
                f"{path} needs the columns node and {label_column or 'label'}, and starts with "
                f"{format_names(first.header or first.first_row())}. Another `label_column` can be "
                "named."
            )
        if any(names[tab].count(label) > 1 for tab in tabs):
            raise UserError(
                f"{path} has two columns called {label}. Rename the one without answers."
            )
        return cls(path, tabs, {tab: tables[tab] for tab in tables if tab not in tabs}, label)

    def read_votes(
        self, snapshot: ProjectSnapshot, classes: Classes, annotator: str = ""
    ) -> list[Vote]:
        """Return the sheet's votes, with `annotator` as the name for rows that have none.

        Raises:
            UserError: if any row is bad.
        """
        rows = [row for tab in self.tabs for row in self._parse_rows(tab, snapshot, classes)]
        named_rows = [row._replace(annotator=row.annotator.strip() or annotator) for row in rows]
        votes = [
            vote for _, vote in parse_votes(self.path, named_rows, snapshot, classes, self.notes)
        ]
        self.blank = len(rows) - len(votes)
        return votes

    def _parse_rows(
        self, tab: str, snapshot: ProjectSnapshot, classes: Classes
    ) -> Iterator[AnswerRow]:
        """Return a tab's rows. Of a predictions file, return only those that a person changed."""
        table = self.tabs[tab]
        self._check_stray_quotes(table, snapshot)
        user_names = user_columns(snapshot, table) - set(NODE_NAMES)
        source = table.find_any(["source"]) if self.label_name == "label" else None
        if source is not None and are_from_model(table.text(source)).any():
            table, count = find_changed_rows(snapshot, classes, table), len(table)
            self.unchanged += count - len(table)
        self.read_rows[tab] = table

        def cells(*names: str) -> list[str]:
            """Return the cells of the column with one of these names. A missing column is blank."""
            column = table.find_any([name for name in names if name not in user_names])
            return [""] * len(table) if column is None else table.text(column).tolist()

        where = f"tab {tab!r}, " if len(self.tabs) > 1 else ""
        places = [f"{where}row {row}" for row in table.cells.index]
        ranks = [re.sub(r"[.,]0*$", "", rank.strip()) for rank in cells("rank")]
        labels = table.text(table.find_any([self.label_name]) or 0).tolist()
        rest = cells("annotator"), cells(*NOTE_NAMES), cells("time"), cells(ROLE_NAME)
        return map(AnswerRow, places, cells(*NODE_NAMES), labels, ranks, *rest)

    def _check_stray_quotes(self, table: Table, snapshot: ProjectSnapshot) -> None:
        """Refuse a text file in which two stray quotes have merged several rows into one cell."""
        if not table.delimiter or table.find_any(NODE_NAMES) != 0:
            return
        for column in range(table.width):
            cells = table.text(column)
            for row, cell in cells[cells.str.contains("[\r\n]")].items():
                starts = (line.partition(table.delimiter) for line in cell.splitlines()[1:])
                if any(mark and snapshot.has_node(start) for start, mark, _ in starts):
                    problem = "a quote makes one cell of the next rows. Remove it."
                    raise UserError(f"{self.path}, row {row}: {problem}")


def read_tables(
    path: Path, label_column: str | None = None, text_options: Sources | None = None
) -> dict[str, Table]:
    """Read a file's tabs, by their names. A text file has a single tab, which is named ""."""
    label = normalise_name(label_column or "label")

    def score_header(names: list[str]) -> int:
        """Score a row as a possible header: 0 if it is none, and most if it has `rank`."""
        return (2 + ("rank" in names)) * (_has_answers(names, label) or is_export_header(names))

    if not path.is_file():
        raise UserError(f"There is no file {path}. Check the path.")
    if files.suffix(path) in WORKBOOK_SUFFIXES:
        return read_workbook(path, score_header, limits.NODES)
    return {"": read_table(path, score_header, limits.NODES, text_options or Sources())}


def plain_header(table: Table) -> list[str]:
    """Return a table's column names in normalised form, or none if it has no header."""
    return [normalise_name(name) for name in table.header or []]


def is_export_header(plain_names: list[str]) -> bool:
    """Return whether these are the columns of Label Studio's CSV export."""
    return "annotationid" in plain_names and "leadtime" in plain_names


def _has_answers(plain_names: list[str], label: str) -> bool:
    return label in plain_names and any(name in plain_names for name in NODE_NAMES)


def parse_votes(
    path: Path, rows: list[AnswerRow], snapshot: ProjectSnapshot, classes: Classes, notes: list[str]
) -> list[tuple[AnswerRow, Vote]]:
    """Return each row that has an answer, with its vote, in order of time and without repeats.

    A remark is appended to `notes` for each id that a spreadsheet had rewritten.

    Raises:
        UserError: if any row is bad. The message names up to ten.
    """
    matcher = NodeMatcher(snapshot, [(row.node, row.rank) for row in rows])
    votes: list[tuple[AnswerRow, Vote]] = []
    first_rows: dict[tuple[NodeKey, str, str], tuple[AnswerRow, Vote]] = {}
    problems = []
    for row in sorted((row for row in rows if row.label.strip()), key=lambda row: row.time):
        try:
            vote = _parse_vote(row, matcher, classes)
            key = vote.node, identify_annotator(vote.annotator), row.time
            first_row, first_vote = first_rows.setdefault(key, (row, vote))
            if first_vote.answer != vote.answer and not row.time:
                raise UserError(
                    f"Node {row.node!r} is {format_answer(vote.answer)!r} here, but "
                    f"{format_answer(first_vote.answer)!r} in {first_row.place}. Keep one."
                )
        except UserError as error:
            problems.append(f"{path}, {row.place}: {error}")
            if len(problems) == _MAX_PROBLEMS:
                problems.append("Later rows were not checked.")
                break
            continue
        if first_row is row or first_vote != vote:
            votes.append((row, vote))
        name, cell = snapshot.name_of(vote.node), row.node
        if name not in (cell, cell.strip(), cell[1:], cell[1:-1]):
            notes.append(f"{row.place.capitalize()}: read {cell!r} as node {name!r}")
    if problems:
        raise UserError("\n".join(problems))
    return votes


def user_columns(snapshot: ProjectSnapshot, table: Table) -> set[str]:
    """Return the normalised names of the node table's columns that a sheet repeats."""
    names = set(map(normalise_name, snapshot.shown_columns))
    if snapshot.is_from_format_1 and table.find_any(["rank"]) is not None:
        # Format 1 did not prefix a user's column with these names, as sheets had no such columns.
        absent = (name for name in ("note", "annotator") if table.find_any([f"your{name}"]) is None)
        names |= {name for name in absent if f"your{name}" in names}
    return names


def _parse_vote(row: AnswerRow, matcher: NodeMatcher, classes: Classes) -> Vote:
    if not row.node.strip():
        raise UserError(f"The label {row.label!r} has no node beside it.")
    node = matcher.match(row.node, row.rank)
    try:
        answer = classes.read(row.label)
    except UserError as error:
        raise UserError(f"{error} A new class has to be named as a `new_class`.") from None
    name, note = (unescape_formula(cell).strip() for cell in (row.annotator, row.note))
    return Vote(node, answer, name, note, parse_role(row.role))
