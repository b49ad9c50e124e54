"""What was understood of a user's files."""

from dataclasses import dataclass, field


@dataclass
class Report:
    """The counts of a graph that was read, and sentences on how it was read.

    Attributes:
        nodes, edges: of the simple undirected graph.
        features: the columns of all blocks together.
        relations: the rows of each type of edge.
        kinds: the nodes of each kind, if there are several.
        targets: the nodes that are asked for and predicted.
        classes, multilabel, labels: the task, and how many nodes came with a label.
        repeats, loops: rows that repeat a pair in either direction; rows from a node to itself.
        isolated: the ids of the nodes without neighbours.
        notes: how each file and column was taken.
        warnings: where another reading could be right, with the option that settles it.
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
