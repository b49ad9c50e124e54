"""Parses GraphML, GEXF, GML and node-link JSON into lists of nodes and edges.

networkx is not used, because published files break each format's rules in ways that it rejects.
"""

import html
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from xml.etree import ElementTree

from graph_al.ingest.tables.column_names import ID_NAMES
from graph_al.ingest.tables.table import as_text

Record = dict[str, Any]

# A quote after a backslash closes a string only at the end of a line.
_GML_TOKEN = re.compile(r'"(?:\\"(?![ \t\]]*+$)|[^"])*+"?|#.*+|[\[\]]|[^\s\[\]"]++', re.MULTILINE)
_GEXF_ATTRIBUTES = ("label", "weight", "pid")  # which need no declaration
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


def parse_xml(data: bytes) -> GraphRecords:
    """Parse GraphML or GEXF, allowing undeclared keys, mistyped values and any namespace."""
    root = ElementTree.fromstring(data.lstrip())
    if len(graphs := root.findall("{*}graph")) != 1:
        raise ValueError(f"it holds {len(graphs)} graphs, and a project takes one")
    if (graph := graphs[0]).find(".//{*}hyperedge") is not None:
        raise ValueError("it has hyperedges")
    directed = graph.get("edgedefault", graph.get("defaultedgetype")) == "directed"
    nodes = [(node.get("id"), record) for node, record in _read_elements(root, "node")]
    edges = []
    for edge, record in _read_elements(root, "edge"):
        edges.append((edge.get("source"), edge.get("target"), record))
        if directed and edge.get("type") == "mutual":
            edges.append((edge.get("target"), edge.get("source"), record))
    return GraphRecords(nodes, edges, directed)


def _read_elements(root: Any, tag: str) -> Iterator[tuple[Any, Record]]:
    """Yield each "node" or "edge" element of GraphML or GEXF, with its attributes."""
    declared = [key for key in root.iterfind("{*}key") if key.get("for", "all") in (tag, "all")]
    declared += root.iterfind(f"{{*}}graph/{{*}}attributes[@class='{tag}']/*")  # GEXF's
    names = {key.get("id"): key.get("attr.name", key.get("title")) for key in declared}
    types = {key.get("id"): key.get("attr.type", key.get("type")) for key in declared}
    defaults = {key.get("id"): key.findtext("{*}default") for key in declared}
    for element in root.iterfind(f"{{*}}graph//{{*}}{tag}"):
        texts = dict(defaults)
        for value in element.iterfind("{*}attvalues/*"):  # GEXF's
            texts[value.get("for") or value.get("id")] = value.get("value")
        for value in element.iterfind("{*}data"):
            if len(value):  # yEd's drawing, with the caption inside
                texts["label"] = value.findtext(f".//{{*}}{tag.title()}Label")
            else:
                texts[value.get("key")] = value.text or ""
        record = {
            names.get(key) or key: _convert(text, types.get(key))
            for key, text in texts.items()
            if text is not None
        }
        yield element, record | {k: v for k, v in element.items() if k in _GEXF_ATTRIBUTES}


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


def _convert(text: str, dtype: str | None) -> Any:
    """Convert a value to its declared type, or leave it as text if it is not of a known one."""
    with suppress(KeyError, ValueError):
        return _CONVERTERS[dtype or ""](text)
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
