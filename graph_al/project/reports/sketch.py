"""A map of a sample of the graph, on which like nodes lie near each other."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.manifold import TSNE

from graph_al.bayes.linear_model import detail_for
from graph_al.features.channels import channels_of
from graph_al.project.state import State
from graph_al.utils.errors import UserError

_OPEN_NODES, _LABELLED_NODES, _EDGES = 1_200, 300, 3_000


@dataclass(frozen=True)
class Dot:
    """A node at `x` and `y`, from 0 to 100, with the classes that were `given` or predicted."""

    node: Any
    x: float
    y: float
    classes: tuple[str, ...]
    given: bool


@dataclass(frozen=True)
class Sketch:
    """Some nodes, and some of the edges between them."""

    dots: list[Dot]
    lines: list[tuple[Dot, Dot]]


def sketch_of(state: State) -> Sketch:
    if not state.can_predict:
        raise UserError("There is nothing to draw yet. Add labels first.")
    model, version, rng = state.model, state.version, np.random.default_rng(0)
    shown = rng.permutation(np.flatnonzero(model.open_mask(state.answers)))[:_OPEN_NODES]
    given = list(state.labels)[-_LABELLED_NODES:]
    answers = model.predict(state.labels, shown).answers() + [state.labels[node] for node in given]
    nodes = np.append(shown, np.array(given, int))
    offered = channels_of(model.graph, detail_for(len(model.classes.names)))
    dots = [
        Dot(version.typed(version.index.name_at(node)), x, y, answer, node in state.labels)
        for node, answer, (x, y) in zip(
            nodes.tolist(), answers, _places(offered.rows(nodes)).tolist(), strict=True
        )
    ]
    ends = np.column_stack(offered.local_rows(nodes)[:, nodes].nonzero())
    pairs = rng.permutation(ends[ends[:, 0] < ends[:, 1]])[:_EDGES]
    return Sketch(dots, [(dots[start], dots[end]) for start, end in pairs])


def _places(vectors: NDArray[Any]) -> NDArray[np.float64]:
    if len(vectors) < 2:
        return np.full((len(vectors), 2), 50.0)
    layout = TSNE(perplexity=min(30, len(vectors) / 3), init="random", max_iter=400, random_state=0)
    places = layout.fit_transform(vectors).astype(np.float64)
    return (100 * (places - places.min(axis=0)) / (np.ptp(places, axis=0) + 1e-9)).round(1)
