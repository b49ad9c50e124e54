"""Files that hold a whole graph, read by networkx: GraphML, GEXF, GML and node-link JSON."""

import io
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graph_al.data.relations import Relation
from graph_al.errors import UserError, reading
from graph_al.ingest import files, limits
from graph_al.ingest.links import NO_KINDS, EdgeFile, Ends, Links, by_type
from graph_al.ingest.names import TYPE_NAMES, WEIGHT_NAMES, plain_name
from graph_al.ingest.sources import Sources
from graph_al.ingest.table import TEXT, as_text, from_records

FORMATS = (".graphml", ".gexf", ".gml", ".json", ".cyjs")
_DRAWING = ("viz", "graphics", "LabelGraphics")  # attributes that only place a node in a picture


def read_graph_file(path: Path, kinds: Ends | None, options: Sources) -> EdgeFile:
    import networkx as nx

    if kinds:
        raise UserError(f"{path} lists its own nodes, so `ends` does not apply. Use `only`.")
    form = files.stated_kind(path)
    with reading(path, "Export it again, or give the edges as CSV."):
        if form in (".graphml", ".gexf"):
            data = io.BytesIO(files.content(path, limits.DOCUMENT_BYTES))
            graph = nx.read_graphml(data) if form == ".graphml" else _gexf(data)
        else:
            text = files.text(path, limits.DOCUMENT_BYTES, options.encoding)
            graph = _gml(text) if form == ".gml" else _node_link(json.loads(text))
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
            {"id": id_} | _without(own, "id", table.names[column])
            for id_, own in zip(ids, records, strict=True)
        ]
        table = from_records(path, renamed)
    links = [Links(NO_KINDS, own) for own in _relations(path, graph, options)]
    return EdgeFile(path, {"": ids}, links, nodes=table, notes=notes)


def _without(record: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in record.items() if name not in names}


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
    return by_type(relation, types and list(map(as_text, types)))


def _gexf(data: io.BytesIO) -> Any:
    from networkx.readwrite.gexf import GEXFReader

    class Reader(GEXFReader):
        """Published files use attributes that they do not declare, and mix both kinds of edge."""

        def decode_attr_elements(self, keys: dict[str, Any], element: Any) -> Any:
            for value in element.iterfind("{*}attvalues/{*}attvalue"):
                key = value.get("for") or value.get("id")
                value.set("for", key)
                keys.setdefault(key, {"title": key, "type": "string", "mode": None})
            return super().decode_attr_elements(keys, element)

        def add_edge(self, graph: Any, element: Any, keys: Any) -> None:
            if element.get("type") != "mutual":
                element.attrib.pop("type", None)
            super().add_edge(graph, element, keys)

    return Reader()(data)


def _gml(text: str) -> Any:
    import networkx as nx

    # Published files repeat edges without saying so, hold other than ASCII, and break their lines
    # within strings.
    text = re.sub(r"\bmultigraph\s+\d", "", text)
    text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1", text, count=1)
    text = re.sub(
        r"(?m)^\s*#.*|(\"[^\"]*\")", lambda found: re.sub(r"\s*\n\s*", " ", found[1] or ""), text
    )
    return nx.parse_gml(text.encode("ascii", "xmlcharrefreplace").decode(), label=None)


def _node_link(document: Any) -> Any:
    import networkx as nx

    if isinstance(document, Mapping):
        document = document.get("elements", document)  # Cytoscape's, in which all is under `data`
    key = next((key for key in ("links", "edges") if key in document), None)
    if not isinstance(document, Mapping) or key is None:
        raise ValueError("it is JSON without the lists nodes and links")
    nodes, links = ([_flat(own) for own in document.get(name, [])] for name in ("nodes", key))
    name = next((own for own in ("id", "key", "name") if all(own in node for node in nodes)), "id")
    ids = [node.get(name, place) for place, node in enumerate(nodes)]
    known = set(map(as_text, ids))
    ends = [as_text(link[end]) for link in links for end in ("source", "target")]
    # D3 refers to nodes by their places in the list.
    by_place = (
        not known.issuperset(ends)
        and all(type(link["source"]) is int for link in links)
        and bool(nodes)
    )
    by_place = by_place and all(0 <= int(end) < len(nodes) for end in ends)

    def node_at(end: Any) -> str:
        return as_text(ids[end] if by_place else end)

    data = {
        "directed": document.get("directed", True),
        "nodes": [
            _without(node, name) | {"id": as_text(id_)}
            for node, id_ in zip(nodes, ids, strict=True)
        ],
        "edges": [
            _without(link, "key") | {end: node_at(link[end]) for end in ("source", "target")}
            for link in links
        ],
    }
    return nx.node_link_graph(data, multigraph=True, edges="edges")


def _flat(entry: dict[str, Any]) -> dict[str, Any]:
    """Cytoscape and Graphology keep an entry's attributes one level down."""
    inner = entry.get("data", entry.get("attributes"))
    if not isinstance(inner, dict):
        return entry
    return inner | _without(entry, "data", "attributes", "position", "selected")
