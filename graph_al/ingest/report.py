"""Define the report that tells a user how their files were read."""

from dataclasses import dataclass, field


@dataclass
class Report:
    """Holds the counts of a graph that was read, and notes on how it was read.

    Attributes:
        nodes, edges: their numbers in the simple undirected graph.
        features: the total width of all blocks.
        relations: the number of rows for each type of edge.
        kinds: the number of nodes of each kind, if the nodes have kinds.
        targets: the number of nodes that are to be labelled.
        classes, multilabel: the classes' names, and whether a node may have several.
        labels: the number of nodes that came with a label.
        repeats: the number of edge rows that repeat a pair, in either direction.
        loops: the number of edge rows from a node to itself.
        isolated: the ids of the nodes without neighbours.
        notes: how each file and column was interpreted.
        warnings: where another interpretation could be right, with the option that settles it.
    """

    nodes: int = 0
    edges: int = 0
    features: int = 0
    relations: dict[str, int] = field(default_factory=dict)
    kinds: dict[str, int] = field(default_factory=dict)
    targets: int = 0
    classes: list[str] = field(default_factory=list)
    multilabel: bool = False
    labels: int = 0
    repeats: int = 0
    loops: int = 0
    isolated: list[str] = field(default_factory=list, repr=False)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
