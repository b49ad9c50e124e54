"""Replaces a project's graph with a new version, and reports what changed."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from filelock import FileLock

from graph_al.annotations.votes import Vote
from graph_al.data.relations import count_common_edges, encode_edges
from graph_al.ingest.graph_builder import IngestedGraph, ingest_graph_on_disk
from graph_al.ingest.ids import warn_of_spelling_variants
from graph_al.ingest.input_size import estimate_size
from graph_al.ingest.parsed_files import ParsedFiles
from graph_al.ingest.report import Report
from graph_al.ingest.sentences.class_texts import describe_classes
from graph_al.ingest.sentences.models import get_stored_model, pin_model
from graph_al.ingest.sources import FILES, Sources
from graph_al.ingest.tables.id_codes import find_positions
from graph_al.ingest.tables.table import TEXT
from graph_al.project.class_names import written_names
from graph_al.project.history import encode_addition
from graph_al.project.operations.additions import follow_renames
from graph_al.project.operations.creation import table_votes, validate_components
from graph_al.project.state import ProjectState
from graph_al.project.storage.disk_space import check_disk_space, estimate_bytes, measure_bytes
from graph_al.project.storage.graph_io import (
    nodes_by_kind,
    read_ids,
    read_parts,
    remove_versions,
    write_version,
)
from graph_al.project.storage.graph_version import GraphVersion
from graph_al.project.storage.node_index import NodeKey
from graph_al.project.store import Store
from graph_al.utils.errors import UserError
from graph_al.utils.messages import format_count, format_names

# By type of file, the options that take effect only while such a file is read.
_READ_OPTIONS = {
    "edges": ("edge_columns", "weight_column", "type_column", "edge_format", "undirected", "ends"),
    "nodes": (
        "conditions",
        "id_column",
        "label_column",
        "missing_label",
        "text_column",
        "ignore_column",
        "embed",
        "embed_model",
    ),
    "features": ("feature_kind",),
}
_REBUILT = (
    "The stored graph was damaged, so it was rebuilt from these files alone, and cannot be "
    "compared with them. It had {nodes:,} nodes and {edges:,} edges."
)
_FEATURES_REPLACED = (
    "This project kept its features only in reduced form, and not how they were read. They are "
    "replaced by those of the files given now, under the options given now."
)


@dataclass
class Updated:
    """Summarises what an update changed.

    Attributes:
        report: how the files were interpreted, with notes and warnings.
        added, removed: the ids of the nodes that joined and left the graph.
        edges_added, edges_removed: how many pairs of nodes became or ceased to be neighbours.
        replaced: which of "edges", "nodes", "features", "spec" and "database" were read.
        appended: whether those were added to the graph. If not, they replaced their parts of it.
        absent, returned: how many answered nodes are now outside the graph, and came back into it.
        labels, new_classes: the number of labels, and the classes, that the label column added.
    """

    report: Report
    added: list[Any] = field(repr=False)
    removed: list[Any] = field(repr=False)
    edges_added: int
    edges_removed: int
    replaced: list[str]
    absent: int = 0
    returned: int = 0
    labels: int = 0
    new_classes: list[str] = field(default_factory=list)
    appended: bool = False


def update_graph(store: Store, options: dict[str, Any]) -> Updated:
    """Build a new graph version beside the old one, then switch to it in one transaction.

    Votes can be added meanwhile. The previous version stays on disk for commands that still read
    it. See `Project.update` for the options.
    """
    with FileLock(store.folder / "update.lock"):
        state = store.state()
        previous = state.version.folder
        existing = {path.name for path in previous.parent.iterdir()}
        try:
            new, updated, votes, is_rebuilt = _build_version(state, options)
            read_classes = updated.new_classes
            pa.default_memory_pool().release_unused()
            classes = encode_addition("update", updated.new_classes, [])
            validate_components(state.after("graph", new.description).after("addition", classes))
            with store.transaction() as (journal, state):
                later = state.after("graph", new.description)
                journal.append("graph", new.description)
                # A class may have been renamed or merged while the files were read.
                updated.new_classes = _select_new_classes(later, read_classes, votes)
                votes = follow_renames(votes, later.history.classes.extended(updated.new_classes))
                votes = _select_new_labels(later, votes, updated.report)
                if votes or updated.new_classes:
                    journal.append(
                        "addition", encode_addition("update", updated.new_classes, votes, True)
                    )
        except BaseException:
            remove_versions(store.folder, but={*existing, store.state().version.folder.name})
            raise
        remove_versions(store.folder, but=[previous.name, new.folder.name])
    after = later.version.index.positions(later.history.votes)
    before = after if is_rebuilt else state.version.index.positions(state.history.votes)
    updated.absent, updated.labels = after.count(None), len(votes)
    pairs = zip(before, after, strict=False)
    updated.returned = sum(was is None and now is not None for was, now in pairs)
    return updated


def _build_version(
    state: ProjectState, options: dict[str, Any]
) -> tuple[GraphVersion, Updated, list[Vote], bool]:
    """Read and write the new graph.

    Returns:
        The new version, its differences, its tables' labels, and whether the old one was damaged.
    """
    # A separate instance, so that the arrays that it maps are released on return.
    old = GraphVersion(state.folder, state.version.description)
    sources, classes = _merge_options(state, options), state.history.classes
    check_disk_space(state.folder, estimate_bytes(estimate_size(sources)))
    # A former name among the given classes stands for the class that it became.
    named = Sources.of(classes=options.get("classes")).classes
    known = classes.extended(name for name in named if name not in classes.former)
    try:
        old_ids = read_ids(old)
        parts = read_parts(old, old_ids, known)
    except UserError as error:
        _check_rebuild(old, sources, error)
        old_ids, parts = None, ParsedFiles(known)
    # A node that has left the graph may return in another Unicode form, and keeps its votes.
    voted = pd.Index([node_id for _, node_id in _voted_nodes(state)], dtype=TEXT)
    parts.stored_ids = parts.stored_ids.append(voted)
    # A project from format 1 has only reduced features, which any new source of features replaces.
    is_reduced = old.description["options"] is None
    has_features = sources.nodes or sources.features or sources.spec or sources.database
    if is_reduced and has_features and sources.append:
        raise UserError(
            "This project kept its features only in reduced form, so it can `append` just edges. "
            "Update it once from all of its files, without `append`."
        )
    drops_features = is_reduced and (has_features or old_ids is None)
    if drops_features:
        parts.features, is_reduced = [], False
    read = ingest_graph_on_disk(sources, parts)
    del parts
    check_disk_space(state.folder, measure_bytes(read))
    if drops_features:
        read.report.warnings.insert(0, _FEATURES_REPLACED)

    renamed = _find_renamed_kinds(state, read, sources)
    new = write_version(
        state.folder,
        read,
        options=None if is_reduced else sources.stored_options,
        integer_ids=old.description["integer_ids"] or read.has_integer_ids(sources),
        renamed_kinds=renamed,
    )
    if old_ids is None:
        updated = Updated(read.report, [], [], 0, 0, [])
        read.report.warnings.insert(0, _REBUILT.format(**old.description))
    else:
        updated = _compare_versions(old, old_ids, new, read, renamed)
    if updated.added and updated.removed:
        changed_ids = pd.Index([*map(str, updated.removed), *map(str, updated.added)], dtype=TEXT)
        read.report.warnings += warn_of_spelling_variants(changed_ids)
    updated.replaced = [role for role in (*FILES, "database") if getattr(sources, role)]
    updated.appended = sources.append
    updated.new_classes = [name for name in read.classes.names if name not in classes.names]
    return new, updated, table_votes(read), old_ids is None


def _voted_nodes(state: ProjectState) -> list[NodeKey]:
    """Return the nodes that a person or a program has voted on."""
    return [*state.history.votes | state.history.program_votes.merged]


def _check_rebuild(old: GraphVersion, sources: Sources, damage: UserError) -> None:
    """Raise a `UserError` unless the given files replace every part of a damaged graph."""
    if sources.append:
        raise UserError(f"{damage} Give all files, without `append`.") from damage
    description = old.description
    split, is_reduced = description["from_tables"], description["options"] is None
    needed = {
        "edges": description["edges"],
        "nodes": (split or description["columns"]) and not description["from_edge_files"],
        "features": description["blocks"][split:] and not is_reduced,
    }
    if sources.database:
        needed |= {"edges": False, "nodes": False}
    missing = [f"`{role}`" for role in needed if needed[role] and not getattr(sources, role)]
    if missing and not sources.spec:
        raise UserError(f"{damage} This update lacks {' and '.join(missing)}.") from damage


def _select_new_classes(state: ProjectState, new: list[str], votes: list[Vote]) -> list[str]:
    """Return the `new` classes and those of the votes that are neither current nor former ones."""
    classes = state.history.classes
    used = (name for vote in votes for name in written_names(vote.answer))
    names = dict.fromkeys([*new, *used])
    return [
        n for n in names if n not in classes.names and classes.former.get(n) not in classes.names
    ]


def _select_new_labels(state: ProjectState, votes: list[Vote], report: Report) -> list[Vote]:
    """Return the label column's votes that are new or changed.

    The column never overrules a label from another source. Such a conflict adds a warning.
    """
    history, new_votes, conflicts = state.history, [], []
    from_tables = {
        v.node: v for change in history.active_changes if change.from_table for v in change.votes
    }
    for vote in votes:
        earlier, last = history.votes.get(vote.node, ()), from_tables.get(vote.node)
        if last and last.answer == vote.answer:
            continue
        if earlier and (label := state.label_of(vote.node)) == vote.answer:
            continue
        if earlier and earlier[-1] is not last and label is not None:
            conflicts.append(vote.node[1])
        else:
            new_votes.append(vote)
    if conflicts:
        report.warnings.append(
            "The label column differs from the answers for "
            f"{format_count(len(conflicts), 'node')}, and the answers are kept: "
            f"{format_names(conflicts)}."
        )
    return new_votes


def _merge_options(state: ProjectState, options: dict[str, Any]) -> Sources:
    """Lay the new options over the stored ones. Raises `UserError` if one could have no effect."""
    stored = state.version.description["options"] or {}
    classes = state.history.classes
    if options.get("multilabel") not in (None, classes.multilabel):
        raise UserError("An update cannot change whether a node may have several classes.")
    options = {name: value for name, value in options.items() if value is not None}
    if "spec" in options or options.get("database"):
        stored = stored | {"ends": ()}
    model = get_stored_model(stored) if stored.get("embed") else None
    stored = stored | {"embed_model": None}
    sources = Sources.of(**stored | options | {"multilabel": classes.multilabel})
    if sources.embed:
        sources = replace(sources, embed_model=pin_model(sources.embed_model or model, model))
    if "describe" in options:
        describe_classes(classes.extended(sources.classes), sources.describe, strict=True)
    previous = replace(Sources.of(**stored), embed_model=model)
    for role, names in _READ_OPTIONS.items():
        is_read = (
            getattr(sources, role) or sources.spec or (sources.database and role != "features")
        )
        for name in names:
            if not is_read and getattr(sources, name) != getattr(previous, name):
                option = "only" if name == "conditions" else name
                raise UserError(f"`{option}` applies as files are read, so give `{role}` with it.")
    for name in ("column_type", "list_separator"):
        if getattr(sources, name) != getattr(previous, name) and not (
            sources.nodes or sources.edges or sources.spec or sources.database
        ):
            raise UserError(f"`{name}` applies as files are read, so give `nodes` or `edges` too.")
    has_files = sources.database or any(getattr(sources, role) for role in FILES)
    if not has_files and (sources.append or not options.keys() & {"target", "describe", "only"}):
        raise UserError("There is nothing to update from. Give `edges`, `nodes` or `features`.")
    return sources


def _find_renamed_kinds(
    state: ProjectState, read: IngestedGraph, sources: Sources
) -> dict[str, str]:
    """Map the targets' old kind to the new one if the old kind is gone, so that votes follow.

    That happens when nodes gain kinds, when they lose them, and when the kind is renamed.
    """
    kinds = set(read.graph.kinds) or {""}
    old_kind = (state.version.description["options"] or {}).get("target") or ""
    if old_kind in kinds or not any(kind == old_kind for kind, _ in _voted_nodes(state)):
        return {}
    if sources.database:
        from graph_al.ingest.database.connection import connect
        from graph_al.ingest.database.schema import list_tables

        with connect(sources.database) as connection:
            if old_kind in list_tables(connection):  # the table is left out, and was not renamed
                return {}
    if sources.target is None and len(kinds) > 1:
        raise UserError("Name the `target`: the kind of node that the answers so far are for.")
    return {old_kind: sources.target or kinds.pop()}


def _compare_versions(
    old: GraphVersion,
    old_ids: pd.Index,
    new: GraphVersion,
    read: IngestedGraph,
    renamed: dict[str, str],
) -> Updated:
    """Find the nodes, and count the edges, that were added and removed."""
    positions = np.full(len(old_ids), -1)  # of the old nodes in the new graph
    kinds = nodes_by_kind(read.graph)
    for kind, old_nodes in nodes_by_kind(old.graph).items():
        if (new_nodes := kinds.get(renamed.get(kind, kind))) is not None:
            rows = find_positions(pd.Index(read.nodes.id)[new_nodes], old_ids[old_nodes])
            positions[old_nodes] = np.where(rows < 0, -1, new_nodes[rows])
    is_new = np.ones(len(read.graph), bool)
    is_new[positions[positions >= 0]] = False
    old_pairs = encode_edges([relation.renumber(positions) for relation in old.graph.relations])
    kept = count_common_edges(old_pairs, encode_edges(read.graph.relations))
    return Updated(
        read.report,
        added=[new.to_user_id(name) for name in read.nodes.name[is_new]],
        removed=[old.to_user_id(id_) for id_ in old_ids[positions < 0]],
        edges_added=read.report.edges - kept,
        edges_removed=old.description["edges"] - kept,
        replaced=[],
    )
