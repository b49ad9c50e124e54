"""Joins a project's history with its current graph, and derives the labels and the model."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graph_al.annotations.votes import MODEL, Vote, is_disputed, label_votes, latest_answer
from graph_al.ingest.classes import Answer
from graph_al.project.replay import History
from graph_al.project.settings import DEFAULTS
from graph_al.project.storage.graph_version import GraphVersion
from graph_al.project.storage.journal import Entry
from graph_al.project.storage.node_index import NodeKey

if TYPE_CHECKING:
    from graph_al.data.task import Floats
    from graph_al.learner import ActiveLearner
    from graph_al.project.model import Labels, ProjectModel, VotesByNode


class ProjectState:
    """Holds a project as of one journal entry. It never changes, so derived values are cached.

    Args:
        folder: the project's folder.
        entries: the journal entries that follow `earlier`, or all of them if that is None.
        earlier: a previous state. Its loaded graph is reused unless an entry replaces the graph.
    """

    def __init__(self, folder: Path, entries: list[Entry], earlier: "ProjectState | None") -> None:
        self.folder = folder
        self.history: History = (earlier.history if earlier else History()).after(entries)
        self.version = GraphVersion(folder, self.history.graph)
        if earlier and earlier.version.folder == self.version.folder:
            self.version = earlier.version

    def after(self, kind: str, content: dict[str, Any]) -> "ProjectState":
        """Return the state that one more journal entry would give, without writing the entry."""
        return ProjectState(self.folder, [Entry(0, kind, "", content, "")], self)

    @cached_property
    def votes(self) -> dict[int, Sequence[Vote]]:
        """Map each voted target's position to its votes, replaced ones included."""
        return self.by_position(self.history.votes)

    @cached_property
    def label_votes(self) -> "VotesByNode":
        """Map each labelled target's position to the votes that its label rests on."""
        return select_label_votes(self.votes)

    @cached_property
    def labels(self) -> "Labels":
        """Map each labelled target's position to its label. Only a dispute needs the model."""
        return {node: self._label(node, votes) or () for node, votes in self.label_votes.items()}

    def label_of(self, node: NodeKey) -> Answer:
        """Return a node's label, or None. For one that has left, the latest answer stands in."""
        return self._label(self.version.index.position(node), self.history.votes.get(node, ()))

    @property
    def reliabilities(self) -> dict[Any, float]:
        """Return each annotator's estimated share of right answers."""
        return self._aggregated[1]

    def build_learner(self, **options: Any) -> "ActiveLearner":
        """Return a learner that has been given all current votes."""
        return self.model.build_learner(self.label_votes, **options)

    @property
    def open(self) -> int:
        """Count the open nodes: the targets without a vote."""
        return self.version.description["targets"] - len(self.votes)

    @property
    def can_predict(self) -> bool:
        """Tell whether there are classes, and a label or hints to predict them from."""
        return bool(self.history.classes.names and (self.label_votes or self.hints is not None))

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
        """Build the model from the project's settings. Nothing is fitted yet."""
        from graph_al.project.components import build_components
        from graph_al.project.model import ProjectModel

        components = build_components(self.folder, self.history.settings)
        components |= {"goal": self.setting("goal"), "hints": self.hints}
        return ProjectModel(self.version.graph, self.history.classes, components)

    def audit_answers(self, nodes: Iterable[NodeKey]) -> dict[NodeKey, Answer]:
        """Aggregate people's votes for these nodes. A node without such a vote is left out."""
        votes = self.history.votes
        by_people = ((node, [v for v in votes.get(node, ()) if v.role != MODEL]) for node in nodes)
        return {
            node: self.label_of(node) if is_disputed(cast) else latest_answer(cast)
            for node, cast in by_people
            if cast
        }

    def by_position(self, votes: Mapping[NodeKey, Sequence[Vote]]) -> dict[int, Sequence[Vote]]:
        """Index votes by node position, dropping the nodes that are not targets of this graph."""
        pairs = zip(self.version.index.positions(votes), votes.values(), strict=True)
        return {node: cast for node, cast in pairs if node is not None}

    def _label(self, position: int | None, votes: Sequence[Vote]) -> Answer:
        if position is not None and is_disputed(votes):
            return self._aggregated[0][position]
        return latest_answer(votes)

    @cached_property
    def _aggregated(self) -> "tuple[Labels, dict[Any, float]]":
        """Let a learner aggregate the votes, and keep only results, which threads can share."""
        learner = self.build_learner()
        return self.model.labels_of(learner), learner.reliabilities()


def select_label_votes(votes: Mapping[int, Sequence[Vote]]) -> "VotesByNode":
    """Keep each node's current votes but for the skips, and the nodes that then have any."""
    return {node: kept for node, cast in votes.items() if (kept := label_votes(cast))}
