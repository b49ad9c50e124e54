"""A project's labels and predictions, and its votes, as frames."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graph_al.ingest.classes import SEPARATOR, written
from graph_al.project.model import Predictions
from graph_al.project.state import State
from graph_al.project.votes import is_model_labelled
from graph_al.utils.errors import UserError

_OPTIONAL = ("note", "answered_as")
_CELLS, _FEWEST_COLUMNS = 2**21, 16  # in one part


def predictions(state: State, probabilities: bool) -> pd.DataFrame:
    return pd.concat(prediction_parts(state, probabilities), ignore_index=True)


def prediction_parts(state: State, probabilities: bool) -> Iterator[pd.DataFrame]:
    """The rows of the targets in their order, a limited number at a time."""
    if not state.can_predict:
        raise UserError("There are no labels to predict from. Label a first batch.")
    model, version = state.model, state.version
    learner, targets = model.learner(state.labels), model.graph.target_nodes
    given = np.searchsorted(targets, np.array([*state.labels], int))
    marks = model.indicators(state.labels.values())
    sources = np.zeros(len(targets), np.int8)
    sources[given] = [1 + is_model_labelled(state.votes[node]) for node in state.labels]
    names = version.index.target_names()

    size = _CELLS // max(len(model.classes.names), _FEWEST_COLUMNS)
    for first in range(0, len(targets), size):
        part, inside = slice(first, first + size), (given >= first) & (given < first + size)
        predicted = model.predict(learner, targets[part])
        predicted.decided[given[inside] - first] = marks[inside]
        own = names[part]
        nodes = list(map(version.typed, own)) if version.description["integer_ids"] else own
        yield _frame(nodes, predicted, sources[part], probabilities)


def _frame(
    nodes: list[Any], predicted: Predictions, sources: NDArray[np.int8], probabilities: bool
) -> pd.DataFrame:
    is_given = sources == 1
    predicted.probabilities[is_given] = predicted.decided[is_given]
    columns = {
        "node": nodes,
        "label": [SEPARATOR.join(answer) for answer in predicted.answers()],
        "confidence": np.where(is_given, 1.0, predicted.confidence.astype(float).round(4)),
        "source": pd.array(["predicted", "given", "model-labelled"], "str").take(sources),
    }
    for column, name in enumerate(predicted.classes.names if probabilities else []):
        columns[f"p:{name}"] = predicted.probabilities[:, column].astype(float).round(6)
    return pd.DataFrame(columns)


def all_votes(state: State) -> pd.DataFrame:
    version = state.version
    names = {node: version.index.name(node) for node in state.history.votes}
    uses = Counter(names.values())
    for node, name in names.items():  # nodes of two kinds may share an id, once one has left
        if uses[name] > 1 and version.index.position(node) is None:
            names[node] = ":".join(node)
    rows = [
        (version.typed(names[node]), written(answer), annotator, change.time, note, role)
        for change in state.history.standing
        for node, answer, annotator, note, role in change.votes
    ]
    frame = pd.DataFrame(rows, columns=["node", "label", "annotator", "time", *_OPTIONAL])
    return frame.drop(columns=[name for name in _OPTIONAL if not any(frame[name])])
