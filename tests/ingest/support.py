"""Write small files, read them as a graph, and list what the graph holds."""

from pathlib import Path

from graph_al.ingest.graph_builder import ingest_graph
from graph_al.ingest.sources import Sources

EDGES = "source,target\nann,bob\nbob,zoë\nzoë,007\n007,NA\n"
NODES = "id,kind,size\nann,x,1.5\nbob,y,1200.25\nzoë,x,3\n007,y,\nNA,x,-2\n"
NUMBERED = "0,1\n1,2\n2,3\n"
MATRIX = [[1, 0, 0], [0, 2, 0], [0, 0, 1], [1, 1, 0]]


def file(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name)


def read(edges=EDGES, nodes=None, features=None, **options):
    """Read a graph. A string or bytes is first written to a file."""
    sources = {"edges": edges, "nodes": nodes, "features": features}
    for role, source in sources.items():
        options[role] = file(f"{role}.csv", source) if isinstance(source, str | bytes) else source
    return ingest_graph(Sources.of(**options))


def names(ingested):
    return ingested.nodes.name.tolist()


def links(ingested):
    """Return the pairs of neighbours, each as its two sorted names joined by a space."""
    ids, ends = names(ingested), zip(*ingested.graph.adjacency.nonzero(), strict=True)
    return {" ".join(sorted((ids[start], ids[end]))) for start, end in ends}


def edges_of(ingested):
    """Return each relation's edges as (start, end) or (start, end, weight)."""
    ids = names(ingested)
    return {
        relation.name: [
            (ids[start], ids[end], *([] if relation.weights is None else [relation.weights[row]]))
            for row, (start, end) in enumerate(relation.ends)
        ]
        for relation in ingested.graph.relations
    }
