"""Reads GraphML, GEXF, GML, Pajek and node-link JSON files by way of a networkx graph."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graph_al.data.relations import Relation
from graph_al.ingest import limits
from graph_al.ingest.graphs import lenient_parsers as parsers
from graph_al.ingest.graphs.edge_file import NO_KINDS, EdgeFile, EndKinds, FileRelation, split_types
from graph_al.ingest.graphs.pajek import parse_pajek
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import files
from graph_al.ingest.tables.column_names import TYPE_NAMES, WEIGHT_NAMES, normalise_name
from graph_al.ingest.tables.id_codes import dictionary_encode
from graph_al.ingest.tables.table import TEXT, as_text, table_from_records
from graph_al.utils.errors import UserError, wrap_read_errors

SUFFIXES = (".graphml", ".gexf", ".gml", ".pajek", ".json", ".cyjs")
_DRAWING_ATTRIBUTES = ("viz", "graphics", "LabelGraphics")


def read_graph_file(path: Path, kinds: EndKinds | None, options: Sources) -> EdgeFile:
    """Read a file that lists both nodes and edges. Raises UserError if `kinds` are given."""
    if kinds:
        raise UserError(f"{path} lists its nodes itself, so `ends` does not apply. Use `only`.")
    suffix = files.detect_format(path)
    with wrap_read_errors(path, "Export it again, or give the edges as CSV."):
        graph = _parse_file(path, suffix, options.encoding)
    return _convert_graph(path, graph, options, by_label=suffix in (".gml", ".pajek"))


def _parse_file(path: Path, suffix: str, encoding: str | None) -> Any:
    """Parse a file into a networkx graph. The XML formats state their encoding themselves."""
    if suffix in (".graphml", ".gexf"):
        data = files.read_bytes(path, limits.DOCUMENT_BYTES)
        return parsers.parse_gexf(data) if suffix == ".gexf" else parsers.parse_graphml(data)
    text = files.read_text(path, limits.DOCUMENT_BYTES, encoding)
    if suffix == ".pajek":
        return parse_pajek(path, text)
    return parsers.parse_gml(text) if suffix == ".gml" else parsers.parse_node_link(text)


def _convert_graph(path: Path, graph: Any, options: Sources, by_label: bool) -> EdgeFile:
    """Convert the networkx graph that was parsed from `path`, with its attributes as a node table.

    The ids are the attribute that `options.id_column` names. Otherwise, with `by_label`, they are
    the attribute "label" if that is unique and never blank, and else the graph's node keys.
    """
    if not len(graph):
        raise UserError(f"{path} holds no nodes. Check that it is the right file.")
    limits.NODES.check(len(graph), path)
    defaults, records, notes = graph.graph.get("node_default", {}), [], []
    for node, attributes in graph.nodes(data=True):
        record = parsers.drop_keys(defaults | attributes, *_DRAWING_ATTRIBUTES)
        if record.get("label") == node:  # GEXF repeats the id where a node has no caption
            del record["label"]
        if "id" in record:
            record["id attribute"] = record.pop("id")
        records.append({"id": node} | record)
    table = table_from_records(path, records)

    column = table.find_optional(options.id_column) if options.id_column else None
    if options.id_column and not options.nodes:
        column = table.find(options.id_column)
    labels = table.find_any(["label"])
    by_label = by_label and column is None and "label" not in options.label_column
    if by_label and labels is not None and table.text(labels).is_unique and all(table.text(labels)):
        column = labels
        notes.append(f"{path.name}: nodes go by their labels; `id_column` id takes their numbers")
    ids = pd.Index(table.required_text(column or 0, "the node's id"), dtype=TEXT)
    if not ids.is_unique:
        raise UserError(f"{path}: two nodes have the id {ids[ids.duplicated()][0]!r}.")
    if column:
        renamed = [
            {"id": id_} | parsers.drop_keys(record, "id", table.names[column])
            for id_, record in zip(ids, records, strict=True)
        ]
        table = table_from_records(path, renamed)
    return EdgeFile(path, {"": ids}, _convert_edges(path, graph, options), table, notes=notes)


def _convert_edges(path: Path, graph: Any, options: Sources) -> list[FileRelation]:
    """Return a relation for each edge type, with weights if an attribute has them."""
    position = {node: i for i, node in enumerate(graph)}
    defaults = graph.graph.get("edge_default", {})
    edges = [(position[u], position[v], defaults | data) for u, v, data in graph.edges(data=True)]
    keys = {normalise_name(str(key)): key for *_, data in edges for key in data}

    def read_attribute(chosen: str | None, usual_names: tuple[str, ...]) -> list[str]:
        """Return each edge's `chosen` attribute, else one with a usual name, or [] if absent."""
        if chosen not in (None, "none") and normalise_name(chosen or "") not in keys:
            raise UserError(f"The edges of {path} have no attribute {chosen!r}.")
        names = [normalise_name(chosen)] if chosen else usual_names
        key = next((keys[name] for name in names if name in keys), None)
        return [] if key is None else [as_text(data.get(key)) for *_, data in edges]

    cells = pd.Series(read_attribute(options.weight_column, WEIGHT_NAMES))
    types = read_attribute(options.type_column, TYPE_NAMES)
    weights = pd.to_numeric(cells, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    weights = None if np.isnan(weights).all() else weights.clip(-1e38, 1e38)
    ends = np.array([edge[:2] for edge in edges], np.int32)
    untyped = Relation(files.stem(path), ends, graph.is_directed(), weights)
    relations = split_types(untyped, dictionary_encode(types) if types else None)
    return [FileRelation(NO_KINDS, relation) for relation in relations]
