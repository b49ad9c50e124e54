"""Writing a version of the graph into a project, and reading it back as parts."""

import shutil
import uuid
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from graph_al.data.blocks import Block
from graph_al.data.disk_rows import DiskRows
from graph_al.data.graph import Graph, Nodes
from graph_al.ingest.assemble import Reading
from graph_al.ingest.classes import Classes
from graph_al.ingest.columns.described import Described
from graph_al.ingest.columns.feature_files import FeatureFile
from graph_al.ingest.graphs.links import EdgeFile, Links
from graph_al.ingest.parts import Parts
from graph_al.ingest.tables.table import TEXT
from graph_al.project.state import DERIVED, GRAPHS, Version
from graph_al.project.storage.details import all_details, save_details
from graph_al.project.storage.graph import save_graph
from graph_al.project.storage.node_index import write_index
from graph_al.utils.files import flush
from graph_al.utils.progress import progress_bar

_AT_ONCE = 100_000  # nodes that are Python objects


def write_version(project: Path, read: Reading, **facts: Any) -> Version:
    """It is on the disk when this returns, but counts only once the journal names it."""
    folder = project / GRAPHS / uuid.uuid4().hex[:12]
    folder.mkdir(parents=True)
    write_index(folder, _index_rows(read))
    save_details(folder, read.details)
    mentions = {name: read.nodes[name].to_numpy(bool) for name in ("listed", "linked")}
    description = save_graph(folder, read.graph, read.report.edges, **mentions) | facts
    description |= {"folder": folder.name, "from_tables": read.from_tables}
    description |= {"from_edge_files": read.from_edge_files}
    description |= {"columns": list(read.details), "shown": read.shown}
    for path in (*folder.iterdir(), folder, folder.parent, project):
        flush(path)
    return Version(project, description)


def _index_rows(read: Reading) -> Iterator[tuple[str, str, str | None, bool]]:
    is_target = np.zeros(len(read.graph), bool)
    is_target[read.graph.target_nodes] = True
    with progress_bar("storing ids", len(is_target), "node") as bar:
        for first in range(0, len(is_target), _AT_ONCE):
            own = read.nodes.iloc[first : first + _AT_ONCE]
            texts = own.kind, own.id, own.name.where(own.name != own.id)
            columns = (pa.array(column).cast(pa.large_string()).to_pylist() for column in texts)
            yield from zip(*columns, is_target[first : first + _AT_ONCE].tolist(), strict=True)
            bar.update(len(own))


def stored_ids(version: Version) -> pd.Index:
    """Of all its nodes, by position."""
    firsts = range(0, version.description["nodes"], _AT_ONCE)
    pieces = (version.index.ids_between(first, first + _AT_ONCE) for first in firsts)
    ids = pa.chunked_array(pa.array(own, pa.large_string()) for own in pieces)
    return pd.Index(pd.array(ids.combine_chunks(), TEXT))


def members_by_kind(graph: Graph) -> dict[str, Nodes]:
    return graph.kinds or {"": np.arange(len(graph))}


def remove_versions(project: Path, but: Collection[str]) -> None:
    for folder in (project / GRAPHS).glob("*"):
        if folder.name not in but:
            shutil.rmtree(folder, ignore_errors=True)
    for path in (project / DERIVED).glob("*"):
        if path.name.partition("-")[0] not in but:
            with suppress(OSError):  # Windows keeps a file that another command has mapped
                path.unlink()


def parts_of(version: Version, ids: pd.Index, classes: Classes) -> Parts:
    """What the files said, as far as the graph holds it, for those that an update leaves out."""
    graph, description = version.graph, version.description
    kinds, kind_at = members_by_kind(graph), np.empty(len(graph), object)
    for kind, members in kinds.items():
        kind_at[members] = kind
    listed, linked, details = (
        graph.array("listed"),
        graph.array("linked"),
        all_details(version.folder, len(graph)),
    )
    is_target = np.isin(np.arange(len(graph)), graph.target_nodes)

    def kind_of(block: Block) -> str:
        return kind_at[0 if block.nodes is None else block.nodes[0]]

    parts, places = Parts(classes), np.full(len(graph), -1)
    parts.from_edge_files = description["from_edge_files"]
    parts.features_list_nodes = description["options"] is not None  # format 1 made up its own
    split = description["from_tables"]
    for kind, members in kinds.items():
        places[members[linked[members]]] = np.arange(linked[members].sum())
        if len(rows := members[listed[members]]):
            rows_of = np.full(len(graph), -1)
            rows_of[rows] = np.arange(len(rows))
            own = (block for block in graph.blocks[:split] if kind_of(block) == kind)
            blocks = [
                replace(
                    block.renumbered(rows_of, len(rows)), name=block.name.removeprefix(f"{kind} ")
                )
                for block in own
            ]
            cells = details.iloc[rows].reset_index(drop=True)
            parts.tables[kind] = Described(
                "the node table", ids[rows], blocks, cells, description["shown"], is_target[rows]
            )
    links = [Links(tuple(kind_at[own.ends[0]]), own.renumbered(places)) for own in graph.relations]
    linked_ids = {
        kind: ids[members[linked[members]]]
        for kind, members in kinds.items()
        if linked[members].any()
    }
    parts.edges = [EdgeFile(Path("the edges"), linked_ids, links)] if linked_ids else []
    for number, block in enumerate(graph.blocks[split:], split):
        rows_ids = ids if block.nodes is None else ids[block.nodes]
        is_dense = isinstance(block.values, np.ndarray)
        values = DiskRows(version.folder / f"values-{number}.npy") if is_dense else block.values
        file = FeatureFile(Path(block.name), replace(block, values=values, nodes=None), rows_ids)
        parts.features.append((kind_of(block), file))
    return parts
