"""Edges from a table, GraphML or GEXF."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graph_al.errors import UserError, reading
from graph_al.label import limits
from graph_al.label.inputs import files
from graph_al.label.inputs.layout import plain_name
from graph_al.label.inputs.tables import TEXT, Table, from_records, read_table
from graph_al.label.wording import listed

_STARTS = "source|src|from|start|head|origin|citing|parent|sender|follower|subject|left"
_ENDS = "target|tgt|dst|dest|destination|to|end|tail|cited|child|receiver|recipient|followee"
_START, _END = (
    re.compile(f"(node|id)?({words})(node|user|paper)?(id|name)?")
    for words in (_STARTS, f"{_ENDS}|object|right")
)
# Such as id_1 and id_2, or u and v. Nodes have names like these too, so they prove nothing alone.
_NUMBERED = re.compile(r"(.+)1(id)?,\1[2](id)?|(..+)a,\4b|u,v|i,j")
_INTEGER = r"\s*-?\d+\s*"


@dataclass
class Edges:
    """`ends` are (E, 2) places in `ids`. A graph file also brings a table of its nodes."""

    ids: pd.Index
    ends: NDArray[np.int32]
    notes: list[str]
    nodes: Table | None = None
    # The first row, if it could be a header: neither of its ends comes again.
    doubtful: list[str] | None = None

    def without_first_row(self) -> "Edges":
        kept = np.ones(len(self.ids), bool)
        kept[self.ends[0]] = False
        places = (np.cumsum(kept) - 1).astype(np.int32)
        note = f"Edge columns: {listed(self.doubtful or [])}"
        return Edges(self.ids[kept], places[self.ends[1:]], [*self.notes, note])


def read_edges(path: Path, columns: Sequence[str]) -> Edges:
    if files.kind(path) in (".graphml", ".gexf"):
        return _graph_file(path)
    if columns and len(columns) != 2:
        raise UserError("--edge-columns takes two names or numbers, such as from,to.")
    wanted = {plain_name(name) for name in columns if not name.isdecimal()}

    def recognise(names: list[str]) -> int:
        return 2 if (wanted and wanted <= set(names)) or _named_ends(names) else 0

    table = read_table(path, recognise, limits.EDGES)
    if table.cells.shape[1] < 2:
        raise UserError(
            f"{path} has one column, and an edge needs two. "
            "Separate its ends by a comma, semicolon, tab or space."
        )
    if table.header is None and _starts_with_header(table):
        table = table.with_header()
    if not len(table):
        raise UserError(f"{path} has a header but no edges. Check that it is the right file.")
    pair = [table.find(name) for name in columns] or _end_columns(table)
    both = pd.concat([table.filled(column, "an end of the edge") for column in pair])
    codes, ids = pd.factorize(both)
    limits.NODES.check(len(ids), path)
    edges = Edges(ids, codes.astype(np.int32).reshape(2, -1).T, table.notes)
    names = table.names
    if table.header or len(names) > 2:
        others = [name for column, name in enumerate(names) if column not in pair]
        ignored = f"; ignored {listed(others)}" if others else ""
        edges.notes.append(f"Edge columns: {listed([names[column] for column in pair])}{ignored}")
    if not table.header and len(table) > 1 and not np.isin(edges.ends[1:], edges.ends[0]).any():
        edges.doubtful = [ids[end] for end in edges.ends[0]]
    return edges


def _named_ends(names: list[str]) -> list[int]:
    starts = [column for column, name in enumerate(names) if _START.fullmatch(name)]
    ends = [column for column, name in enumerate(names) if _END.fullmatch(name)]
    return [starts[0], ends[0]] if starts and ends else []


def _numbered_ends(names: list[str]) -> list[int]:
    pairs = ([first, second] for second in range(len(names[:20])) for first in range(second))
    return next(
        (pair for pair in pairs if _NUMBERED.fullmatch(",".join(names[i] for i in pair))), []
    )


def _starts_with_header(table: Table) -> bool:
    top, below = table.first_row(), table.cells.iloc[1:]
    if len(top) > 2 and not top[0]:  # as pandas writes its index
        return True
    if pair := _numbered_ends([plain_name(cell) for cell in top]):
        ends = [top[column] for column in pair]
        return not any(below[column].isin(ends).any() for column in pair)
    # Words above a column of numbers.
    return len(below) > 0 and all(
        not re.fullmatch(_INTEGER, top[column]) and below[column].str.fullmatch(_INTEGER).all()
        for column in (0, 1)
    )


def _end_columns(table: Table) -> list[int]:
    names = [plain_name(name) for name in table.header or []]
    has_index = len(names) > 2 and names[0] in ("", "unnamed0")
    return _named_ends(names) or _numbered_ends(names) or ([1, 2] if has_index else [0, 1])


def _graph_file(path: Path) -> Edges:
    import networkx as nx

    read = nx.read_gexf if files.kind(path) == ".gexf" else nx.read_graphml
    with reading(path, "Export it again, or give the edges as CSV."):
        graph = read(io.BytesIO(files.content(path, limits.DOCUMENT_BYTES)))
    if not len(graph):
        raise UserError(f"{path} holds no nodes. Check that it is the right file.")
    limits.NODES.check(len(graph), path)
    place = {node: position for position, node in enumerate(graph)}
    ends = np.array([(place[start], place[end]) for start, end in graph.edges()], np.int32)
    defaults = graph.graph.get("node_default", {})
    records = []
    for node, attributes in graph.nodes(data=True):
        own = {name: value for name, value in (defaults | attributes).items() if name != "viz"}
        if own.get("label") == node:  # GEXF repeats the id where a node has no caption
            del own["label"]
        if "id" in own:
            own["id attribute"] = own.pop("id")
        records.append({"id": node} | own)
    ids = pd.Index(list(graph), dtype=TEXT)
    return Edges(ids, ends.reshape(-1, 2), [], from_records(path, records))
