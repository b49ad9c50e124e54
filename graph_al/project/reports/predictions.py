"""Builds the frames of a project's predictions and of its votes."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graph_al.annotations.votes import is_model_labelled
from graph_al.ingest.classes import SEPARATOR, format_answer
from graph_al.project.model import Predictions
from graph_al.project.state import ProjectState
from graph_al.utils.errors import UserError

_OPTIONAL_COLUMNS = ("note", "answered_as")
_SOURCES = ["predicted", "given", "model-labelled"]
_CHUNK_CELLS, _MIN_COLUMNS = 2**21, 16  # a chunk has so many cells, and counts as at least so wide


def predict_targets(state: ProjectState, probabilities: bool) -> pd.DataFrame:
    """Return the frame of `Project.predict`, with a row for each target."""
    return pd.concat(predict_in_chunks(state, probabilities), ignore_index=True)


def predict_in_chunks(state: ProjectState, probabilities: bool) -> Iterator[pd.DataFrame]:
    """Yield the frame of `Project.predict` in chunks of rows, to bound the memory.

    Raises:
        UserError: if nothing can be predicted yet.
    """
    if not state.can_predict:
        raise UserError("There are no labels to predict from. Label a first batch.")
    model, version = state.model, state.version
    learner, targets = state.build_learner(), model.graph.target_nodes
    labels = model.labels_of(learner)
    labelled = np.searchsorted(targets, np.array([*labels], int))  # as rows of the frame
    indicators = model.to_indicators(labels)
    sources = np.zeros(len(targets), np.int8)  # as indices into `_SOURCES`
    sources[labelled] = [1 + is_model_labelled(state.votes[node]) for node in labels]
    names = version.index.target_names()
    if (order := version.graph.array("order")) is not None:  # the node table's order of rows
        rows = np.searchsorted(targets, order[np.isin(order, targets)])
        targets, sources, labelled = targets[rows], sources[rows], np.argsort(rows)[labelled]
        names = [names[row] for row in rows]

    size = _CHUNK_CELLS // max(len(model.classes.names), _MIN_COLUMNS)
    for start in range(0, len(targets), size):
        chunk, inside = slice(start, start + size), (labelled >= start) & (labelled < start + size)
        predicted, ids = model.predict(learner, targets[chunk]), names[chunk]
        predicted.decided[labelled[inside] - start] = indicators[inside]
        if version.description["integer_ids"]:
            ids = list(map(version.to_user_id, ids))
        yield _to_frame(ids, predicted, sources[chunk], probabilities)


def _to_frame(
    ids: list[Any], predicted: Predictions, sources: NDArray[np.int8], probabilities: bool
) -> pd.DataFrame:
    """Tabulate one chunk. A label that a person gave is reported as certain."""
    is_given = sources == 1
    predicted.probabilities[is_given] = predicted.decided[is_given]
    columns = {
        "node": ids,
        "label": [SEPARATOR.join(answer) for answer in predicted.answers()],
        "confidence": np.where(is_given, 1.0, predicted.confidence.astype(float).round(4)),
        "source": pd.array(_SOURCES, "str").take(sources),
    }
    for column, name in enumerate(predicted.classes.names if probabilities else []):
        columns[f"p:{name}"] = predicted.probabilities[:, column].astype(float).round(6)
    return pd.DataFrame(columns)


def export_votes(state: ProjectState) -> pd.DataFrame:
    """Return the frame of `Project.export`, with a row for each vote that was not undone."""
    version = state.version
    names = {node: version.index.name(node) for node in state.history.votes}
    uses = Counter(names.values())
    for node, name in names.items():  # nodes of two kinds may share an id, once one has left
        if uses[name] > 1 and node not in version.index:
            names[node] = ":".join(node)
    rows = [
        (version.to_user_id(names[node]), format_answer(answer), annotator, change.time, note, role)
        for change in state.history.active_changes
        for node, answer, annotator, note, role in change.votes
    ]
    frame = pd.DataFrame(rows, columns=["node", "label", "annotator", "time", *_OPTIONAL_COLUMNS])
    return frame.drop(columns=[name for name in _OPTIONAL_COLUMNS if not any(frame[name])])
