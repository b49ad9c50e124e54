from pathlib import Path

from graph_al.ingest.assemble import assemble
from graph_al.ingest.sources import Sources

EDGES = "source,target\nann,bob\nbob,zoë\nzoë,007\n007,NA\n"
NODES = "id,kind,size\nann,x,1.5\nbob,y,1200.25\nzoë,x,3\n007,y,\nNA,x,-2\n"
NUMBERED = "0,1\n1,2\n2,3\n"
MATRIX = [[1, 0, 0], [0, 2, 0], [0, 0, 1], [1, 1, 0]]


def file(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name)


def read(edges=EDGES, nodes=None, features=None, **options):
    """Text stands for a file that holds it."""
    given = {"edges": edges, "nodes": nodes, "features": features}
    for role, own in given.items():
        options[role] = file(f"{role}.csv", own) if isinstance(own, str | bytes) else own
    return assemble(Sources.of(**options))


def names(reading):
    return reading.nodes.name.tolist()


def links(reading):
    """The pairs of neighbours, each as its two names in order, with a space."""
    own, ends = names(reading), zip(*reading.graph.adjacency.nonzero(), strict=True)
    return {" ".join(sorted((own[start], own[end]))) for start, end in ends}


def edges_of(reading):
    """For each relation, its edges as (start, end) or (start, end, weight)."""
    own = names(reading)
    return {
        relation.name: [
            (own[start], own[end], *([] if relation.weights is None else [relation.weights[row]]))
            for row, (start, end) in enumerate(relation.ends)
        ]
        for relation in reading.graph.relations
    }
