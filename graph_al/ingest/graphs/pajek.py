"""Parses Pajek's .net files into lists of nodes and edges.

networkx reads only one section of edges, takes later headings for edges, merges nodes that share a
label and needs a line for every node. So the sections are parsed here.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from graph_al.ingest import limits
from graph_al.ingest.graphs.graph_parsers import GraphRecords, Record

_TOKEN = re.compile(r'"([^"]*+)"|(\S++)')
_DIRECTED_SECTIONS = ("arcs", "arcslist", "matrix", "links")  # the last is Infomap's
_EDGE_SECTIONS = (*_DIRECTED_SECTIONS, "edges", "edgeslist")


def parse_pajek(path: Path, text: str) -> GraphRecords:
    """Parse the first network in the text of a Pajek file.

    If some edges are directed, the undirected ones are added in both directions. The nodes of a
    two-mode (bipartite) network get the attribute `mode`, 1 or 2.
    """
    sections = list(_split_sections(text))
    is_directed = any(name in _DIRECTED_SECTIONS and rows for name, _, rows in sections)
    nodes: dict[int, Record] = {}
    edges = []
    vertices: dict[str, int] = {}
    relation_names: dict[str, str] = {}  # by number, from headings such as *Arcs :1 "likes"
    mode1_size = 0  # the nodes in the first mode, or 0 in a one-mode network
    for name, heading, rows in sections:
        if name == "vertices":
            if nodes:  # a project file goes on with partitions and further networks
                break
            size = int(heading[0]) if heading else len(rows)
            limits.NODES.check(size, path)
            mode1_size = int(heading[1]) if heading[1:] else 0
            vertices = _add_vertices(nodes, size, mode1_size, rows)
        elif name in _EDGE_SECTIONS:
            relation = heading[-1] if heading[1:] else None
            if relation:
                relation_names[heading[0].strip(":")] = relation
            for start, end, data in _parse_edges(name, rows, mode1_size, list(nodes)):
                if missing := [node for node in (start, end) if node not in vertices]:
                    raise ValueError(f"an edge ends at {missing[0]}, which is not a vertex")
                number = data.pop("relation", None)
                data["relation"] = relation_names.get(number, number) if number else relation
                edges.append((vertices[start], vertices[end], data))
                if is_directed and name not in _DIRECTED_SECTIONS and start != end:
                    edges.append((vertices[end], vertices[start], data))
        elif rows and name != "network":
            raise ValueError(f"it has a section *{name}, which is not Pajek's")
    return GraphRecords(list(nodes.items()), edges, is_directed)


def _add_vertices(
    nodes: dict[int, Record], size: int, mode1_size: int, rows: list[list[str]]
) -> dict[str, int]:
    """Add `size` nodes, and return them by number and by label, as edges name them."""
    first = 0 if rows and rows[0][0] == "0" else 1
    for i in range(size):
        nodes[first + i] = {"mode": 1 + (i >= mode1_size)} if mode1_size else {}
    labels = {int(number): rest[0] for number, *rest in rows if rest}
    for node, label in labels.items():
        if node not in nodes:
            raise ValueError(f"it counts {size} vertices, and lists the vertex {node}")
        nodes[node]["label"] = label
    return {label: node for node, label in labels.items()} | {str(node): node for node in nodes}


def _split_sections(text: str) -> Iterator[tuple[str, list[str], list[list[str]]]]:
    """Yield each section's lower-case name, the other tokens of its heading, and its rows."""
    for section in re.split(r"(?m)^[ \t]*+\*", text)[1:]:
        lines = [line for line in section.splitlines() if line.strip()[:1] not in ("", "%", "#")]
        (name, *heading), *rows = ([a or b for a, b in _TOKEN.findall(line)] for line in lines)
        yield name.lower(), heading, rows


def _parse_edges(
    section: str, rows: list[list[str]], mode1_size: int, nodes: list[int]
) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Yield the start, the end and the attributes of each edge in a section."""
    if section == "matrix":  # a row may run over several lines
        column_nodes = nodes[mode1_size:]
        for position, value in enumerate(float(cell) for row in rows for cell in row):
            if value:
                row, column = divmod(position, len(column_nodes))
                yield str(nodes[row]), str(column_nodes[column]), {"weight": value}
        return
    for cells in rows:
        data = {"relation": cells.pop(0)[:-1]} if cells[0].endswith(":") else {}
        if section.endswith("list"):
            yield from ((cells[0], end.lstrip("-"), dict(data)) for end in cells[1:])
        else:
            has_weight = cells[2:] and not cells[2].isalpha()  # a word starts a line style
            yield cells[0], cells[1], data | ({"weight": cells[2]} if has_weight else {})
