"""Pajek's .net files.

networkx reads only one section of edges, takes later headings for edges, merges nodes that share a
label and needs a line for every node. So the sections are cut apart here.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from graph_al.errors import UserError, reading
from graph_al.ingest import files, limits
from graph_al.ingest.graph_files import from_networkx
from graph_al.ingest.links import EdgeFile, Ends
from graph_al.ingest.sources import Sources

_WORD = re.compile(r'"([^"]*)"|(\S+)')
_EDGE_SECTIONS = ("arcs", "edges", "arcslist", "edgeslist", "matrix")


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
    is_directed = any(name in ("arcs", "arcslist", "matrix") and rows for name, _, rows in sections)
    graph = nx.MultiDiGraph() if is_directed else nx.MultiGraph()
    first_mode = 0
    for name, heading, rows in sections:
        if name == "vertices":
            if len(graph):  # a project file goes on with partitions and further networks
                break
            size, first_mode = int(heading[0]), int(heading[1]) if heading[1:] else 0
            limits.NODES.check(size, path)
            for node in range(1, size + 1):
                graph.add_node(node, **({"mode": 1 + (node > first_mode)} if first_mode else {}))
            for number, *label in rows:
                graph.nodes[int(number)].update({"label": label[0]} if label else {})
        elif name in _EDGE_SECTIONS:
            relation = {"relation": heading[-1]} if heading[1:] else {}
            for start, end, values in _edges(name, rows, first_mode):
                if start not in graph or end not in graph:
                    raise ValueError(f"the edge {start} {end} ends at no vertex")
                graph.add_edge(start, end, **relation, **values)
                if is_directed and name.startswith("edges") and start != end:
                    graph.add_edge(end, start, **relation, **values)
    return graph


def _sections(text: str) -> Iterator[tuple[str, list[str], list[list[str]]]]:
    """Each section's name, the rest of its heading, and its rows."""
    for section in re.split(r"(?m)^\s*\*", text)[1:]:
        lines = [line for line in section.splitlines() if line.strip()[:1] not in ("", "%")]
        (name, *heading), *rows = ([a or b for a, b in _WORD.findall(line)] for line in lines)
        yield name.lower(), heading, rows


def _edges(name: str, rows: list[list[str]], first_mode: int) -> Iterator[tuple[int, int, Any]]:
    for number, row in enumerate(rows, 1):
        if name == "matrix":
            entries = enumerate(map(float, row), first_mode + 1)
            yield from ((number, end, {"weight": value}) for end, value in entries if value)
        elif name.endswith("list"):
            yield from ((int(row[0]), abs(int(end)), {}) for end in row[1:])
        else:
            yield int(row[0]), int(row[1]), {"weight": row[2]} if row[2:] else {}
