"""`Review`: the lists by which a reviewer finds answers and predictions to correct."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from graph_al.ingest.classes import SEPARATOR, Answer
from graph_al.project.reports.predictions import predictions
from graph_al.project.reports.progress import Progress
from graph_al.project.reports.sketch import Sketch, sketch_of
from graph_al.project.reports.status import Status, status_of
from graph_al.project.session.cards import Mention, mentions
from graph_al.project.session.session import LabellingSession, shown_columns
from graph_al.project.state import State
from graph_al.project.team.agreement import Reason, Recheck, rechecks
from graph_al.project.votes import Vote, answered

PAGE = 25
_STEPS = 12

Row = TypeVar("Row")


@dataclass(frozen=True)
class Page(Generic[Row]):
    """Page `number`, from 1, of a list of `total` rows."""

    rows: list[Row]
    number: int
    total: int

    @property
    def has_next(self) -> bool:
        return self.number * PAGE < self.total


@dataclass(frozen=True)
class Case:
    """A node to recheck: why, its votes, and the model's class if it doubts the label."""

    mention: Mention
    reason: Reason
    votes: list[Vote]
    expected: Answer


@dataclass(frozen=True)
class Prediction:
    mention: Mention
    classes: list[str]
    confidence: float


class Review:
    """What takes the model a while is kept until the project changes."""

    def __init__(self, desk: LabellingSession) -> None:
        self._desk = desk
        self._kept: dict[Callable[..., Any], tuple[str, Any]] = {}
        self._turn = threading.Lock()

    def status(self) -> Status:
        """Return `Project.status`."""
        return self._of(self._desk.project.store.state(), _status)

    def sketch(self) -> Sketch:
        """Return `Project.sketch`, or raise its `UserError`."""
        return self._of(self._desk.project.store.state(), sketch_of)

    def cases(self, page: int, columns: Sequence[str] | None) -> Page[Case]:
        """Return the disputed nodes, then the doubted and the model-labelled ones."""
        state, lesson = self._desk.current()
        found = self._of(state, _rechecks)
        part = _part(found, page)
        named = mentions(state, lesson, [own.node for own in part], shown_columns(state, columns))
        rows = [
            Case(mention, own.reason, answered(state.votes[own.node]), own.expected)
            for mention, own in zip(named, part, strict=True)
        ]
        return Page(rows, page, len(found))

    def search(self, text: str, columns: Sequence[str] | None) -> list[Mention]:
        """Return up to `PAGE` nodes whose id starts with `text`, or that have it in a column."""
        state, lesson = self._desk.current()
        nodes = lesson.surroundings.search(text.strip(), PAGE) if text.strip() else []
        return mentions(state, lesson, nodes, shown_columns(state, columns))

    def predictions(
        self,
        name: str | None,
        confidences: tuple[float, float],
        surest_first: bool,
        page: int,
        columns: Sequence[str] | None,
    ) -> Page[Prediction]:
        """Return the predictions of one class or all, within a range of confidence.

        Raises:
            UserError: if the class is unknown, or nothing can be predicted yet.
        """
        state, lesson = self._desk.current()
        frame, classes = self._of(state, _predictions), state.history.classes
        frame = frame[frame.confidence.between(*confidences)]

        def parts(label: str) -> list[str]:
            return list(filter(None, label.split(SEPARATOR))) if classes.multilabel else [label]

        if name:
            wanted = classes.named(name)
            frame = frame[frame.label.isin([o for o in frame.label.unique() if wanted in parts(o)])]
        order = np.argsort(frame.confidence.to_numpy() * (-1 if surest_first else 1), kind="stable")
        part = frame.iloc[_part(order, page)]
        named = mentions(state, lesson, part.index.tolist(), shown_columns(state, columns))
        rows = map(Prediction, named, map(parts, part.label), part.confidence)
        return Page(list(rows), page, len(frame))

    def _of(self, state: State, compute: Callable[[State], Row]) -> Row:
        with self._turn:
            now = f"{state.history.situation}, {len(state.history.audits)} audits"
            then, kept = self._kept.get(compute, ("", None))
            if then != now:
                kept = compute(state)
                self._kept[compute] = now, kept
            return kept


def _status(state: State) -> Status:
    return status_of(state, _STEPS)


def _rechecks(state: State) -> list[Recheck]:
    return list(rechecks(state, Progress(state.model, state.labels, state.votes).doubts()))


def _predictions(state: State) -> pd.DataFrame:
    """By position."""
    frame = predictions(state, probabilities=False).set_axis(state.model.graph.target_nodes)
    return frame[frame.source == "predicted"]


def _part(rows: Any, page: int) -> Any:
    return rows[(page - 1) * PAGE : page * PAGE]
