"""Score each node against each class's text, by the similarity of their embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from graph_al.bayes.hints import hints_from
from graph_al.data.fitted import Steps
from graph_al.data.graph import Graph
from graph_al.data.task import Floats
from graph_al.features.transformer import GraphTransformer
from graph_al.ingest.sentences.embedding import embedded
from graph_al.utils.errors import UserError


@dataclass
class HintTransformer(GraphTransformer[Floats]):
    """Computes the zero-shot scores, and keeps their standardisation for other graphs.

    Attributes:
        classes: (C, F) embeddings of the classes' texts; zeros for a class that gets no hint.
        from_tables: as for `compute_class_hints`.
    """

    classes: Floats
    from_tables: int

    @classmethod
    def of(cls, texts: Sequence[str], model: str | None, from_tables: int) -> Self:
        """Embed the classes' texts. The arguments are those of `compute_class_hints`."""
        return cls(embedded(texts, model) * np.array([[bool(text)] for text in texts]), from_tables)

    def _compute(self, graph: Graph, steps: Steps) -> Floats:
        blocks = [block for block in graph.blocks[: self.from_tables] if block.kind == "embedding"]
        if any(block.width != self.classes.shape[1] for block in blocks):
            raise UserError("The sentence model is not the one that embedded the nodes' texts.")
        return hints_from(graph, blocks, self.classes, steps)


def compute_class_hints(
    graph: Graph,
    texts: Sequence[str],
    model: str | None,
    from_tables: int,
    steps: Steps | None = None,
) -> Floats:
    """Return (N, C) zero-shot scores: how similar the nodes' embedded texts are to each class's.

    Args:
        graph: the nodes, with the blocks that `model` embedded.
        texts: a text for each class, or "" for a class that gets no hint.
        model: the sentence model, if not the default one.
        from_tables: how many of the graph's first blocks come from node tables. Among those, only
            embedded texts are of the kind `embedding`.
        steps: as for `hints_from`.

    Raises:
        UserError: if the model cannot be loaded, or its vectors have another width than the nodes'.
    """
    return HintTransformer.of(texts, model, from_tables)._compute(graph, steps or Steps())
