"""A user's files as one graph, with an account of what was understood."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al.data.graph import Graph
from graph_al.errors import UserError
from graph_al.label import limits
from graph_al.label.classes import Answer, Classes
from graph_al.label.inputs import features, nodes
from graph_al.label.inputs.columns import encode
from graph_al.label.inputs.edges import Edges, read_edges
from graph_al.label.inputs.labels import read_labels
from graph_al.label.wording import counted, listed


@dataclass(frozen=True)
class Sources:
    """The options of `init` that say what to read."""

    edges: Path
    nodes: Path | None
    features: Path | None
    classes: Sequence[str]
    multilabel: bool
    edge_columns: Sequence[str]
    id_column: str | None
    label_column: Sequence[str]
    text_column: Sequence[str]
    ignore_column: Sequence[str]

    @property
    def node_columns(self) -> list[str]:
        own = [self.id_column] if self.id_column else []
        return [*own, *self.label_column, *self.text_column, *self.ignore_column]


@dataclass
class Described:
    """What is known of the nodes. The node table's rows come first, and in its order."""

    classes: Classes
    ids: pd.Index
    answers: dict[int, Answer] = field(default_factory=dict)
    details: pd.DataFrame = field(default_factory=pd.DataFrame)
    blocks: list[sp.csr_array] = field(default_factory=list)
    table_rows: NDArray[np.bool_] | None = None  # which of the file's rows became nodes
    notes: list[str] = field(default_factory=list)


def assemble(sources: Sources) -> tuple[Graph, Described]:
    limits.check_classes(len(sources.classes), 0)
    classes = Classes(sources.classes, sources.multilabel)
    edges = read_edges(sources.edges, sources.edge_columns)
    edges, known = _read_nodes(sources, edges, classes)
    if sources.features:
        _add_features(sources.features, known, sources.nodes or sources.edges)
    size = len(known.ids)
    limits.NODES.check(size, "The graph")
    limits.check_classes(len(known.classes.names), size)

    blocks = [features.placed(own, np.arange(own.shape[0]), size) for own in known.blocks]
    known.blocks = []
    matrix = features.side_by_side(blocks)
    del blocks
    ends = nodes.locate(known.ids, edges.ids).astype(np.int32)[edges.ends]
    graph = Graph(ends, size, matrix)
    known.notes = [*_counts(graph, ends, matrix is not None, known), *edges.notes, *known.notes]
    if edges.doubtful:
        known.notes.append(
            f"The first row, {listed(edges.doubtful)}, is read as an edge. "
            "If it is a header, run init again with --edge-columns."
        )
    return graph, known


def _read_nodes(sources: Sources, edges: Edges, classes: Classes) -> tuple[Edges, Described]:
    table = edges.nodes
    if sources.nodes:
        table = nodes.read_node_table(sources.nodes, sources.node_columns, edges.ids)
    if table is None:
        if sources.node_columns:
            raise UserError(f"The column {sources.node_columns[0]!r} needs a table: give --nodes.")
        ids = nodes.extended(edges.ids[:0], edges.ids)
        return edges, Described(classes, nodes.in_natural_order(ids))

    if not sources.nodes and sources.id_column:
        raise UserError(f"{sources.edges} has ids of its own. Leave out --id-column.")
    rows = nodes.identify(table, sources.id_column, edges.ids)
    if edges.doubtful:
        unlisted = nodes.locate(rows.ids, edges.ids) < 0
        if unlisted[edges.ends[0]].all() and unlisted.sum() == 2:
            edges = edges.without_first_row()
        elif not unlisted[edges.ends[0]].all():
            edges.doubtful = None
    known = Described(classes, nodes.extended(rows.ids, edges.ids), table_rows=rows.kept)
    _read_columns(sources, rows, known)
    if sources.nodes:
        known.notes += nodes.mismatches(rows.ids, table.path.name, edges.ids, sources.edges.name)
    return edges, known


def _read_columns(sources: Sources, rows: nodes.NodeTable, known: Described) -> None:
    table, names = rows.table, rows.table.names
    ignored = {table.find(name) for name in sources.ignore_column}
    text = {table.find(name) for name in sources.text_column}
    free = [own for own in range(len(names)) if own != rows.id_column and own not in ignored]
    if list(sources.label_column) == ["all"] and "all" not in names:
        labels = [column for column in free if column not in text]
    else:
        labels = [table.find(name) for name in sources.label_column]
    if clash := {*labels} & {rows.id_column, *text, *ignored}:
        raise UserError(f"The label column {names[min(clash)]!r} has another use too. Choose one.")
    if labels:
        known.classes, known.answers = read_labels(
            table, labels, sources.classes, sources.multilabel
        )
    if rows.id_column in text:
        free.append(rows.id_column)
    encoded = encode(table, [own for own in free if own not in labels], text, known.classes.names)
    known.blocks = encoded.blocks
    shown = [column for column in encoded.shown if column != rows.id_column]
    known.details = pd.DataFrame({column: table.text(column) for column in shown})
    known.details.columns = [names[column] for column in shown]

    for use, columns in (
        ("Id column", [] if rows.id_column is None else [rows.id_column]),
        ("Labels from", labels),
        ("Ignored, as asked", sorted(ignored)),
    ):
        if columns:
            known.notes.append(f"{use}: {listed([names[column] for column in columns])}")
    known.notes += encoded.notes + table.notes


def _add_features(path: Path, known: Described, other: Path) -> None:
    found = features.read_features(path, known.ids)
    matrix, ids = found.matrix, found.ids
    count = matrix.shape[0]
    known.notes += [f"{path.name}: {counted(matrix.shape[1], 'feature')}", *found.notes]
    if ids is None and known.table_rows is not None:
        if count != len(known.table_rows):
            raise UserError(
                f"{path} has {counted(count, 'row')} and {other} has {len(known.table_rows):,}. "
                "Give one row of features for each row of the node table, in its order."
            )
        known.blocks.append(matrix if known.table_rows.all() else matrix[known.table_rows])
        return
    if ids is None:
        if (ids := nodes.row_numbers(count, known.ids)) is None:
            raise UserError(
                f"The {count:,} rows of {path} have no ids, and the nodes are not numbered 0 to "
                f"{count - 1}. Give --nodes, with the ids in the order of these rows."
            )
        known.notes.append(f"{path.name} has no ids: its first row is node {ids[0]}")
    features.check_overlap(path, ids, known.ids)
    known.notes += nodes.mismatches(known.ids, other.name, ids, path.name)
    known.ids = nodes.extended(known.ids, ids)
    if known.table_rows is None:
        known.ids = nodes.in_natural_order(known.ids)
    known.blocks.append(features.placed(matrix, nodes.locate(known.ids, ids), len(known.ids)))


def _counts(graph: Graph, ends: NDArray[np.int32], featured: bool, known: Described) -> list[str]:
    links, loops = graph.adjacency.nnz // 2, np.count_nonzero(ends[:, 0] == ends[:, 1])
    isolated = known.ids[graph.degrees == 0]
    width = counted(graph.features.shape[1], "feature") if featured else "no features"
    names = known.classes.names
    classes = "No classes yet: name them with add --new-class"
    if names:
        kind = ", any number for a node" if known.classes.multilabel else ""
        classes = f"{counted(len(names), 'class')}{kind}: {listed(names, 20)}"
    return [
        f"{counted(len(graph), 'node')}, {counted(links, 'edge')}, {width}",
        classes,
        f"{counted(sum(own is not None for own in known.answers.values()), 'label')} given",
        f"{counted(len(ends) - loops - links, 'duplicate edge')} (in either direction) and "
        f"{counted(int(loops), 'self-loop')} dropped",
        counted(len(isolated), "isolated node")
        + (f": {listed(isolated)}" if len(isolated) else ""),
    ]
