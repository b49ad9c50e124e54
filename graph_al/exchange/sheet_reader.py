"""Reading the answers in a sheet that comes back."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from graph_al.exchange.matching import Matcher
from graph_al.exchange.snapshots import are_guesses, changed_rows
from graph_al.ingest import limits
from graph_al.ingest.classes import Classes, written
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import files
from graph_al.ingest.tables.names import ID_NAMES, plain_name
from graph_al.ingest.tables.reader import WORKBOOKS, read_table, read_workbook
from graph_al.ingest.tables.spelling import unescaped
from graph_al.ingest.tables.table import Table
from graph_al.project.state import State
from graph_al.project.votes import Key, Vote, checked_role
from graph_al.utils.errors import UserError
from graph_al.utils.messages import listed

NODE_NAMES = ("node", *ID_NAMES)
NOTE_NAMES = ("note", "notes", "comment", "comments", "remark", "remarks")
ROLE_NAME = plain_name("answered_as")
_MOST_PROBLEMS = 10


class Row(NamedTuple):
    place: str
    node: str
    label: str
    rank: str
    annotator: str
    note: str
    time: str
    role: str


@dataclass
class Sheet:
    """The tabs of a file that have the columns of answers, and its `others`, by their names."""

    path: Path
    tabs: dict[str, Table]
    others: dict[str, Table]
    label_name: str
    unchanged: int = 0  # rows of predictions that stand as they were written
    blank: int = 0
    notes: list[str] = field(default_factory=list)
    taken: dict[str, Table] = field(default_factory=dict)  # each tab without those predictions

    @classmethod
    def read(cls, path: Path) -> "Sheet":
        return cls.of(path, read_tables(path))

    @classmethod
    def of(cls, path: Path, tables: dict[str, Table], label_column: str | None = None) -> "Sheet":
        label = plain_name(label_column or "label")
        names = {tab: list(map(plain_name, own.header or [])) for tab, own in tables.items()}
        tabs = {tab: own for tab, own in tables.items() if _has_answers(names[tab], label)}
        if not tabs:
            first = next(iter(tables.values()))
            raise UserError(
                f"{path} needs the columns node and {label_column or 'label'}, and starts with "
                f"{listed(first.header or first.first_row())}. Another `label_column` can be named."
            )
        if any(names[tab].count(label) > 1 for tab in tabs):
            raise UserError(
                f"{path} has two columns called {label}. Rename the one without answers."
            )
        return cls(path, tabs, {tab: own for tab, own in tables.items() if tab not in tabs}, label)

    def votes(self, state: State, classes: Classes, annotator: str = "") -> list[Vote]:
        """Any bad row refuses all. Restored ids are noted. `annotator` is for rows without one."""
        rows = [row for tab in self.tabs for row in self._rows(tab, state, classes)]
        signed = [row._replace(annotator=row.annotator.strip() or annotator) for row in rows]
        votes = [vote for _, vote in votes_in(self.path, signed, state, classes, self.notes)]
        self.blank = len(rows) - len(votes)
        return votes

    def _rows(self, tab: str, state: State, classes: Classes) -> Iterator[Row]:
        table = self.tabs[tab]
        self._refuse_swallowed_rows(table, state)
        own_names = own_columns(state, table)
        source = table.called(["source"]) if self.label_name == "label" else None
        if source is not None and are_guesses(table.text(source)).any():
            table, count = changed_rows(state, classes, table), len(table)
            self.unchanged += count - len(table)
        self.taken[tab] = table

        def cells(*names: str) -> list[str]:
            column = table.called(
                [name for name in names if name not in own_names or name in NODE_NAMES]
            )
            return [""] * len(table) if column is None else table.text(column).tolist()

        where = f"tab {tab!r}, " if len(self.tabs) > 1 else ""
        places = [f"{where}row {row}" for row in table.cells.index]
        ranks = [re.sub(r"[.,]0*$", "", rank.strip()) for rank in cells("rank")]
        labels = table.text(table.called([self.label_name]) or 0).tolist()
        rest = cells("annotator"), cells(*NOTE_NAMES), cells("time"), cells(ROLE_NAME)
        return map(Row, places, cells(*NODE_NAMES), labels, ranks, *rest)

    def _refuse_swallowed_rows(self, table: Table, state: State) -> None:
        """Two stray quotes make one cell of the rows between them."""
        if not table.delimiter or table.called(NODE_NAMES) != 0:
            return
        for column in range(table.width):
            cells = table.text(column)
            for row, cell in cells[cells.str.contains("[\r\n]")].items():
                starts = (line.partition(table.delimiter) for line in cell.splitlines()[1:])
                if any(mark and state.version.index.has(start) for start, mark, _ in starts):
                    raise UserError(
                        f"{self.path}, row {row}: a quote makes one cell of the next "
                        "rows. Remove it."
                    )


def read_tables(
    path: Path, label_column: str | None = None, style: Sources | None = None
) -> dict[str, Table]:
    """The tabs of a sheet or of Label Studio's CSV export. A text file has one, without a name."""
    label = plain_name(label_column or "label")

    def recognise(names: list[str]) -> int:
        return (2 + ("rank" in names)) * (_has_answers(names, label) or is_export_header(names))

    if not path.is_file():
        raise UserError(f"There is no file {path}. Check the path.")
    if files.kind(path) in WORKBOOKS:
        return read_workbook(path, recognise, limits.NODES)
    return {"": read_table(path, recognise, limits.NODES, style or Sources())}


def is_export_header(plain_names: list[str]) -> bool:
    """Whether Label Studio wrote these columns."""
    return "annotationid" in plain_names and "leadtime" in plain_names


def _has_answers(plain_names: list[str], label: str) -> bool:
    return label in plain_names and any(name in plain_names for name in NODE_NAMES)


def votes_in(
    path: Path, rows: list[Row], state: State, classes: Classes, notes: list[str]
) -> list[tuple[Row, Vote]]:
    """The rows with answers, by time. Any bad row refuses all. Restored ids go to `notes`."""
    matcher = Matcher(state, [(row.node, row.rank) for row in rows])
    votes: list[tuple[Row, Vote]] = []
    first_rows: dict[tuple[Key, str, str], tuple[Row, Vote]] = {}
    problems = []
    for row in sorted((row for row in rows if row.label.strip()), key=lambda row: row.time):
        try:
            vote = _vote(row, matcher, classes)
            earlier, other = first_rows.setdefault(
                (vote.node, vote.annotator, row.time), (row, vote)
            )
            if other.answer != vote.answer and not row.time:
                raise UserError(
                    f"Node {row.node!r} is {written(vote.answer)!r} here, but "
                    f"{written(other.answer)!r} in {earlier.place}. Keep one."
                )
        except UserError as error:
            problems.append(f"{path}, {row.place}: {error}")
            if len(problems) == _MOST_PROBLEMS:
                problems.append("Later rows were not checked.")
                break
            continue
        if earlier is row or other != vote:
            votes.append((row, vote))
        name, cell = state.version.index.name(vote.node), row.node
        if name not in (cell, cell.strip(), cell[1:], cell[1:-1]):
            notes.append(f"{row.place.capitalize()}: read {cell!r} as node {name!r}")
    if problems:
        raise UserError("\n".join(problems))
    return votes


def own_columns(state: State, table: Table) -> set[str]:
    """The plain names of the user's columns that a sheet repeats."""
    description = state.version.description
    names = set(map(plain_name, description["shown"]))
    if description["options"] is None and table.called(["rank"]) is not None:
        # Format 1 wrote these under the user's names, as sheets had no such columns of their own.
        absent = (name for name in ("note", "annotator") if table.called([f"your{name}"]) is None)
        names |= {name for name in absent if f"your{name}" in names}
    return names


def _vote(row: Row, matcher: Matcher, classes: Classes) -> Vote:
    if not row.node.strip():
        raise UserError(f"The label {row.label!r} has no node beside it.")
    node = matcher.node(row.node, row.rank)
    try:
        answer = classes.read(row.label)
    except UserError as error:
        raise UserError(f"{error} A new class has to be named as a `new_class`.") from None
    name, note = (unescaped(cell).strip() for cell in (row.annotator, row.note))
    return Vote(node, answer, name, note, checked_role(row.role))
