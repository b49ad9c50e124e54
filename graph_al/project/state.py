"""Joins a project's history with its current graph, and derives the labels and the model."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graph_al.ingest.classes import Answer
from graph_al.project.history import History
from graph_al.project.options import DEFAULTS
from graph_al.project.storage.graph_version import GraphVersion
from graph_al.project.storage.journal import Entry
from graph_al.project.votes import (
    MODEL,
    Key,
    Labels,
    Vote,
    aggregate_votes,
    is_disputed,
    label_votes,
)

if TYPE_CHECKING:
    from graph_al.data.task import Floats
    from graph_al.project.model import ProjectModel


class State:
    """Holds a project as of one journal entry. It never changes, so derived values are cached.

    Args:
        folder: the project's folder.
        entries: the journal entries that follow `earlier`, or all of them if that is None.
        earlier: a previous state. Its loaded graph is reused unless an entry replaces the graph.
    """

    def __init__(self, folder: Path, entries: list[Entry], earlier: "State | None") -> None:
        self.folder = folder
        self.history: History = (earlier.history if earlier else History()).after(entries)
        self.version = GraphVersion(folder, self.history.graph)
        if earlier and earlier.version.folder == self.version.folder:
            self.version = earlier.version

    def after(self, kind: str, content: dict[str, Any]) -> "State":
        """Return the state that one more journal entry would give, without writing the entry."""
        return State(self.folder, [Entry(0, kind, "", content, "")], self)

    @cached_property
    def votes(self) -> dict[int, Sequence[Vote]]:
        """Map each voted target's position to its votes, replaced ones included."""
        return self.by_position(self.history.votes)

    @cached_property
    def answers(self) -> dict[int, Answer]:
        """Map each voted target's position to its label, or to None if it was skipped."""
        return {node: self.answer_of(votes) for node, votes in self.votes.items()}

    def answer_of(self, votes: Sequence[Vote]) -> Answer:
        """Aggregate one node's votes. The model is fitted only if they are disputed."""
        return aggregate_votes(votes, self.weights if is_disputed(votes) else None)

    @cached_property
    def reliabilities(self) -> dict[str, float]:
        """Estimate each annotator's share of right answers. Anonymous votes go under ""."""
        shares = self.model.build_learner(self.model.votes).reliabilities()
        return {name or "": share for name, share in shares.items() if isinstance(name, str | None)}

    @cached_property
    def weights(self) -> dict[str, float]:
        """Weight each annotator by the log odds of the right answer against any one wrong one."""
        classes = self.history.classes
        wrong = 1 if classes.multilabel else max(len(classes.names) - 1, 1)
        odds = ((name, wrong * share / (1 - share)) for name, share in self.reliabilities.items())
        return {name: round(max(math.log(ratio), 0), 1) for name, ratio in odds}

    @cached_property
    def labels(self) -> Labels:
        """Map each labelled target's position to its label."""
        return drop_skips(self.answers)

    @property
    def open(self) -> int:
        """Count the open nodes: the targets without a vote."""
        return self.version.description["targets"] - len(self.votes)

    @property
    def can_predict(self) -> bool:
        """Tell whether there are classes, and a label or hints to predict them from."""
        has_label = any(map(label_votes, self.votes.values()))
        return bool(self.history.classes.names and (has_label or self.hints is not None))

    def setting(self, name: str) -> Any:
        """Return "goal", "overlap" or "hold_hours" as configured, or else its default."""
        return self.history.settings.get(name, DEFAULTS[name])

    @cached_property
    def hints(self) -> "Floats | None":
        """Load the zero-shot scores from the class names, or return None if there are none."""
        from graph_al.project.storage.hints import load_hints

        return load_hints(self.version, self.history.classes)

    @cached_property
    def model(self) -> "ProjectModel":
        """Build the model from the project's settings and votes. Nothing is fitted yet."""
        from graph_al.project.components import build_components
        from graph_al.project.model import ProjectModel

        components = build_components(self.folder, self.history.settings)
        components |= {"goal": self.setting("goal"), "hints": self.hints}
        votes = {node: kept for node, cast in self.votes.items() if (kept := label_votes(cast))}
        return ProjectModel(self.version.graph, self.history.classes, components, votes)

    def audit_answers(self, nodes: Iterable[Key]) -> dict[Key, Answer]:
        """Aggregate people's votes for these nodes. A node without such a vote is left out."""
        votes = self.history.votes
        by_people = ((node, [v for v in votes.get(node, ()) if v.role != MODEL]) for node in nodes)
        return {node: self.answer_of(cast) for node, cast in by_people if cast}

    def by_position(self, votes: Mapping[Key, Sequence[Vote]]) -> dict[int, Sequence[Vote]]:
        """Index votes by node position, dropping the nodes that are not targets of this graph."""
        pairs = zip(self.version.index.positions(votes), votes.values(), strict=True)
        return {node: cast for node, cast in pairs if node is not None}


def drop_skips(answers: dict[int, Answer]) -> Labels:
    """Return the answers without those of skipped nodes."""
    return {node: answer for node, answer in answers.items() if answer is not None}
