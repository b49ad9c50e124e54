"""Define the report that tells a user how their files were read."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field

from graph_al.utils.messages import format_names


@dataclass
class RowCounts:
    """Accounts for a file's rows: `total` is `data` plus `header` plus the rows set aside.

    Rows are numbered from 1, as a spreadsheet shows them, so a quoted line break starts no new row.

    Attributes:
        file: the file's name.
        set_aside: the numbers of the other rows by their reason, such as "title" or "comment".
    """

    file: str = ""
    total: int = 0
    data: int = 0
    header: int = 0
    set_aside: dict[str, "array[int]"] = field(default_factory=dict)

    def add_set_aside(self, rows: Iterable[int], reason: str) -> None:
        """Record rows as set aside."""
        if numbers := array("I", rows):
            self.set_aside.setdefault(reason, array("I")).extend(numbers)

    def describe(self) -> list[str]:
        """Return a note that lists the rows set aside, or [] if all of them are blank."""
        if not self.set_aside.keys() - {"blank"}:
            return []
        reasons = (
            f"row{'s' * (len(rows) > 1)} {format_names(rows)} ({reason})"
            for reason, rows in sorted(self.set_aside.items(), key=lambda item: item[1][0])
        )
        data = f"{self.data:,} of {self.total:,} rows are data"
        return [f"{self.file}: {data}; set aside {', '.join(reasons)}"]


@dataclass
class Report:
    """Holds the counts of a graph that was read, and notes on how it was read.

    Attributes:
        nodes, edges: their numbers in the simple undirected graph.
        features: the total width of all blocks.
        relations: the number of rows for each type of edge.
        kinds: the number of nodes of each kind, if the nodes have kinds.
        targets: the number of nodes that are to be labelled.
        classes, multilabel: the classes' names, and whether a node may have several.
        labels: the number of nodes that came with a label.
        repeats: the number of edge rows that repeat a pair, in either direction.
        loops: the number of edge rows from a node to itself.
        isolated: the ids of the nodes without neighbours.
        rows: what became of each row, for each table and list of neighbours.
        notes: how each file and column was interpreted.
        warnings: where another interpretation could be right, with the option that settles it.
    """

    nodes: int = 0
    edges: int = 0
    features: int = 0
    relations: dict[str, int] = field(default_factory=dict)
    kinds: dict[str, int] = field(default_factory=dict)
    targets: int = 0
    classes: list[str] = field(default_factory=list)
    multilabel: bool = False
    labels: int = 0
    repeats: int = 0
    loops: int = 0
    isolated: list[str] = field(default_factory=list, repr=False)
    rows: list[RowCounts] = field(default_factory=list, repr=False)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add_rows(self, counts: RowCounts) -> None:
        """Record a file's rows, if it has any, with a note on those that were set aside."""
        if counts.total:
            self.rows.append(counts)
            self.notes += counts.describe()
