"""Reading the answers in a sheet that comes back."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from graph_al.errors import UserError
from graph_al.label import limits
from graph_al.label.classes import Answer, Classes, written
from graph_al.label.inputs.layout import ID_NAMES, plain_name
from graph_al.label.inputs.tables import Table, read_table
from graph_al.label.matching import Matcher
from graph_al.label.store import Store
from graph_al.label.wording import listed

PREDICTION_COLUMNS = ["node", "label", "confidence", "source"]
_NODE_NAMES = ("node", *ID_NAMES)
_MOST_PROBLEMS = 10


@dataclass(frozen=True)
class Sheet:
    table: Table
    nodes: list[str]
    labels: list[str]
    ranks: list[str]
    predicted: bool  # whether some labels came from `predict`

    @classmethod
    def read(cls, path: Path) -> "Sheet":
        def recognise(names: list[str]) -> int:
            has_node = any(name in names for name in _NODE_NAMES)
            return (2 + ("rank" in names)) * (has_node and "label" in names)

        if not path.is_file():
            raise UserError(f"There is no file {path}. Check the path.")
        table = read_table(path, recognise, limits.NODES)
        node, label = table.called(_NODE_NAMES), table.called(["label"])
        if node is None or label is None:
            found = listed(table.header or table.first_row())
            raise UserError(f"{path} needs the columns node and label, and starts with {found}.")
        if [plain_name(name) for name in table.names].count("label") > 1:
            raise UserError(f"{path} has two columns called label. Rename the one without answers.")

        def cells(column: int | None) -> list[str]:
            return [""] * len(table) if column is None else table.text(column).tolist()

        ranks = [re.sub(r"[.,]0*$", "", rank.strip()) for rank in cells(table.called(["rank"]))]
        sources = set(cells(table.called(["source"])))
        return cls(table, cells(node), cells(label), ranks, "predicted" in sources)

    def answers(self, store: Store, classes: Classes) -> tuple[dict[int, Answer], list[str]]:
        """The answers by node, and notes on ids that were restored. Any bad row refuses all."""
        matcher = Matcher(store, list(zip(self.nodes, self.ranks, strict=True)))
        answers: dict[int, Answer] = {}
        first_rows: dict[int, int] = {}
        notes, problems = [], []
        for row, cell, label, rank in self._filled_rows():
            try:
                if not cell.strip():
                    raise UserError(f"The label {label!r} has no node beside it.")
                node, answer = matcher.node(cell, rank), _answer(classes, label)
                if answers.setdefault(node, answer) != answer:
                    raise UserError(
                        f"Node {cell!r} is {written(answer)!r} here, but "
                        f"{written(answers[node])!r} in row {first_rows[node]}. Keep one."
                    )
            except UserError as error:
                problems.append(f"{self.table.path}, row {row}: {error}")
                if len(problems) == _MOST_PROBLEMS:
                    problems.append("Later rows were not checked.")
                    break
                continue
            first_rows.setdefault(node, row)
            if (node_id := store.id_of(node)) not in (cell, cell.strip(), cell[1:], cell[1:-1]):
                notes.append(f"Row {row}: read {cell!r} as node {node_id!r}")
        if problems:
            raise UserError("\n".join(problems))
        return answers, notes

    def _filled_rows(self) -> Iterator[tuple[int, str, str, str]]:
        rows = zip(self.table.cells.index, self.nodes, self.labels, self.ranks, strict=True)
        return (row for row in rows if row[2].strip())


def _answer(classes: Classes, cell: str) -> Answer:
    try:
        return classes.read(cell)
    except UserError as error:
        raise UserError(f"{error} A new class needs --new-class NAME.") from None


def check_replaceable(path: Path, store: Store, *, by_predictions: bool = False) -> None:
    """Only a sheet that holds nothing unknown to the project may be written over."""
    if not path.exists() or not path.stat().st_size:
        return
    try:
        sheet = Sheet.read(path)
    except UserError:
        sheet = None
    if sheet and by_predictions and sheet.table.header == PREDICTION_COLUMNS:
        return
    # A node table may have ids and labels too, beside columns that exist nowhere else.
    if not sheet or not (any(sheet.ranks) or len(sheet.table.names) == 2):
        raise UserError(f"{path} exists and is not a sheet. Choose another --out.")
    try:
        answers, _ = sheet.answers(store, store.classes())
        is_added = all(answer in store.answers_for(node) for node, answer in answers.items())
    except UserError:
        is_added = False
    if not is_added:
        raise UserError(f"{path} has answers that were not added. Add it, or choose another --out.")
