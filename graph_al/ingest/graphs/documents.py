"""GraphML, GEXF, GML and node-link JSON as networkx graphs.

Published files stretch each format's rules further than networkx allows, so they are mended first.
"""

import io
import re
from collections.abc import Mapping
from typing import Any

from graph_al.ingest.tables.names import ID_NAMES
from graph_al.ingest.tables.table import as_text

_GML_TOKEN = re.compile(r'"(?:\\"(?![\s\]]*(?:\n|\Z))|[^"])*"|#.*|[\[\]]|[^\s\[\]"]+')
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def graphml(data: bytes) -> Any:
    from xml.etree import ElementTree

    import networkx as nx

    root = ElementTree.fromstring(data)
    space = root.tag.removesuffix("graphml")
    if (count := len(root.findall(f"{space}graph"))) > 1:
        raise ValueError(f"it holds {count} graphs, and a project takes one")
    keys = {key.get("id", ""): key for key in root.iter(f"{space}key")}
    for value in list(root.iter(f"{space}data")):
        if (name := value.get("key", "")) not in keys:
            keys[name] = ElementTree.SubElement(root, f"{space}key", id=name)
        if keys[name].get("attr.type") in ("int", "long", "float", "double"):
            is_whole = keys[name].get("attr.type") in ("int", "long")
            pattern = r"[-+]?\d+" if is_whole else _NUMBER
            if value.text and not re.fullmatch(pattern, value.text.strip()):
                keys[name].set("attr.type", "string")
    for name, key in keys.items():
        key.attrib = {"attr.name": name, "attr.type": "string"} | key.attrib
    for edge in root.iter(f"{space}edge"):
        edge.attrib.pop("directed", None)
        edge.attrib.pop("id", None)  # of two edges with one id, only the last would be kept
    if not space:
        root.set("xmlns", "http://graphml.graphdrawing.org/xmlns")
    return nx.parse_graphml(ElementTree.tostring(root, "unicode"))


def gexf(data: bytes) -> Any:
    from networkx.readwrite.gexf import GEXFReader

    class Reader(GEXFReader):
        """Takes attributes that are not declared, and a mix of both kinds of edge."""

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

    # The versions differ in nothing that is read here, and networkx knows only some of their names.
    named = rb"""xmlns=["'][^"']*gexf[^"']*["']"""
    return Reader()(
        io.BytesIO(re.sub(named, b'xmlns="http://www.gexf.net/1.2draft"', data, count=1))
    )


def gml(text: str) -> Any:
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
            lines.append(f"{'' if name[0].isalpha() else 'x'}{name} {_gml_value(value)}")
        if (key, value) == ("graph", "["):  # edges are often repeated without a word of it
            lines.append("multigraph 1")
    return nx.parse_gml("\n".join(lines).encode("ascii", "xmlcharrefreplace").decode(), label=None)


def _gml_value(token: str) -> str:
    """networkx takes 1e-05 for a 1 and a key, and knows no bare words, such as igraph's NaN."""
    if token == "[" or re.fullmatch(r"[-+]?\d+", token):
        return token
    if _NUMBER.fullmatch(token):
        return f"{float(token):.17e}"
    text = token[1:-1].replace('\\"', "&quot;") if token.startswith('"') else token
    return '"{}"'.format(re.sub(r"\s*\n\s*", " ", text))


def node_link(document: Any) -> Any:
    import networkx as nx

    if isinstance(document, Mapping):
        document = document.get("elements", document)  # Cytoscape's, in which all is under `data`
    key = next((key for key in ("links", "edges") if key in document), None)
    if not isinstance(document, Mapping) or key is None:
        raise ValueError("it is JSON without the lists nodes and links")
    nodes, links = ([_flat(own) for own in document.get(name, [])] for name in ("nodes", key))
    sides = ("from", "to") if links and "from" in links[0] else ("source", "target")
    name = next((own for own in (*ID_NAMES, "key", "name") if all(own in n for n in nodes)), "id")
    ids = [as_text(node.get(name, place)) for place, node in enumerate(nodes)]

    ends: list[Any] = [link.get(side) for link in links for side in sides]
    if None in ends:
        raise ValueError(
            f"link {ends.index(None) // 2}, counted from 0, lacks a source or a target"
        )
    ends = [end[name] if isinstance(end, Mapping) else end for end in ends]
    # D3 refers to nodes by their places in the list, and their names may then repeat.
    are_places = all(type(end) is int and 0 <= end < len(nodes) for end in ends)
    if are_places and not set(ids).issuperset(map(str, ends)):
        if len(set(ids)) < len(ids):
            name, ids = "id", list(map(str, range(len(ids))))
        ends = [ids[end] for end in ends]
    ends = list(map(as_text, ends))
    if nodes and ends and set(ids).isdisjoint(ends):
        raise ValueError(f"a link ends at {ends[0]!r}, and the nodes have ids such as {ids[0]!r}")

    listed: dict[str, Any] = {}
    for id_, node in zip(ids, nodes, strict=True):
        if listed.setdefault(id_, node) != node:
            raise ValueError(f"two different nodes have the id {id_!r}")
    data = {
        "directed": document.get("directed", True),
        "nodes": [without(node, name) | {"id": id_} for id_, node in listed.items()],
        "edges": [
            without(link, "key", *sides) | {"source": start, "target": end}
            for link, start, end in zip(links, ends[::2], ends[1::2], strict=True)
        ],
    }
    return nx.node_link_graph(data, multigraph=True, edges="edges")


def without(record: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in record.items() if name not in names}


def _flat(entry: Any) -> dict[str, Any]:
    """Cytoscape and Graphology keep an entry's attributes one level down."""
    if not isinstance(entry, dict):
        raise ValueError(f"each node and link must be an object, and one is {entry!r}")
    inner = entry.get("data", entry.get("attributes"))
    if not isinstance(inner, dict):
        return entry
    return inner | without(entry, "data", "attributes", "position", "selected")
