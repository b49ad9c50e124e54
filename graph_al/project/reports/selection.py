"""Selects rows of the predictions by their class and confidence."""

from collections.abc import Iterable, Iterator

import pandas as pd

from graph_al.ingest.classes import SEPARATOR, Classes


def split_label(label: str, classes: Classes) -> list[str]:
    """Return the classes in one cell of the predictions' column `label`."""
    return list(filter(None, label.split(SEPARATOR))) if classes.multilabel else [label]


def select_predictions(
    frame: pd.DataFrame, classes: Classes, class_name: str | None, confidences: tuple[float, float]
) -> pd.DataFrame:
    """Keep the rows whose label has this class, if one is given, and whose confidence is in range.

    Raises:
        UserError: if the class is unknown.
    """
    low, high = confidences
    is_kept = ~((frame.confidence < low) | (frame.confidence > high))
    if class_name is not None:
        name = classes.resolve(class_name)
        labels = [label for label in frame.label.unique() if name in split_label(label, classes)]
        is_kept &= frame.label.isin(labels)
    return frame[is_kept]


def select_in_chunks(
    chunks: Iterable[pd.DataFrame],
    classes: Classes,
    class_name: str | None,
    confidences: tuple[float, float],
) -> Iterator[pd.DataFrame]:
    """Apply `select_predictions` to each chunk, and yield an empty one only if all are empty.

    A Parquet file takes its types from the first chunk, and an empty one may not show them.
    """
    selected, has_rows = pd.DataFrame(), False
    for chunk in chunks:
        selected = select_predictions(chunk, classes, class_name, confidences)
        if len(selected):
            has_rows = True
            yield selected
    if not has_rows:
        yield selected
