"""Fit a computation of features on one graph, and apply it to others without refitting."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Self, TypeVar

from graph_al.data.blocks import Block, FeatureKind
from graph_al.data.fitted import Fitted, Steps
from graph_al.data.graph import Graph
from graph_al.data.relations import Relation
from graph_al.utils.errors import UserError

Output = TypeVar("Output")
Part = TypeVar("Part", Block, Relation)


@dataclass
class BlockSpec(Fitted):
    """Describes a block of the fitted graph, which other graphs must have too."""

    name: str
    occurrence: int  # the number of earlier blocks with this name
    kind: FeatureKind
    width: int

    @classmethod
    def fit(cls, block: Block, graph: Graph) -> Self:
        """Describe one of the graph's blocks."""
        return cls(block.name, count_namesakes(block, graph.blocks), block.kind, block.width)

    def find(self, graph: Graph) -> Block:
        """Return the graph's matching block, or raise a `UserError`."""
        block = find_part(graph.blocks, self.name, self.occurrence, "block of features")
        if (block.kind, block.width) != (self.kind, self.width):
            raise UserError(
                f"The block {self.name!r} has {block.width} columns of the kind {block.kind!r}, "
                f"but the features were fitted on {self.width} of the kind {self.kind!r}."
            )
        return block


@dataclass(kw_only=True)
class GraphTransformer(Fitted, ABC, Generic[Output]):
    """Computes a model's inputs from a graph, with scikit-learn's `fit` and `transform`.

    A subclass writes the computation once, in `_compute`, and takes all that depends on the data
    from its `Steps`. `to_arrays` and `from_arrays` store and restore a fitted transformer.

    Attributes:
        num_nodes, blocks: those of the fitted graph. Before fitting, `num_nodes` is 0.
        steps: the fitted steps, in the order in which they are used.
    """

    num_nodes: int = 0
    blocks: list[BlockSpec] = field(default_factory=list)
    steps: list[Fitted] = field(default_factory=list, repr=False)

    def fit(self, graph: Graph) -> Self:
        """Fit to the graph, and return self. This costs as much as `fit_transform`."""
        self.fit_transform(graph)
        return self

    def fit_transform(self, graph: Graph, **options: Any) -> Output:
        """Fit to the graph, replacing any earlier fit, and return its inputs."""
        steps: list[Fitted] = []
        output = self._compute(graph, Steps(record=steps), **options)
        self.num_nodes, self.steps = len(graph), steps
        self.blocks = [BlockSpec.fit(block, graph) for block in graph.blocks]
        return output

    def transform(self, graph: Graph, **options: Any) -> Output:
        """Compute a graph's inputs with the fitted steps.

        Args:
            graph: it may have other nodes and edges than the fitted graph. Blocks and relations
                are matched by name. Further blocks are ignored, and further relations only add
                to `graph.adjacency`.
            options: those that the subclass lists.

        Raises:
            UserError: if nothing has been fitted, or a needed block or relation is missing or
                does not match.
        """
        if not self.num_nodes:
            raise UserError(f"Call `fit` on this {type(self).__name__} before `transform`.")
        blocks = [spec.find(graph) for spec in self.blocks]
        if blocks != graph.blocks:
            graph = Graph(graph.relations, len(graph), blocks)
        return self._compute(graph, Steps(replay=iter(self.steps)), **options)

    @abstractmethod
    def _compute(self, graph: Graph, steps: Steps) -> Output:
        """Compute the inputs of a graph whose blocks are in the fitted order."""


def count_namesakes(part: Part, parts: Sequence[Part]) -> int:
    """Count the earlier `parts` with the same name. Names need not be unique."""
    return [other for other in parts if other.name == part.name].index(part)


def find_part(parts: Sequence[Part], name: str, occurrence: int, noun: str) -> Part:
    """Return the block or relation with this name that follows `occurrence` namesakes."""
    matches = [part for part in parts if part.name == name]
    if occurrence >= len(matches):
        raise UserError(
            f"The features were fitted with a {noun} called {name!r}, which is missing or empty "
            f"in this graph. It has: {', '.join(repr(part.name) for part in parts) or 'none'}."
        )
    return matches[occurrence]
