"""Reads GraphML, GEXF, GML, Pajek and node-link JSON files, which list both nodes and edges."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from graph_al.ingest import limits
from graph_al.ingest.graphs import graph_parsers as parsers
from graph_al.ingest.graphs.edge_attributes import EdgeAttributes
from graph_al.ingest.graphs.edge_file import NO_KINDS, EdgeFile, EndKinds, FileRelation
from graph_al.ingest.graphs.graph_parsers import GraphRecords, Record, drop_keys
from graph_al.ingest.graphs.pajek import parse_pajek
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import files
from graph_al.ingest.tables.table import TEXT, as_text, table_from_records
from graph_al.utils.errors import UserError, wrap_read_errors

SUFFIXES = (".graphml", ".gexf", ".gml", ".pajek", ".json", ".cyjs")


def read_graph_file(path: Path, kinds: EndKinds | None, options: Sources) -> EdgeFile:
    """Read a file that lists both nodes and edges. Raises UserError if `kinds` are given."""
    if kinds:
        raise UserError(f"{path} lists its nodes itself, so `ends` does not apply. Use `only`.")
    suffix = files.detect_format(path)
    with wrap_read_errors(path, "Export it again, or give the edges as CSV."):
        graph = _parse_file(path, suffix, options.encoding)
    return _convert_graph(path, graph, options, by_label=suffix in (".gml", ".pajek"))


def _parse_file(path: Path, suffix: str, encoding: str | None) -> GraphRecords:
    """Parse a file. The XML formats state their encoding themselves."""
    if suffix in (".graphml", ".gexf"):
        return parsers.parse_xml(files.read_bytes(path, limits.DOCUMENT_BYTES))
    text = files.read_text(path, limits.DOCUMENT_BYTES, encoding)
    if suffix == ".pajek":
        return parse_pajek(path, text)
    return parsers.parse_gml(text) if suffix == ".gml" else parsers.parse_node_link(text)


def _convert_graph(path: Path, graph: GraphRecords, options: Sources, by_label: bool) -> EdgeFile:
    """Convert the graph that was parsed from `path`, with its attributes as a node table.

    The ids are the attribute that `options.id_column` names. Otherwise, with `by_label`, they are
    the attribute "label" if that is unique and never blank, and else the file's ids.
    """
    nodes: dict[str, Record] = {}
    for node, record in graph.nodes:
        if nodes.setdefault(as_text(node), record) != record and record:
            raise UserError(f"{path}: two different nodes have the id {node!r}.")
    ends = [as_text(end) for edge in graph.edges for end in edge[:2]]
    if "" in ends:
        raise UserError(f"{path}: edge {ends.index('') // 2 + 1} lacks a source or a target.")
    nodes |= {end: {} for end in ends if end not in nodes}
    if not nodes:
        raise UserError(f"{path} holds no nodes. Check that it is the right file.")
    limits.NODES.check(len(nodes), path)
    records, notes = [], []
    for node, record in nodes.items():
        if record.get("label") == node and not by_label:  # GEXF's caption for a node without one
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
            {"id": id_} | drop_keys(record, "id", table.names[column])
            for id_, record in zip(ids, records, strict=True)
        ]
        table = table_from_records(path, renamed)

    edges = table_from_records(path, [drop_keys(edge[2], "id", "key") for edge in graph.edges])
    attributes = EdgeAttributes(edges, [], options, files.stem(path))
    attributes.add(edges)
    pairs = pd.Index(list(nodes)).get_indexer(ends).astype(np.int32).reshape(-1, 2)
    relations = [
        FileRelation(NO_KINDS, replace(relation, directed=graph.directed))
        for relation in attributes.relations(pairs)
    ]
    if used := "; ".join(attributes.further.used.values()):
        notes.append(f"Edge columns: {used}")
    file = EdgeFile(path, {"": ids}, relations, table, column_names=edges.names)
    file.column_types = attributes.further.types
    return replace(file, notes=notes, warnings=edges.warnings)
