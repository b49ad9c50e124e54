"""Join a user's files into one graph, with its known labels, fitted encoders and a report."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graph_al.data.blocks import Block
from graph_al.data.disk_rows import DiskRows
from graph_al.data.graph import Graph, Nodes
from graph_al.data.relations import Relation, edge_chunks, encode_edges, iter_edge_ends
from graph_al.ingest import ids, limits
from graph_al.ingest.classes import Answer, Classes
from graph_al.ingest.columns.feature_files import FeatureFileEncoder
from graph_al.ingest.columns.node_attributes import TableLayout, warn_of_totals
from graph_al.ingest.columns.table_encoder import TableEncoder
from graph_al.ingest.graphs.edge_file import EdgeLayout
from graph_al.ingest.input_size import estimate_size
from graph_al.ingest.parsed_files import ParsedFiles, UnseenIds, parse_files
from graph_al.ingest.report import Report
from graph_al.ingest.sentences.class_texts import describe_classes
from graph_al.ingest.sources import FILES, LISTED, Sources
from graph_al.ingest.tables.table import TEXT
from graph_al.utils.errors import UserError
from graph_al.utils.messages import format_names


@dataclass
class IngestedGraph:
    """Holds a graph whose nodes are numbered by position, and all else that its files say.

    Attributes:
        nodes: for each position its `kind`, its `id`, a `name` that is unique among all kinds, and
            whether a node table `listed` it or a file of edges `linked` it.
        details: the columns that a person can read, as text, with a row for each node.
        shown: the columns of `details` that a labelling sheet includes.
        from_tables: how many of the graph's first blocks come from node tables.
        answers: the known labels, by position.
        split: each node's part of the user's split, if there is one.
        from_edge_files: whether the node tables are the attributes in a graph file.
        table_encoders: for each kind with a node table, the encoder of its blocks. These are the
            graph's first blocks, in this order; with several kinds, their names get the kind as a
            prefix.
        file_encoders: for each remaining block, the kind of node and its feature file's encoder.
        file_order: the positions, with those of each node table in the order of its rows; None if
            that is their own order.
        layouts: for each kind with a node table, where its columns are kept.
        edge_column_types: how the further columns of the edges were read, by name.
        edge_layouts: how each file of edges was read.

    An encoder may be None if an update took its blocks from a stored project.
    """

    graph: Graph
    nodes: pd.DataFrame
    details: pd.DataFrame
    shown: list[str]
    from_tables: int
    classes: Classes
    answers: dict[int, Answer]
    split: NDArray[np.int8] | None
    report: Report
    from_edge_files: bool = False
    table_encoders: dict[str, TableEncoder | None] = field(default_factory=dict)
    file_encoders: list[tuple[str, FeatureFileEncoder | None]] = field(default_factory=list)
    file_order: Nodes | None = None
    layouts: dict[str, TableLayout | None] = field(default_factory=dict)
    edge_column_types: dict[str, str] = field(default_factory=dict)
    edge_layouts: list[EdgeLayout] = field(default_factory=list)

    def has_integer_ids(self, sources: Sources) -> bool:
        """Return whether the targets' ids came from frames, as integers and not as text."""
        frames = [f for f in (*sources.edges, *sources.nodes) if isinstance(f, pd.DataFrame)]
        if not frames:
            return False
        names = self.nodes.name.iloc[self.graph.target_nodes]
        if not names.str.fullmatch(r"0|-?[1-9]\d*").all():
            return False
        columns = [column for frame in frames for _, column in frame.items()]
        texts = (col for col in columns if not pd.api.types.is_numeric_dtype(col.infer_objects()))
        return not any(names.isin(t.dropna().astype(str).unique()).mean() > 0.5 for t in texts)


def ingest_graph(options: Sources, unseen: UnseenIds = ()) -> IngestedGraph:
    """Read the files into memory, and join them by their ids.

    Args:
        options: the files, and how to read them.
        unseen: the nodes whose rows are encoded, but not used to fit the node tables' encoders.

    Returns:
        The graph, in which the nodes of the `target` kind come first, and what else the files say.

    Raises:
        UserError: if a file cannot be read, is past a limit, or does not fit the others.
    """
    estimate_size(options)
    ingested = ingest_graph_on_disk(options, unseen=unseen)
    load_blocks(ingested.graph)
    return ingested


def load_blocks(graph: Graph) -> None:
    """Read into memory those of the graph's features that are still in their files."""
    for number, block in enumerate(graph.blocks):
        if isinstance(block.values, DiskRows):
            graph.blocks[number] = replace(block, values=np.asarray(block.values))


def ingest_graph_on_disk(
    options: Sources, earlier: ParsedFiles | None = None, unseen: UnseenIds = ()
) -> IngestedGraph:
    """Read and join the files for a graph that is to be stored, leaving .npy features on disk.

    The caller should estimate the input's size first, so that oversized files are refused early.

    Args:
        options: the files, and how to read them.
        earlier: in an update, the stored contents, which stand in for files that are not given.
        unseen: as for `ingest_graph`.

    Returns:
        The graph, with `DiskRows` for features in a .npy, and what else the files say.

    Raises:
        UserError: if a file cannot be read, is past a limit, or does not fit the others.
    """
    if not earlier and not any(getattr(options, role) for role in (*FILES, "database")):
        raise UserError("There is nothing to read. Give `edges`, `nodes` or `features`.")
    if not earlier and options.append:
        raise UserError("`append` is for an update of a project.")
    report = Report()
    parsed = parse_files(options, report, earlier, unseen)
    texts = describe_classes(parsed.classes, options.describe, strict=not earlier)
    vague = [name for name, text in zip(parsed.classes.names, texts, strict=True) if not text]
    if options.embed and vague:
        report.notes.append(
            f"Names that give no guess, unless you `describe` them: {format_names(vague)}"
        )
    if options.describe and not options.embed:
        report.notes.append("`describe` has no effect without `embed`")
    return join_files(parsed, options, report)


def join_files(parsed: ParsedFiles, options: Sources, report: Report) -> IngestedGraph:
    """Join parsed files into a graph by their ids, and complete the `report`.

    Raises:
        UserError: if the graph is past a limit, or has no node to label.
    """
    index = _NodeNumbering(parsed, options.target)
    limits.check_classes(len(parsed.classes.names), index.size)
    table_nodes = {kind: index.positions(kind, table.ids) for kind, table in parsed.tables.items()}

    blocks = [
        _place_block(block, kind if len(index.ids) > 1 else "", table_nodes[kind], index.size)
        for kind, table in parsed.tables.items()
        for block in table.blocks
    ]
    from_tables = len(blocks)
    for kind, file in parsed.features:
        blocks.append(_place_block(file.block, "", index.positions(kind, file.ids), index.size))
    limits.FEATURES.check(sum(block.width for block in blocks), "The input")
    on_disk = sum(block.values.size for block in blocks if isinstance(block.values, DiskRows))
    limits.check_values(sum(block.values.size for block in blocks), on_disk)

    relations, linked = _build_relations(parsed, index)
    kinds = {kind: index.members(kind) for kind in index.ids if kind}
    targets = _find_targets(parsed, index, table_nodes, options)
    graph = Graph(relations, index.size, blocks, kinds=kinds, targets=targets)
    nodes = index.to_frame(options.target).assign(listed=False, linked=linked)
    answers: dict[int, Answer] = {}
    split = file_order = None
    for kind, table in parsed.tables.items():
        positions = table_nodes[kind]
        nodes.loc[positions, "listed"] = True
        answers |= dict(
            zip(positions[list(table.answers)].tolist(), table.answers.values(), strict=True)
        )
        if table.file_order is not None or (np.diff(positions) < 0).any():
            file_order = np.arange(index.size) if file_order is None else file_order
            rows = slice(None) if table.file_order is None else table.file_order
            file_order[np.sort(positions)] = positions[rows]
        if table.split is not None and options.target in (None, kind):
            split = np.zeros(index.size, np.int8) if split is None else split
            split[positions] = table.split

    frames = [table.details.set_axis(table_nodes[kind]) for kind, table in parsed.tables.items()]
    details = (
        pd.concat(frames or [pd.DataFrame()]).reindex(range(index.size)).astype(TEXT).fillna("")
    )
    tables = (table for kind, table in parsed.tables.items() if options.target in (None, kind))
    shown = list(dict.fromkeys(name for table in tables for name in table.shown))
    ingested = IngestedGraph(
        graph, nodes, details, shown, from_tables, parsed.classes, answers, split, report
    )
    ingested.from_edge_files, ingested.file_order = parsed.from_edge_files, file_order
    ingested.table_encoders = {kind: table.encoder for kind, table in parsed.tables.items()}
    ingested.layouts = {kind: table.layout for kind, table in parsed.tables.items()}
    ingested.edge_column_types = parsed.edge_column_types
    ingested.edge_layouts = [layout for file in parsed.edges for layout in file.layouts]
    ingested.file_encoders = [(kind, file.encoder) for kind, file in parsed.features]
    _fill_report(ingested, parsed, index, options)
    return ingested


class _NodeNumbering:
    """Gives every node a position in the graph, kind by kind, starting with the target kind.

    Within a kind, the nodes of its table come first. Both parts are sorted by id.
    """

    def __init__(self, parsed: ParsedFiles, target: str | None) -> None:
        known = parsed.known_ids()
        for kind, file in parsed.features:
            known[kind] = ids.union(known.get(kind, ids.NO_IDS), file.ids)
        self.ids = {}
        for kind in sorted(known, key=lambda kind: kind != target):
            listed = len(parsed.tables[kind].ids) if kind in parsed.tables else 0
            parts = known[kind][:listed], known[kind][listed:]
            self.ids[kind] = ids.sort_ids(parts[0]).append(ids.sort_ids(parts[1]))
        if "" in self.ids and len(self.ids) > 1:
            raise UserError(
                f"Some files have the kinds {format_names(list(filter(None, self.ids)))}, and "
                "others none. Give `ends` for each file of edges."
            )
        sizes = np.array(list(map(len, self.ids.values())))
        self.size = int(sizes.sum())
        self._starts = dict(zip(self.ids, sizes.cumsum() - sizes, strict=True))
        limits.NODES.check(self.size, "The graph")

    def positions(self, kind: str, node_ids: pd.Index) -> Nodes:
        """Return the positions of some ids of one kind."""
        return self._starts[kind] + ids.locate(self.ids[kind], node_ids)

    def members(self, kind: str) -> Nodes:
        """Return the positions of all nodes of one kind."""
        return self._starts[kind] + np.arange(len(self.ids[kind]))

    def to_frame(self, target: str | None) -> pd.DataFrame:
        """Return each node's kind, id and unique name.

        The name is the id. If the ids of several kinds clash, it is `kind:id` but for the target's.
        """
        kinds = pd.Categorical.from_codes(
            np.repeat(range(len(self.ids)), list(map(len, self.ids.values()))), list(self.ids)
        )
        node_ids = pd.Series(ids.NO_IDS.append(list(self.ids.values())), dtype=TEXT)
        names = node_ids
        if len(self.ids) > 1 and not node_ids.is_unique:
            names = node_ids.where(kinds == target, pd.Series(kinds).astype(TEXT) + ":" + node_ids)
        if len(self.ids) > 1 and not names.is_unique:
            raise UserError(
                f"Two nodes would be called {names[names.duplicated()].iloc[0]!r}. Rename a kind."
            )
        return pd.DataFrame({"kind": kinds, "id": node_ids, "name": names})


def _place_block(block: Block, kind: str, positions: Nodes, size: int) -> Block:
    """Move a block's rows to their nodes' positions, and prefix its name with `kind`, if any."""
    named = replace(block, name=f"{kind} {block.name}") if kind else block
    placed = named.renumber(positions, size)
    if placed.nodes is None or (np.diff(placed.nodes) > 0).all():
        return placed
    order = np.argsort(placed.nodes)
    return replace(placed, values=placed.values[order], nodes=placed.nodes[order])


def _build_relations(
    parsed: ParsedFiles, index: _NodeNumbering
) -> tuple[list[Relation], NDArray[np.bool_]]:
    """Return uniquely named relations over positions, and which nodes the edge files mention."""
    relations, linked, uses = [], np.zeros(index.size, bool), Counter[str]()
    for file in parsed.edges:
        positions = {
            kind: index.positions(kind, node_ids).astype(np.int32)
            for kind, node_ids in file.ids.items()
        }
        linked[np.concatenate(list(positions.values()))] = True
        for kinds, relation in file.relations:
            ends = np.empty(relation.ends.shape, np.int32)
            for rows in edge_chunks(len(ends)):
                for side, kind in enumerate(kinds):
                    ends[rows, side] = positions[kind].take(relation.ends[rows, side])
            count = uses[relation.name] = uses[relation.name] + 1
            name = relation.name if count == 1 else f"{relation.name} {count}"
            relations.append(replace(relation, name=name, ends=ends))
    limits.EDGES.check(sum(map(len, relations)), "The input")
    return relations, linked


def _find_targets(
    parsed: ParsedFiles, index: _NodeNumbering, positions: dict[str, Nodes], options: Sources
) -> Nodes | None:
    """Return the nodes that `only` or `target` select for labelling; None means all."""
    if options.only:
        targets = [
            positions[kind][table.is_target] if options.conditions else positions[kind]
            for kind, table in parsed.tables.items()
            if table.is_target is not None or not options.conditions
            if options.target in (None, kind)
        ]
        if not parsed.tables:
            raise UserError("`only` selects among the rows of a node table. Give `nodes`.")
        if not sum(map(len, targets)):
            raise UserError("No node meets all conditions of `only`.")
        return np.concatenate(targets)
    return None if options.target is None else index.members(options.target)


def _fill_report(
    ingested: IngestedGraph, parsed: ParsedFiles, index: _NodeNumbering, options: Sources
) -> None:
    """Add the graph's counts, and the notes and warnings on its edges and ids, to its report."""
    graph, report = ingested.graph, ingested.report
    report.nodes, report.edges = len(graph), len(encode_edges(graph.relations))
    report.features = sum(block.width for block in graph.blocks)
    report.relations = {relation.name: len(relation) for relation in graph.relations}
    report.kinds = {kind: len(members) for kind, members in graph.kinds.items()}
    report.targets = len(graph.target_nodes)
    report.classes, report.multilabel = ingested.classes.names, ingested.classes.multilabel
    report.labels = sum(answer is not None for answer in ingested.answers.values())
    report.loops = sum(int(np.equal(*relation.ends.T).sum()) for relation in graph.relations)
    report.repeats = sum(report.relations.values()) - report.loops - report.edges
    is_isolated = np.ones(len(graph), bool)
    for starts, ends in iter_edge_ends(graph.relations):
        is_isolated[starts] = is_isolated[ends] = False
    report.isolated = ingested.nodes.name[is_isolated].tolist()

    for file in parsed.edges:
        report.add_rows(file.rows)
    report.notes[:0] = [note for file in parsed.edges for note in file.notes]
    report.warnings[:0] = [warning for file in parsed.edges for warning in file.warnings]
    where = " and ".join(file.path.name for file in parsed.edges if file.path.name)
    for kind, table in parsed.tables.items():
        rows = ingested.nodes.iloc[index.members(kind)]
        unlinked = pd.Index(rows.id[rows.listed & ~rows.linked])
        if rows.linked.any():
            unlisted = pd.Index(rows.id[rows.linked & ~rows.listed])
            report.notes += ids.describe_unmatched(unlinked, table.name, unlisted, where)
        report.warnings += warn_of_totals(table, unlinked)
    is_listed = ingested.nodes.listed.to_numpy()[graph.target_nodes]
    if is_listed.any() and not is_listed.all():
        report.notes.append(
            f"No node table has a row for {(~is_listed).sum():,} of the {len(is_listed):,} nodes "
            f"to label. To ask only about those with a row, give `only` {LISTED}"
        )
    for node_ids in index.ids.values():
        report.warnings += ids.warn_of_odd_ids(node_ids)
    if len(graph.kinds) > 1 and graph.targets is None:
        report.warnings.append(
            f"All of the kinds {format_names(graph.kinds)} will be asked for. To label one, "
            "name it as the `target`."
        )
    report.warnings += [
        f"{file.path.name}: the first row, {format_names(file.possible_header)}, is read as an "
        "edge. If it is a header or a count, set `header`."
        for file in parsed.edges
        if file.possible_header
    ]
