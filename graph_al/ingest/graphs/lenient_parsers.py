"""Parses GraphML, GEXF, GML and node-link JSON into networkx graphs.

Published files break each format's rules in ways that networkx rejects, so they are repaired first.
"""

import io
import json
import re
from collections.abc import Mapping
from typing import Any

from graph_al.ingest.tables.column_names import ID_NAMES
from graph_al.ingest.tables.table import as_text

_GML_TOKEN = re.compile(r'"(?:\\"(?![\s\]]*(?:\n|\Z))|[^"])*"|#.*|[\[\]]|[^\s\[\]"]+')
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def parse_graphml(data: bytes) -> Any:
    """Parse GraphML, allowing undeclared keys, mistyped values, mixed edges and no namespace."""
    from xml.etree import ElementTree

    import networkx as nx

    root = ElementTree.fromstring(data)
    namespace = root.tag.removesuffix("graphml")
    if (count := len(root.findall(f"{namespace}graph"))) > 1:
        raise ValueError(f"it holds {count} graphs, and a project takes one")
    keys = {key.get("id", ""): key for key in root.iter(f"{namespace}key")}
    for value in list(root.iter(f"{namespace}data")):
        if (name := value.get("key", "")) not in keys:
            keys[name] = ElementTree.SubElement(root, f"{namespace}key", id=name)
        if (dtype := keys[name].get("attr.type")) in ("int", "long", "float", "double"):
            pattern = r"[-+]?\d+" if dtype in ("int", "long") else _NUMBER
            if value.text and not re.fullmatch(pattern, value.text.strip()):
                keys[name].set("attr.type", "string")
    for name, key in keys.items():
        key.attrib = {"attr.name": name, "attr.type": "string"} | key.attrib
    for edge in root.iter(f"{namespace}edge"):
        edge.attrib.pop("directed", None)
        edge.attrib.pop("id", None)  # of two edges with one id, only the last would be kept
    if not namespace:
        root.set("xmlns", "http://graphml.graphdrawing.org/xmlns")
    return nx.parse_graphml(ElementTree.tostring(root, "unicode"))


def parse_gexf(data: bytes) -> Any:
    """Parse any version of GEXF."""
    from networkx.readwrite.gexf import GEXFReader

    class LenientReader(GEXFReader):
        """Accepts undeclared attributes, and a mix of directed and undirected edges."""

        def decode_attr_elements(self, keys: dict[str, Any], element: Any) -> Any:
            """Declare the element's unknown attributes as strings, then decode them all."""
            for value in element.iterfind("{*}attvalues/{*}attvalue"):
                key = value.get("for") or value.get("id")
                value.set("for", key)
                keys.setdefault(key, {"title": key, "type": "string", "mode": None})
            return super().decode_attr_elements(keys, element)

        def add_edge(self, graph: Any, element: Any, keys: Any) -> None:
            """Add an edge with the graph's default direction, unless it is mutual."""
            if element.get("type") != "mutual":
                element.attrib.pop("type", None)
            super().add_edge(graph, element, keys)

    # The versions differ in nothing that is read here, and networkx knows only some namespaces.
    namespace = rb"""xmlns=["'][^"']*gexf[^"']*["']"""
    return LenientReader()(
        io.BytesIO(re.sub(namespace, b'xmlns="http://www.gexf.net/1.2draft"', data, count=1))
    )


def parse_gml(text: str) -> Any:
    """Parse GML as a multigraph, allowing any characters in keys and values."""
    import networkx as nx

    tokens = (token for token in _GML_TOKEN.findall(text) if token[0] != "#")
    lines = []
    for key in tokens:
        if key == "]":
            lines.append(key)
            continue
        value = next(tokens, "")
        if key not in ("multigraph", "key"):
            name = re.sub(r"\W", "_", key, flags=re.ASCII)
            lines.append(f"{'' if name[0].isalpha() else 'x'}{name} {_repair_gml_value(value)}")
        if (key, value) == ("graph", "["):  # files often repeat edges without declaring it
            lines.append("multigraph 1")
    return nx.parse_gml("\n".join(lines).encode("ascii", "xmlcharrefreplace").decode(), label=None)


def _repair_gml_value(token: str) -> str:
    """Respell a value for networkx, which misreads 1e-05 and rejects bare words like NaN."""
    if token == "[" or re.fullmatch(r"[-+]?\d+", token):
        return token
    if _NUMBER.fullmatch(token):
        return f"{float(token):.17e}"
    text = token[1:-1].replace('\\"', "&quot;") if token.startswith('"') else token
    return '"{}"'.format(re.sub(r"\s*\n\s*", " ", text))


def parse_node_link(text: str) -> Any:
    """Parse the node-link JSON of networkx, D3, Cytoscape or Graphology as a multigraph."""
    import networkx as nx

    document = json.loads(text)
    if isinstance(document, Mapping):
        document = document.get("elements", document)  # Cytoscape nests the lists
    key = next((key for key in ("links", "edges") if key in document), None)
    if not isinstance(document, Mapping) or key is None:
        raise ValueError("it is JSON without the lists nodes and links")
    nodes, links = (list(map(_flatten, document.get(name, []))) for name in ("nodes", key))
    end_keys = ("from", "to") if links and "from" in links[0] else ("source", "target")
    id_keys = (name for name in (*ID_NAMES, "key", "name") if all(name in node for node in nodes))
    id_key = next(id_keys, "id")
    ids = [as_text(node.get(id_key, position)) for position, node in enumerate(nodes)]

    ends: list[Any] = [link.get(name) for link in links for name in end_keys]
    if None in ends:
        raise ValueError(
            f"link {ends.index(None) // 2}, counted from 0, lacks a source or a target"
        )
    ends = [end[id_key] if isinstance(end, Mapping) else end for end in ends]
    # D3 refers to nodes by their positions in the list, and their names may then repeat.
    are_positions = all(type(end) is int and 0 <= end < len(nodes) for end in ends)
    if are_positions and not set(ids).issuperset(map(str, ends)):
        if len(set(ids)) < len(ids):
            id_key, ids = "id", list(map(str, range(len(ids))))
        ends = [ids[end] for end in ends]
    ends = list(map(as_text, ends))
    if nodes and ends and set(ids).isdisjoint(ends):
        raise ValueError(f"a link ends at {ends[0]!r}, and the nodes have ids such as {ids[0]!r}")

    by_id: dict[str, Any] = {}
    for id_, node in zip(ids, nodes, strict=True):
        if by_id.setdefault(id_, node) != node:
            raise ValueError(f"two different nodes have the id {id_!r}")
    data = {
        "directed": document.get("directed", True),
        "nodes": [drop_keys(node, id_key) | {"id": id_} for id_, node in by_id.items()],
        "edges": [
            drop_keys(link, "key", *end_keys) | {"source": start, "target": end}
            for link, start, end in zip(links, ends[::2], ends[1::2], strict=True)
        ],
    }
    return nx.node_link_graph(data, multigraph=True, edges="edges")


def drop_keys(record: dict[str, Any], *keys: str) -> dict[str, Any]:
    """Return a copy of a dictionary without these keys."""
    return {key: value for key, value in record.items() if key not in keys}


def _flatten(entry: Any) -> dict[str, Any]:
    """Lift the attributes that Cytoscape and Graphology nest inside a node or a link."""
    if not isinstance(entry, dict):
        raise ValueError(f"each node and link must be an object, and one is {entry!r}")
    nested = entry.get("data", entry.get("attributes"))
    if not isinstance(nested, dict):
        return entry
    return nested | drop_keys(entry, "data", "attributes", "position", "selected")
