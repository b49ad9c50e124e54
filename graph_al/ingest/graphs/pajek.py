"""Pajek's .net files.

networkx reads only one section of edges, takes later headings for edges, merges nodes that share a
label and needs a line for every node. So the sections are cut apart here.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from graph_al.ingest import limits
from graph_al.ingest.graphs.graph_files import from_networkx
from graph_al.ingest.graphs.links import EdgeFile, Ends
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import files
from graph_al.utils.errors import UserError, reading

_WORD = re.compile(r'"([^"]*)"|(\S+)')
_DIRECTED = ("arcs", "arcslist", "matrix", "links")  # the last is Infomap's
_EDGE_SECTIONS = (*_DIRECTED, "edges", "edgeslist")


def read_pajek(path: Path, kinds: Ends | None, options: Sources) -> EdgeFile:
    """The nodes of a two-mode network get the attribute `mode`, 1 or 2."""
    if kinds:
        raise UserError(f"{path} lists its own nodes, so `ends` does not apply. Use `only`.")
    with reading(path, "Export it again, or give the edges as CSV."):
        graph = _network(path, files.text(path, limits.DOCUMENT_BYTES, options.encoding))
    return from_networkx(path, graph, options, by_label=True)


def _network(path: Path, text: str) -> Any:
    import networkx as nx

    sections = list(_sections(text))
    is_directed = any(name in _DIRECTED and rows for name, _, rows in sections)
    graph = nx.MultiDiGraph() if is_directed else nx.MultiGraph()
    vertices: dict[str, int] = {}
    relations: dict[str, str] = {}
    first_mode = 0
    for name, heading, rows in sections:
        if name == "vertices":
            if len(graph):  # a project file goes on with partitions and further networks
                break
            size = int(heading[0]) if heading else len(rows)
            limits.NODES.check(size, path)
            first_mode = int(heading[1]) if heading[1:] else 0
            vertices = _add_vertices(graph, size, first_mode, rows)
        elif name in _EDGE_SECTIONS:
            relation = heading[-1] if heading[1:] else None
            if relation:
                relations[heading[0].strip(":")] = relation
            for start, end, values in _edges(name, rows, first_mode, list(graph)):
                if strays := [own for own in (start, end) if own not in vertices]:
                    raise ValueError(f"an edge ends at {strays[0]}, which is no vertex")
                number = values.pop("relation", None)
                values["relation"] = relations.get(number, number) if number else relation
                graph.add_edge(vertices[start], vertices[end], **values)
                if is_directed and name not in _DIRECTED and start != end:
                    graph.add_edge(vertices[end], vertices[start], **values)
        elif rows and name != "network":
            raise ValueError(f"it has a section *{name}, which is not Pajek's")
    return graph


def _add_vertices(graph: Any, size: int, first_mode: int, rows: list[list[str]]) -> dict[str, int]:
    """Returns the nodes by what an edge may call them: their numbers, or else their labels."""
    first = 0 if rows and rows[0][0] == "0" else 1
    for place in range(size):
        graph.add_node(first + place, **({"mode": 1 + (place >= first_mode)} if first_mode else {}))
    labels = {int(number): rest[0] for number, *rest in rows if rest}
    for node, label in labels.items():
        if node not in graph:
            raise ValueError(f"it counts {size} vertices, and lists the vertex {node}")
        graph.nodes[node]["label"] = label
    return {label: node for node, label in labels.items()} | {str(node): node for node in graph}


def _sections(text: str) -> Iterator[tuple[str, list[str], list[list[str]]]]:
    """Each section's name, the rest of its heading, and its rows."""
    for section in re.split(r"(?m)^\s*\*", text)[1:]:
        lines = [line for line in section.splitlines() if line.strip()[:1] not in ("", "%", "#")]
        (name, *heading), *rows = ([a or b for a, b in _WORD.findall(line)] for line in lines)
        yield name.lower(), heading, rows


def _edges(
    name: str, rows: list[list[str]], first_mode: int, nodes: list[int]
) -> Iterator[tuple[str, str, dict[str, Any]]]:
    if name == "matrix":  # a row may run over several lines
        across = nodes[first_mode:]
        for place, value in enumerate(float(cell) for row in rows for cell in row):
            if value:
                row, column = divmod(place, len(across))
                yield str(nodes[row]), str(across[column]), {"weight": value}
        return
    for cells in rows:
        values = {"relation": cells.pop(0)[:-1]} if cells[0].endswith(":") else {}
        if name.endswith("list"):
            yield from ((cells[0], end.lstrip("-"), dict(values)) for end in cells[1:])
        else:
            yield cells[0], cells[1], values | ({"weight": cells[2]} if cells[2:] else {})
