"""A new version of a project's graph, and what it changes."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from filelock import FileLock

from graph_al.data.relations import count_common, simple_pairs
from graph_al.ingest.assemble import Reading, assemble_on_disk
from graph_al.ingest.class_texts import class_texts
from graph_al.ingest.ids import twins
from graph_al.ingest.parts import Parts
from graph_al.ingest.report import Report
from graph_al.ingest.sources import FILES, Sources
from graph_al.ingest.survey import survey
from graph_al.ingest.tables.numbering import places_among
from graph_al.ingest.tables.table import TEXT
from graph_al.project.creating import has_integer_ids, table_votes, validate_components
from graph_al.project.history import addition
from graph_al.project.state import State, Version
from graph_al.project.storage.disk_space import check_disk_space, check_room_for
from graph_al.project.storage.versions import (
    members_by_kind,
    parts_of,
    remove_versions,
    stored_ids,
    write_version,
)
from graph_al.project.store import Store
from graph_al.project.votes import Vote, consensus
from graph_al.utils.errors import UserError
from graph_al.utils.messages import counted, listed

# Options that take effect only as their files are read.
_READ_WITH = {
    "edges": ("edge_columns", "weight_column", "type_column", "edge_format", "undirected", "ends"),
    "nodes": (
        "only",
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


@dataclass
class Updated:
    """What an update changed.

    Attributes:
        report: what was understood of the files.
        added, removed: the ids of the nodes that came and left.
        edges_added, edges_removed: pairs of neighbours.
        replaced: which of edges, nodes and features were read anew; the others stay as they were.
        absent, returned: answered nodes that are now outside the graph, and that came back.
        labels, new_classes: what the label column brought.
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


def update(store: Store, options: dict[str, Any]) -> Updated:
    """Build the new version beside the old one, then name it in one transaction.

    Answers can be added meanwhile. The version before stays for commands that still read it.
    """
    with FileLock(store.folder / "update.lock"):
        state = store.state()
        kept = [state.version.folder.name]
        before = {path.name for path in state.version.folder.parent.iterdir()}
        try:
            new, updated, votes = _next_version(state, options)
            pa.default_memory_pool().release_unused()
            brought = addition("update", updated.new_classes, [])
            validate_components(state.after("graph", new.description).after("addition", brought))
            with store.writing() as (journal, state):
                later = state.after("graph", new.description)
                journal.append("graph", new.description)
                votes = _new_labels(later, votes, updated)
                if votes or updated.new_classes:
                    journal.append("addition", addition("update", updated.new_classes, votes, True))
        except BaseException:
            remove_versions(store.folder, but={*before, store.state().version.folder.name})
            raise
        remove_versions(store.folder, but=[*kept, new.folder.name])
    was, now = (own.version.index.positions(own.history.votes) for own in (state, later))
    updated.absent, updated.labels = now.count(None), len(votes)
    updated.returned = sum(
        old is None and own is not None for old, own in zip(was, now, strict=False)
    )
    return updated


def _next_version(state: State, changes: dict[str, Any]) -> tuple[Version, Updated, list[Vote]]:
    """Read and write the new graph. Also returns all labels that its tables hold."""
    old = Version(state.folder, state.version.description)  # so that what it maps is let go
    sources = _sources(state, changes)
    check_disk_space(state.folder, survey(sources))
    old_ids = stored_ids(old)
    earlier = parts_of(
        old,
        old_ids,
        state.history.classes.extended(Sources.of(classes=changes.get("classes")).classes),
    )
    is_reduced = old.description["options"] is None and not (
        sources.nodes or sources.features or sources.spec
    )
    notes = (
        _leave_reduced_features(earlier)
        if old.description["options"] is None and not is_reduced
        else []
    )
    read = assemble_on_disk(sources, earlier)
    del earlier
    check_room_for(state.folder, read)
    read.report.warnings[:0] = notes

    renamed = _renamed_kinds(state, read, sources)
    integer_ids = old.description["integer_ids"] or has_integer_ids(sources, read)
    new = write_version(
        state.folder,
        read,
        options=None if is_reduced else sources.record,
        integer_ids=integer_ids,
        renamed_kinds=renamed,
    )
    updated = _differences(old, old_ids, new, read, renamed)
    if updated.added and updated.removed:
        moved = pd.Index([*map(str, updated.removed), *map(str, updated.added)], dtype=TEXT)
        read.report.warnings += twins(moved)
    updated.replaced = [role for role in FILES if getattr(sources, role)]
    updated.new_classes = [
        name for name in read.classes.names if name not in state.history.classes.names
    ]
    return new, updated, table_votes(read)


def _new_labels(state: State, votes: list[Vote], updated: Updated) -> list[Vote]:
    """A table's label counts if it is new or has changed, unless a person answered that node."""
    past, news, overruled = state.history, [], []
    from_tables = {vote.node: vote for own in past.standing if own.from_table for vote in own.votes}
    for vote in votes:
        so_far, last = past.votes.get(vote.node, ()), from_tables.get(vote.node)
        if (last and last.answer == vote.answer) or (so_far and consensus(so_far) == vote.answer):
            continue
        if so_far and so_far[-1] is not last and consensus(so_far) is not None:
            overruled.append(vote.node[1])
        else:
            news.append(vote)
    if overruled:
        updated.report.warnings.append(
            f"The label column differs from the answers for {counted(len(overruled), 'node')}, "
            f"which stand: {listed(overruled)}."
        )
    return news


def _sources(state: State, changes: dict[str, Any]) -> Sources:
    before = state.version.description["options"] or {}
    classes = state.history.classes
    if changes.get("multilabel") not in (None, classes.multilabel):
        raise UserError("An update cannot change whether a node may have several classes.")
    given = {name: value for name, value in changes.items() if value is not None}
    if "spec" in given:
        before = before | {"ends": ()}
    sources = Sources.of(**before | given | {"multilabel": classes.multilabel})
    if "describe" in given:
        class_texts(classes.extended(sources.classes), sources.describe, strict=True)
    previous = Sources.of(**before)
    for role, names in _READ_WITH.items():
        is_read = getattr(sources, role) or sources.spec
        for name in names:
            if not is_read and getattr(sources, name) != getattr(previous, name):
                raise UserError(f"`{name}` applies as files are read, so give `{role}` with it.")
    if not any(getattr(sources, role) for role in FILES) and not given.keys() & {
        "target",
        "describe",
    }:
        raise UserError("There is nothing to update from. Give `edges`, `nodes` or `features`.")
    return sources


def _leave_reduced_features(parts: Parts) -> list[str]:
    parts.features = []
    return [
        "This project kept its features only in reduced form, and not how they were read. They are "
        "replaced by those of the files given now, under the options given now."
    ]


def _renamed_kinds(state: State, read: Reading, sources: Sources) -> dict[str, str]:
    """Answers follow the target when nodes get kinds, lose them, or its kind gets another name."""
    kinds = set(read.graph.kinds) or {""}
    before = (state.version.description["options"] or {}).get("target") or ""
    if before in kinds or not any(kind == before for kind, _ in state.history.votes):
        return {}
    if sources.target is None and len(kinds) > 1:
        raise UserError("Name the `target`: the kind of node that the answers so far are for.")
    return {before: sources.target or kinds.pop()}


def _differences(
    old: Version, old_ids: pd.Index, new: Version, read: Reading, renamed: dict[str, str]
) -> Updated:
    places, kinds = np.full(len(old_ids), -1), members_by_kind(read.graph)
    for kind, members in members_by_kind(old.graph).items():
        if (now := kinds.get(renamed.get(kind, kind))) is not None:
            found = places_among(pd.Index(read.nodes.id)[now], old_ids[members])
            places[members] = np.where(found < 0, -1, now[found])
    is_new = np.ones(len(read.graph), bool)
    is_new[places[places >= 0]] = False
    carried = simple_pairs([own.renumbered(places) for own in old.graph.relations])
    kept = count_common(carried, simple_pairs(read.graph.relations))
    return Updated(
        read.report,
        added=[new.typed(name) for name in read.nodes.name[is_new]],
        removed=[old.typed(id_) for id_ in old_ids[places < 0]],
        edges_added=read.report.edges - kept,
        edges_removed=old.description["edges"] - kept,
        replaced=[],
    )
