"""Parses GraphML, GEXF, GML and node-link JSON into lists of nodes and edges.

networkx is not used, because published files break each format's rules in ways that it rejects.
"""

import html
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from xml.etree import ElementTree

from graph_al.ingest.tables.column_names import ID_NAMES
from graph_al.ingest.tables.table import as_text

Record = dict[str, Any]

# A quote after a backslash closes a string only at the end of a line.
_GML_TOKEN = re.compile(r'"(?:\\"(?![ \t\]]*+$)|[^"])*+"?|#.*+|[\[\]]|[^\s\[\]"]++', re.MULTILINE)
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_CONVERTERS: dict[str, Any] = {
    **dict.fromkeys(("int", "integer", "long"), int),
    **dict.fromkeys(("float", "double"), float),
    "boolean": lambda text: _BOOLEANS[text.strip().lower()],
}


class GraphRecords(NamedTuple):
    """Holds a graph file's (id, attributes) of nodes and (start, end, attributes) of edges."""

    nodes: list[tuple[Any, Record]]
    edges: list[tuple[Any, Any, Record]]
    directed: bool


def parse_graphml(data: bytes) -> GraphRecords:
    """Parse GraphML, allowing undeclared keys, mistyped values, mixed edges and no namespace."""
    root, graph = _parse_xml(data)
    if graph.find(".//{*}hyperedge") is not None:
        raise ValueError("it has hyperedges")
    keys = {key.get("id"): key for key in root.iterfind("{*}key")}

    def read_attributes(element: Any, scope: str) -> Record:
        texts = {
            name: key.findtext("{*}default")
            for name, key in keys.items()
            if key.get("for", "all") in (scope, "all")
        }
        record = {}
        for value in element.iterfind("{*}data"):
            if len(value):  # yEd's drawing, with the caption inside
                record["label"] = value.findtext(f".//{{*}}{scope.title()}Label")
            else:
                texts[value.get("key")] = value.text or ""
        for name, text in texts.items():
            key = keys[name].attrib if name in keys else {}
            record[key.get("attr.name", name)] = _convert(text, key.get("attr.type"))
        return {name: value for name, value in record.items() if value is not None}

    nodes, edges = graph.iterfind(".//{*}node"), graph.iterfind(".//{*}edge")
    return GraphRecords(
        [(node.get("id"), read_attributes(node, "node")) for node in nodes],
        [(edge.get("source"), edge.get("target"), read_attributes(edge, "edge")) for edge in edges],
        graph.get("edgedefault") == "directed",
    )


def parse_gexf(data: bytes) -> GraphRecords:
    """Parse any version of GEXF, allowing undeclared attributes and mixed edges."""
    _, graph = _parse_xml(data)
    keys = {
        scope: {
            key.get("id"): key for key in graph.iterfind(f"{{*}}attributes[@class='{scope}']/*")
        }
        for scope in ("node", "edge")
    }

    def read_attributes(element: Any, scope: str) -> Record:
        texts = {name: key.findtext("{*}default") for name, key in keys[scope].items()}
        for value in element.iterfind("{*}attvalues/*"):
            texts[value.get("for") or value.get("id")] = value.get("value")
        record = {}
        for name, text in texts.items():
            key = keys[scope][name].attrib if name in keys[scope] else {}
            record[key.get("title", name)] = _convert(text, key.get("type"))
        record |= {
            name: text for name, text in element.items() if name in ("label", "weight", "pid")
        }
        return {name: value for name, value in record.items() if value is not None}

    nodes = [
        (node.get("id"), read_attributes(node, "node")) for node in graph.iterfind(".//{*}node")
    ]
    edges, directed = [], graph.get("defaultedgetype") == "directed"
    for edge in graph.iterfind(".//{*}edge"):
        start, end, record = edge.get("source"), edge.get("target"), read_attributes(edge, "edge")
        edges.append((start, end, record))
        if directed and edge.get("type") == "mutual":
            edges.append((end, start, record))
    return GraphRecords(nodes, edges, directed)


def parse_gml(text: str) -> GraphRecords:
    """Parse GML, allowing repeated edges, and any characters in keys and values."""
    tokens = (token for token in _GML_TOKEN.findall(text) if token[0] != "#")
    stack: list[dict[str, list[Any]]] = [{}]
    for key in tokens:
        if key == "]" and stack[1:]:
            stack.pop()
            continue
        token = next(tokens, "")
        stack[-1].setdefault(key, []).append(value := {} if token == "[" else _gml_value(token))
        if token == "[":
            stack.append(value)
    if stack[1:] or len(graphs := stack[0].get("graph", [])) != 1:
        raise ValueError("it does not hold exactly one whole graph")

    def flatten(entry: dict[str, list[Any]], *keys: str) -> Any:
        """Return the values under `keys`, and then the other attributes that are not nested."""
        record = {
            key: as_text(values) for key, values in entry.items() if type(values[0]) is not dict
        }
        return (*map(record.get, keys), drop_keys(record, *keys))

    return GraphRecords(
        [flatten(node, "id") for node in graphs[0].get("node", [])],
        [flatten(edge, "source", "target") for edge in graphs[0].get("edge", [])],
        graphs[0].get("directed") == [1],
    )


def parse_node_link(text: str) -> GraphRecords:
    """Parse the node-link JSON of networkx, D3, Cytoscape or Graphology, or a list of links."""
    document = json.loads(text)
    document = document if isinstance(document, Mapping) else {"links": document}
    document = document.get("elements", document)  # Cytoscape nests the lists
    key = next((key for key in ("links", "edges") if key in document), None)
    if key is None:
        raise ValueError("it is JSON without the lists nodes and links")
    nodes, links = (list(map(_flatten, document.get(name, []))) for name in ("nodes", key))
    end_keys = ("from", "to") if links and "from" in links[0] else ("source", "target")
    id_keys = (name for name in (*ID_NAMES, "key", "name") if all(name in node for node in nodes))
    id_key = next(id_keys, "id") if nodes else "id"
    ids = [as_text(node.get(id_key, position)) for position, node in enumerate(nodes)]

    ends: list[Any] = [link.get(name) for link in links for name in end_keys]
    ends = [end[id_key] if isinstance(end, Mapping) else end for end in ends]
    # D3 refers to nodes by their positions in the list, and their names may then repeat.
    are_positions = all(type(end) is int and 0 <= end < len(nodes) for end in ends)
    if are_positions and not set(ids).issuperset(map(str, ends)):
        if len(set(ids)) < len(ids):
            id_key, ids = "id", list(map(str, range(len(ids))))
        ends = [ids[end] for end in ends]
    if nodes and ends and set(ids).isdisjoint(map(as_text, ends)):
        raise ValueError(f"a link ends at {ends[0]!r}, and the nodes have ids such as {ids[0]!r}")
    attributes = [drop_keys(link, *end_keys) for link in links]
    return GraphRecords(
        [(id_, drop_keys(node, id_key, "id")) for id_, node in zip(ids, nodes, strict=True)],
        list(zip(ends[::2], ends[1::2], attributes, strict=True)),
        bool(document.get("directed", True)),
    )


def drop_keys(record: Record, *keys: str) -> Record:
    """Return a copy of a dictionary without these keys."""
    return {key: value for key, value in record.items() if key not in keys}


def _parse_xml(data: bytes) -> tuple[Any, Any]:
    """Return an XML document's root and its only graph. The document states its encoding."""
    root = ElementTree.fromstring(data.lstrip())
    if len(graphs := root.findall("{*}graph")) != 1:
        raise ValueError(f"it holds {len(graphs)} graphs, and a project takes one")
    return root, graphs[0]


def _convert(text: str | None, dtype: str | None) -> Any:
    """Convert a value to its declared type, or leave it as text if it is not of a known one."""
    with suppress(KeyError, ValueError):
        return None if text is None else _CONVERTERS[dtype or ""](text)
    return text


def _gml_value(token: str) -> Any:
    if not token.startswith('"'):
        return _convert(token, "int" if token.lstrip("+-").isdecimal() else "float")
    text = " ".join(map(str.strip, token.split("\n")))[1:-1].replace('\\"', '"')
    return re.sub(r"&#?\w++;", lambda entity: html.unescape(entity[0]), text)


def _flatten(entry: Any) -> Record:
    """Lift the attributes that Cytoscape and Graphology nest inside a node or a link."""
    if not isinstance(entry, dict):
        raise ValueError(f"each node and link must be an object, and one is {entry!r}")
    nested = entry.get("data", entry.get("attributes"))
    if not isinstance(nested, dict):
        return entry
    return nested | drop_keys(entry, "data", "attributes", "position", "selected")
