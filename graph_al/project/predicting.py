"""A project's labels and predictions, and its votes, as frames."""

from collections import Counter

import numpy as np
import pandas as pd

from graph_al.errors import UserError
from graph_al.ingest.classes import SEPARATOR, written
from graph_al.project.state import State
from graph_al.project.votes import is_model_labelled

_OPTIONAL = ("note", "answered_as")


def predictions(state: State, probabilities: bool) -> pd.DataFrame:
    if not state.can_predict:
        raise UserError("There are no labels to predict from. Label a first batch.")
    model, version = state.model, state.version
    targets = model.graph.target_nodes
    predicted = model.predict(state.labels, targets)
    given = np.searchsorted(targets, np.array([*state.labels], int))
    marks = model.indicators(state.labels.values())
    sources = np.zeros(len(targets), int)
    sources[given] = [1 + is_model_labelled(state.votes[node]) for node in state.labels]
    is_given = sources == 1
    predicted.decided[given] = marks
    predicted.probabilities[is_given] = predicted.decided[is_given]

    names = version.index.target_names()
    columns = {
        "node": list(map(version.typed, names)) if version.description["integer_ids"] else names,
        "label": [SEPARATOR.join(answer) for answer in predicted.answers()],
        "confidence": np.where(is_given, 1.0, predicted.confidence.astype(float).round(4)),
        "source": pd.array(["predicted", "given", "model-labelled"], "str").take(sources),
    }
    for column, name in enumerate(model.classes.names if probabilities else []):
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
