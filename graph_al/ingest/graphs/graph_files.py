"""Files that hold a whole graph, read by networkx: GraphML, GEXF, GML and node-link JSON."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graph_al.data.relations import Relation
from graph_al.ingest import limits
from graph_al.ingest.graphs import documents
from graph_al.ingest.graphs.links import NO_KINDS, EdgeFile, Ends, Links, by_type
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import files
from graph_al.ingest.tables.names import TYPE_NAMES, WEIGHT_NAMES, plain_name
from graph_al.ingest.tables.numbering import coded
from graph_al.ingest.tables.table import TEXT, as_text, from_records
from graph_al.utils.errors import UserError, reading

FORMATS = (".graphml", ".gexf", ".gml", ".json", ".cyjs")
_DRAWING = ("viz", "graphics", "LabelGraphics")  # attributes that only place a node in a picture


def read_graph_file(path: Path, kinds: Ends | None, options: Sources) -> EdgeFile:
    if kinds:
        raise UserError(f"{path} lists its own nodes, so `ends` does not apply. Use `only`.")
    form = files.stated_kind(path)
    with reading(path, "Export it again, or give the edges as CSV."):
        if form in (".graphml", ".gexf"):
            data = files.content(path, limits.DOCUMENT_BYTES)
            graph = documents.graphml(data) if form == ".graphml" else documents.gexf(data)
        else:
            text = files.text(path, limits.DOCUMENT_BYTES, options.encoding)
            graph = documents.gml(text) if form == ".gml" else documents.node_link(json.loads(text))
    return from_networkx(path, graph, options, by_label=form == ".gml")


def from_networkx(path: Path, graph: Any, options: Sources, by_label: bool) -> EdgeFile:
    """With `by_label`, nodes go by their labels if those tell them apart."""
    if not len(graph):
        raise UserError(f"{path} holds no nodes. Check that it is the right file.")
    limits.NODES.check(len(graph), path)
    defaults, records, notes = graph.graph.get("node_default", {}), [], []
    for node, attributes in graph.nodes(data=True):
        own = {
            name: value for name, value in (defaults | attributes).items() if name not in _DRAWING
        }
        if own.get("label") == node:  # GEXF repeats the id where a node has no caption
            del own["label"]
        if "id" in own:
            own["id attribute"] = own.pop("id")
        records.append({"id": node} | own)
    table = from_records(path, records)

    column = table.seek(options.id_column) if options.id_column else None
    if options.id_column and not options.nodes:
        column = table.find(options.id_column)
    labels = table.called(["label"])
    by_label = by_label and column is None and "label" not in options.label_column
    if by_label and labels is not None and table.text(labels).is_unique and all(table.text(labels)):
        column = labels
        notes.append(f"{path.name}: nodes go by their labels; `id_column` id takes their numbers")
    ids = pd.Index(table.filled(column or 0, "the node's id"), dtype=TEXT)
    if not ids.is_unique:
        raise UserError(f"{path}: two nodes have the id {ids[ids.duplicated()][0]!r}.")
    if column:
        renamed = [
            {"id": id_} | documents.without(own, "id", table.names[column])
            for id_, own in zip(ids, records, strict=True)
        ]
        table = from_records(path, renamed)
    links = [Links(NO_KINDS, own) for own in _relations(path, graph, options)]
    return EdgeFile(path, {"": ids}, links, nodes=table, notes=notes)


def _relations(path: Path, graph: Any, options: Sources) -> list[Relation]:
    place = {node: position for position, node in enumerate(graph)}
    defaults = graph.graph.get("edge_default", {})
    edges = [
        (place[start], place[end], defaults | own) for start, end, own in graph.edges(data=True)
    ]
    keys = {plain_name(str(key)): key for *_, own in edges for key in own}

    def values(chosen: str | None, usual: tuple[str, ...]) -> list[Any] | None:
        if chosen not in (None, "none") and plain_name(chosen or "") not in keys:
            raise UserError(f"The edges of {path} have no attribute {chosen!r}.")
        key = next(
            (keys[name] for name in ([plain_name(chosen)] if chosen else usual) if name in keys),
            None,
        )
        return None if key is None else [own.get(key) for *_, own in edges]

    weights, types = (
        values(options.weight_column, WEIGHT_NAMES),
        values(options.type_column, TYPE_NAMES),
    )
    numbers = pd.to_numeric(pd.Series([as_text(own) for own in weights or []]), errors="coerce")
    numbers = numbers.to_numpy(np.float64, na_value=np.nan).clip(-1e38, 1e38)
    ends = np.array([edge[:2] for edge in edges], np.int32)
    relation = Relation(
        files.stem(path), ends, graph.is_directed(), None if np.isnan(numbers).all() else numbers
    )
    return by_type(relation, coded(list(map(as_text, types))) if types else None)
