"""A user's files as one graph, with an account of what was understood."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graph_al.data.blocks import Block
from graph_al.data.disk_rows import DiskRows
from graph_al.data.graph import Graph, Nodes
from graph_al.data.relations import Relation, links, pieces_of, simple_pairs
from graph_al.ingest import ids, limits
from graph_al.ingest.class_texts import class_texts
from graph_al.ingest.classes import Answer, Classes
from graph_al.ingest.parts import Parts, read_parts
from graph_al.ingest.report import Report
from graph_al.ingest.sources import Sources
from graph_al.ingest.survey import survey
from graph_al.ingest.tables.table import TEXT
from graph_al.utils.errors import UserError
from graph_al.utils.messages import listed


@dataclass
class Reading:
    """A graph whose nodes go by their positions, and all else that the files say about them.

    Attributes:
        nodes: for each position its `kind`, its `id`, the `name` that tells it from all other
            nodes, and whether a node table `listed` it or a file of edges `linked` it.
        details: a row of text for each node, and `shown`, the columns that a sheet repeats.
        from_edge_files: whether the node tables are the attributes in a graph file.
        from_tables: how many of the graph's first blocks come from node tables.
        answers: the labels that the tables hold, by position.
        split: each node's part of the user's own split, if there is one.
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


def assemble(options: Sources) -> Reading:
    """Read the files and join them by their ids. The target's nodes come first.

    Raises:
        UserError: if a file cannot be read, is past a limit, or does not fit the others.
    """
    survey(options)
    reading = assemble_on_disk(options)
    blocks = reading.graph.blocks
    blocks[:] = [
        replace(own, values=np.asarray(own.values)) if isinstance(own.values, DiskRows) else own
        for own in blocks
    ]
    return reading


def assemble_on_disk(options: Sources, earlier: Parts | None = None) -> Reading:
    """As `assemble`, after the caller's `survey`, for a graph that is only to be stored.

    Features in a .npy are `DiskRows`. What `options` leave out comes from the `earlier` parts.
    """
    if not earlier and not (options.edges or options.nodes or options.features or options.spec):
        raise UserError("There is nothing to read. Give `edges`, `nodes` or `features`.")
    report = Report()
    parts = read_parts(options, report, earlier)
    roster = _Roster(parts, options.target)
    limits.check_classes(len(parts.classes.names), roster.size)
    texts = class_texts(parts.classes, options.describe, strict=not earlier)
    mute = [name for name, text in zip(parts.classes.names, texts, strict=True) if not text]
    if options.embed and mute:
        report.notes.append(f"Names that give no guess, unless you `describe` them: {listed(mute)}")
    if options.describe and not options.embed:
        report.notes.append("`describe` has no effect without `embed`")
    table_places = {kind: roster.places(kind, own.ids) for kind, own in parts.tables.items()}

    blocks = [
        _moved(block, kind if len(roster.ids) > 1 else "", table_places[kind], roster.size)
        for kind, table in parts.tables.items()
        for block in table.blocks
    ]
    from_tables = len(blocks)
    for kind, file in parts.features:
        blocks.append(_moved(file.block, "", roster.places(kind, file.ids), roster.size))
    limits.FEATURES.check(sum(block.width for block in blocks), "The input")
    on_disk = sum(own.values.size for own in blocks if isinstance(own.values, DiskRows))
    limits.check_values(sum(own.values.size for own in blocks), on_disk)

    relations, linked = _relations(parts, roster)
    kinds = {kind: roster.members(kind) for kind in roster.ids if kind}
    targets = _targets(parts, roster, table_places, options)
    graph = Graph(relations, roster.size, blocks, kinds=kinds, targets=targets)
    nodes = roster.frame(options.target).assign(listed=False, linked=linked)
    answers: dict[int, Answer] = {}
    split = None
    for kind, table in parts.tables.items():
        places = table_places[kind]
        nodes.loc[places, "listed"] = True
        answers |= dict(
            zip(places[list(table.answers)].tolist(), table.answers.values(), strict=True)
        )
        if table.split is not None and options.target in (None, kind):
            split = np.zeros(roster.size, np.int8) if split is None else split
            split[places] = table.split

    frames = [table.details.set_axis(table_places[kind]) for kind, table in parts.tables.items()]
    details = (
        pd.concat(frames or [pd.DataFrame()]).reindex(range(roster.size)).astype(TEXT).fillna("")
    )
    asked = (table for kind, table in parts.tables.items() if options.target in (None, kind))
    shown = list(dict.fromkeys(name for table in asked for name in table.shown))
    reading = Reading(
        graph, nodes, details, shown, from_tables, parts.classes, answers, split, report
    )
    reading.from_edge_files = parts.from_edge_files
    _account(reading, parts, roster, options)
    return reading


class _Roster:
    """All nodes, kind by kind."""

    def __init__(self, parts: Parts, target: str | None) -> None:
        known = parts.known_ids()
        for kind, file in parts.features:
            known[kind] = ids.extended(known.get(kind, ids.NO_IDS), file.ids)
        self.ids = {
            kind: known[kind] if kind in parts.tables else ids.in_natural_order(known[kind])
            for kind in sorted(known, key=lambda kind: kind != target)
        }
        if "" in self.ids and len(self.ids) > 1:
            raise UserError(
                f"Some files have the kinds {listed(list(filter(None, self.ids)))}, and others "
                "none. Give `ends` for each file of edges."
            )
        sizes = np.array([len(own) for own in self.ids.values()])
        self.size = int(sizes.sum())
        self._starts = dict(zip(self.ids, sizes.cumsum() - sizes, strict=True))
        limits.NODES.check(self.size, "The graph")

    def places(self, kind: str, own: pd.Index) -> Nodes:
        return self._starts[kind] + ids.locate(self.ids[kind], own)

    def members(self, kind: str) -> Nodes:
        return self._starts[kind] + np.arange(len(self.ids[kind]))

    def frame(self, target: str | None) -> pd.DataFrame:
        """Where ids of several kinds clash, all but the target's are named `kind:id`."""
        kinds = pd.Categorical.from_codes(
            np.repeat(range(len(self.ids)), list(map(len, self.ids.values()))), list(self.ids)
        )
        own = pd.Series(ids.NO_IDS.append(list(self.ids.values())), dtype=TEXT)
        names = own
        if len(self.ids) > 1 and not own.is_unique:
            names = own.where(kinds == target, pd.Series(kinds).astype(TEXT) + ":" + own)
        if len(self.ids) > 1 and not names.is_unique:
            raise UserError(
                f"Two nodes would be called {names[names.duplicated()].iloc[0]!r}. Rename a kind."
            )
        return pd.DataFrame({"kind": kinds, "id": own, "name": names})


def _moved(block: Block, kind: str, places: Nodes, size: int) -> Block:
    named = replace(block, name=f"{kind} {block.name}") if kind else block
    return named.renumbered(places, size)


def _relations(parts: Parts, roster: _Roster) -> tuple[list[Relation], NDArray[np.bool_]]:
    """With distinct names; and which nodes the files of edges mention."""
    relations, linked, uses = [], np.zeros(roster.size, bool), Counter[str]()
    for file in parts.edges:
        places = {kind: roster.places(kind, own).astype(np.int32) for kind, own in file.ids.items()}
        linked[np.concatenate(list(places.values()))] = True
        for kinds, relation in file.links:
            ends = np.empty(relation.ends.shape, np.int32)
            for rows in pieces_of(len(ends)):
                for side, kind in enumerate(kinds):
                    ends[rows, side] = places[kind].take(relation.ends[rows, side])
            uses[relation.name] += 1
            name = (
                relation.name
                if uses[relation.name] == 1
                else f"{relation.name} {uses[relation.name]}"
            )
            relations.append(replace(relation, name=name, ends=ends))
    limits.EDGES.check(sum(map(len, relations)), "The input")
    return relations, linked


def _targets(
    parts: Parts, roster: _Roster, places: dict[str, Nodes], options: Sources
) -> Nodes | None:
    if options.only:
        wanted = [
            places[kind][own.wanted] for kind, own in parts.tables.items() if own.wanted is not None
        ]
        if not sum(map(len, wanted)):
            raise UserError("No node meets all conditions of `only`.")
        return np.concatenate(wanted)
    return None if options.target is None else roster.members(options.target)


def _account(reading: Reading, parts: Parts, roster: _Roster, options: Sources) -> None:
    graph, report = reading.graph, reading.report
    report.nodes, report.edges = len(graph), len(simple_pairs(graph.relations))
    report.features = sum(block.width for block in graph.blocks)
    report.relations = {relation.name: len(relation) for relation in graph.relations}
    report.kinds = {kind: len(members) for kind, members in graph.kinds.items()}
    report.targets = len(graph.target_nodes)
    report.classes, report.multilabel = reading.classes.names, reading.classes.multilabel
    report.labels = sum(answer is not None for answer in reading.answers.values())
    report.loops = sum(int(np.equal(*own.ends.T).sum()) for own in graph.relations)
    report.repeats = sum(report.relations.values()) - report.loops - report.edges
    is_isolated = np.ones(len(graph), bool)
    for starts, ends in links(graph.relations):
        is_isolated[starts] = is_isolated[ends] = False
    report.isolated = reading.nodes.name[is_isolated].tolist()

    report.notes[:0] = [note for file in parts.edges for note in file.notes]
    report.warnings[:0] = [warning for file in parts.edges for warning in file.warnings]
    linked, where = parts.edge_ids(), " and ".join(file.path.name for file in parts.edges)
    for kind, table in parts.tables.items():
        if kind in linked:
            report.notes += ids.mismatches(table.ids, table.name, linked[kind], where)
    for own in roster.ids.values():
        report.warnings += ids.oddities(own)
    if len(graph.kinds) > 1 and graph.targets is None:
        report.warnings.append(
            f"All of the kinds {listed(graph.kinds)} will be asked for. To label one, "
            "name it as the `target`."
        )
    report.warnings += [
        f"{file.path.name}: the first row, {listed(file.doubtful)}, is read as an edge. If it is a "
        "header or a count, set `header`."
        for file in parts.edges
        if file.doubtful
    ]
