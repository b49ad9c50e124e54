"""Reading each of a user's files, before they are joined into one graph."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from graph_al.ingest import ids
from graph_al.ingest.classes import Classes
from graph_al.ingest.columns import node_tables
from graph_al.ingest.columns.described import Described, check_columns, describe
from graph_al.ingest.columns.feature_files import FeatureFile, read_features
from graph_al.ingest.columns.kinds import kind_of
from graph_al.ingest.columns.node_tables import NodeTable
from graph_al.ingest.graphs.edges import read_edges
from graph_al.ingest.graphs.links import EdgeFile
from graph_al.ingest.report import Report
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables.names import stated_kind
from graph_al.ingest.tables.numbering import places_among
from graph_al.ingest.tables.table import Table
from graph_al.utils.errors import UserError, unknown
from graph_al.utils.messages import counted, listed


@dataclass
class Parts:
    """What each file says, by the user's own ids. The kind of node is "" where there is one."""

    classes: Classes
    edges: list[EdgeFile] = field(default_factory=list)
    tables: dict[str, Described] = field(default_factory=dict)
    features: list[tuple[str, FeatureFile]] = field(default_factory=list)
    from_edge_files: bool = False  # whether the tables are the attributes in a graph file
    features_list_nodes: bool = True  # whether a row of features alone makes a node

    def edge_ids(self) -> dict[str, pd.Index]:
        known: dict[str, pd.Index] = {}
        for kind, own in (pair for file in self.edges for pair in file.ids.items()):
            known[kind] = ids.extended(known[kind], own) if kind in known else own
        return known

    def known_ids(self) -> dict[str, pd.Index]:
        """For each kind the rows of its table, in their order, and then the edges' other ends."""
        linked = self.edge_ids()
        listed = {kind: table.ids for kind, table in self.tables.items()}
        return {
            kind: ids.extended(listed.get(kind, ids.NO_IDS), linked.get(kind, ids.NO_IDS))
            for kind in linked | listed
        }

    @property
    def edge_columns(self) -> dict[str, str]:
        return {kind: name for file in self.edges for kind, name in file.columns.items()}


def read_parts(options: Sources, report: Report, earlier: Parts | None) -> Parts:
    """Files that `options` leave out are taken from the `earlier` parts, if there are any."""
    parts = replace(earlier) if earlier else Parts(Classes(options.classes, options.multilabel))
    specified: list[tuple[str | None, Sources]] = [
        (None, replace(options, nodes=(own,))) for own in options.nodes
    ]
    if options.spec:
        from graph_al.ingest.spec import read_spec

        parts.edges, tables = read_spec(options.spec, options)
        specified = [*tables]
    elif options.edges:
        ends: Any = options.ends * (len(options.edges) if len(options.ends) == 1 else 1)
        pairs = zip(options.edges, ends or [None] * len(options.edges), strict=True)
        parts.edges = [read_edges(source, kinds, options) for source, kinds in pairs]

    # A graph file's attributes do not push out a node table that an update leaves as it is.
    has_tables = bool(specified or (parts.tables and not parts.from_edge_files))
    tables_by_kind = _node_tables(specified, parts, has_tables, report)
    _check_target(options.target, {*parts.edge_ids(), *(tables_by_kind or parts.tables)})
    if tables_by_kind or not earlier:
        check_columns([rows.table for rows in tables_by_kind.values()], options)
        parts.tables, parts.from_edge_files = {}, not specified
    for kind, rows in tables_by_kind.items():
        is_asked = options.target in (None, kind)
        parts.tables[kind], parts.classes = describe(rows, options, parts.classes, is_asked)
        report.notes += [
            f"{kind}: {note}" if len(tables_by_kind) > 1 else note for note in rows.table.notes
        ]
        report.warnings += rows.table.warnings
    if options.features:
        parts.features = [_features(source, parts, options, report) for source in options.features]
    elif earlier:
        parts.features = [
            _carried(kind, own, earlier, parts, report) for kind, own in parts.features
        ]
    return parts


def _carried(
    kind: str, file: FeatureFile, earlier: Parts, parts: Parts, report: Report
) -> tuple[str, FeatureFile]:
    """Features that an update keeps, less the rows of nodes that it struck from their table."""
    assert file.ids is not None
    known = parts.known_ids().get(kind, ids.NO_IDS)
    were_listed = earlier.tables[kind].ids if kind in earlier.tables else ids.NO_IDS
    is_own = (ids.locate(were_listed, file.ids) < 0) & earlier.features_list_nodes
    kept = is_own | (ids.locate(known, file.ids) >= 0)
    new = known[ids.locate(earlier.known_ids().get(kind, ids.NO_IDS), known) < 0]
    if len(lacking := new[ids.locate(file.ids, new) < 0]):
        report.warnings.append(
            f"{file.path.name} has no row for {counted(len(lacking), 'new node')}, such as "
            f"{lacking[0]!r}. To describe them, give `features` anew."
        )
    if kept.all():
        return kind, file
    block = replace(file.block, values=file.block.values[kept])
    return kind, replace(file, block=block, ids=file.ids[kept])


def _node_tables(
    specified: list[tuple[str | None, Sources]], parts: Parts, has_tables: bool, report: Report
) -> dict[str, NodeTable]:
    linked, found = parts.edge_ids(), defaultdict(list)
    for kind, own in specified:
        table = node_tables.read_node_table(own.nodes[0], own, _pooled(linked))
        if len(specified) == 1 and _name_matrix_rows(parts.edges, table, own):
            linked = parts.edge_ids()
        if kind is None:
            kind = _kind_of_table(table, parts, own, is_lone=len(specified) == 1)
        column = parts.edge_columns.get(kind, "") if kind else ""
        rows = node_tables.identify(table, own.id_column, linked.get(kind, ids.NO_IDS), column)
        found[kind].append(rows)
    for file in parts.edges:
        if file.nodes is not None and not has_tables:
            found[""].append(NodeTable(file.nodes, file.ids[""], 0, np.ones(len(file.nodes), bool)))
        elif file.nodes is not None and file.nodes.width > 1:
            unused = listed(file.nodes.names[1:])
            report.notes.append(
                f"{file.path.name}: `nodes` stands in the place of its attributes {unused}"
            )
    tables = {kind: node_tables.merged(own) for kind, own in found.items()}
    for file in parts.edges if specified else []:
        _settle_first_row(file, tables)
    return tables


def _name_matrix_rows(edges: list[EdgeFile], table: Table, options: Sources) -> bool:
    """A matrix without names takes those of a node table that has as many rows. True if it did."""
    if len(edges) != 1 or not (file := edges[0]).is_numbered or list(file.ids) != [""]:
        return False
    column = node_tables.id_column_of(table, options.id_column)
    own = pd.Index(table.text(column or 0))
    are_names = column is not None or not own.str.fullmatch(node_tables.NUMBER.pattern).any()
    if not are_names or len(own) != len(file.ids[""]) or own.duplicated().any():
        return False
    if _are_among(own, file.ids[""]):
        return False
    counts = (ids.numbered(len(own), first) for first in (0, 1))
    file.ids = {"": next((numbers for numbers in counts if _are_among(own, numbers)), own)}
    file.notes.append(f"{file.path.name} has no ids: its first row is node {file.ids[''][0]!r}")
    return True


def _are_among(own: pd.Index, known: pd.Index) -> bool:
    return bool((places_among(known, own) >= 0).all())


def _kind_of_table(table: Table, parts: Parts, options: Sources, is_lone: bool) -> str:
    column = node_tables.id_column_of(table, options.id_column) or 0
    name, linked = table.names[column], parts.edge_ids()
    if stated_kind(name) and not options.ends:
        return stated_kind(name)
    if is_lone and options.target in linked:
        return options.target or ""
    if len(linked) < 2:
        return next(iter(linked), "")
    fits = {kind: ids.shared(table.text(column), own) for kind, own in linked.items()}
    return kind_of(table.path, name, fits, parts.edge_columns)


def _settle_first_row(file: EdgeFile, tables: dict[str, NodeTable]) -> None:
    """A doubtful first row is an edge if the node table lists its ends, and else a header if those
    are all that it lacks."""
    if not file.doubtful or list(file.ids) != [""] or "" not in tables:
        return
    unlisted = file.ids[""][ids.locate(tables[""].ids, file.ids[""]) < 0]
    are_unlisted = unlisted.isin(file.doubtful).sum() == len(set(file.doubtful))
    if are_unlisted and len(unlisted) == len(set(file.doubtful)) == 2:
        file.drop_first_row()
    elif not are_unlisted and not file.starts_with_count:
        file.doubtful = None


def _check_target(target: str | None, kinds: set[str]) -> None:
    if target is not None and target not in kinds:
        if kinds <= {""}:
            raise UserError("`target` needs kinds of node. Name them with `ends`, or use `only`.")
        raise unknown("kind of node", target, kinds)


def _features(
    source: Any, parts: Parts, options: Sources, report: Report
) -> tuple[str, FeatureFile]:
    known = parts.known_ids() or {"": ids.NO_IDS}
    is_for_target = options.target is not None and len(options.features) == 1
    candidates = {options.target or "": known[options.target or ""]} if is_for_target else known
    file = read_features(source, _pooled(candidates), options)
    count = file.block.values.shape[0]
    fits = {
        kind: count == _length(parts, kind, own)
        if file.ids is None
        else ids.shared(file.ids.to_series(), own)
        for kind, own in candidates.items()
    }
    kind = kind_of(file.path, "", fits, {})
    if file.ids is None:
        _name_rows(file, parts.tables.get(kind), known[kind])
    elif len(known[kind]) and not fits[kind]:
        example = f", such as {file.ids[0]!r}," if len(file.ids) else ""
        raise UserError(
            f"No id in {file.path}{example} is a node, such as {known[kind][0]!r}. Spell "
            "the ids alike."
        )
    elif len(known[kind]):
        file.notes += ids.mismatches(known[kind], "the graph", file.ids, file.path.name)
    report.notes += file.notes
    report.warnings += file.warnings
    return kind, file


def _length(parts: Parts, kind: str, known: pd.Index) -> int:
    return len(parts.tables[kind].ids) if kind in parts.tables else len(known)


def _name_rows(file: FeatureFile, table: Described | None, known: pd.Index) -> None:
    """Rows without ids follow the node table, or else are numbered as the edges number them."""
    count = file.block.values.shape[0]
    if table is None:
        if (numbers := ids.row_numbers(count, known)) is None:
            raise UserError(
                f"The {count:,} rows of {file.path} have no ids, and the nodes are not numbered 0 "
                f"to {count - 1}. Give `nodes`, with the ids in the order of these rows."
            )
        file.ids = numbers
        file.notes.append(f"{file.path.name} has no ids: its first row is node {numbers[0]}")
        return
    kept = np.ones(len(table.ids), bool) if table.kept is None else table.kept
    if count != len(kept):
        raise UserError(
            f"{file.path} has {counted(count, 'row')} and {table.name} has {len(kept):,}. "
            "Give one row of features for each row of the node table, in its order."
        )
    file.ids = table.ids
    if not kept.all():
        file.block = replace(file.block, values=file.block.values[kept])


def _pooled(by_kind: dict[str, pd.Index]) -> pd.Index:
    first, *others = [*by_kind.values()] or [ids.NO_IDS]
    return first.append(others).unique() if others else first
