"""A project at one moment: its history, joined with the graph of that moment."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graph_al.ingest.classes import Answer
from graph_al.project.history import History
from graph_al.project.options import DEFAULTS
from graph_al.project.storage.journal import Entry
from graph_al.project.storage.node_index import NodeIndex
from graph_al.project.votes import MODEL, Key, Vote, answered, consensus, is_disputed
from graph_al.utils.errors import UserError

if TYPE_CHECKING:
    from graph_al.data.task import Floats
    from graph_al.project.model import Model
    from graph_al.project.storage.graph import StoredGraph

GRAPHS, DERIVED = "graphs", "derived"
Labels = dict[int, tuple[str, ...]]  # by position, oldest first


class Version:
    """One version of the graph. Each part is loaded when first needed, as few commands need all."""

    def __init__(self, project: Path, description: dict[str, Any]) -> None:
        self.description = description
        self.folder = project / GRAPHS / description["folder"]
        self.derived_prefix = project / DERIVED / description["folder"]

    @cached_property
    def index(self) -> NodeIndex:
        return NodeIndex(self.folder)

    @cached_property
    def graph(self) -> "StoredGraph":
        from graph_al.project.storage.graph import StoredGraph

        return StoredGraph(self.folder, self.description, self.derived_prefix)

    def details(
        self, nodes: Sequence[int], columns: Sequence[str] | None = None
    ) -> list[dict[str, str]]:
        """The user's columns for these positions: by default those that a sheet repeats."""
        from graph_al.project.storage.details import load_details

        return load_details(
            self.folder, nodes, self.description["shown"] if columns is None else columns
        )

    def typed(self, name: str) -> Any:
        """A node's name as the user knows it: a number, if a frame gave it as one."""
        return (
            int(name) if self.description["integer_ids"] and name.lstrip("-").isdecimal() else name
        )

    def key_of(self, node: Any) -> Key:
        name = str(int(node)) if isinstance(node, float) and node.is_integer() else str(node)
        if (key := self.index.find(name)) is None:
            why = (
                "is not among the nodes to label" if self.index.has(name) else "is not in the graph"
            )
            raise UserError(f"Node {node!r} {why}.")
        return key


class State:
    def __init__(self, folder: Path, history: History, version: Version) -> None:
        self.folder, self.history, self.version = folder, history, version

    @classmethod
    def of(cls, folder: Path, entries: list[Entry], earlier: "State | None") -> "State":
        history = (earlier.history if earlier else History()).after(entries)
        is_same = earlier and earlier.version.description["folder"] == history.graph["folder"]
        return cls(
            folder,
            history,
            earlier.version if earlier and is_same else Version(folder, history.graph),
        )

    def after(self, kind: str, content: dict[str, Any]) -> "State":
        """As it would be with one more entry."""
        return State.of(self.folder, [Entry(0, kind, "", content, "")], self)

    @cached_property
    def votes(self) -> dict[int, Sequence[Vote]]:
        """By position. Those of nodes that have left are not among them."""
        return self.by_position(self.history.votes)

    @cached_property
    def answers(self) -> dict[int, Answer]:
        """Each target's answer, skips included."""
        return {node: self.answer_of(votes) for node, votes in self.votes.items()}

    def answer_of(self, votes: Sequence[Vote]) -> Answer:
        """Only a dispute needs the model."""
        return consensus(votes, self.weights if is_disputed(votes) else None)

    @cached_property
    def reliabilities(self) -> dict[str, float]:
        """Of each annotator, "" for those without a name."""
        found = self.model.learner(self.model.signed).reliabilities()
        return {name or "": own for name, own in found.items() if isinstance(name, str | None)}

    @cached_property
    def weights(self) -> dict[str, float]:
        """Of each annotator's vote: the log odds of a right answer against any one wrong answer."""
        classes = self.history.classes
        wrong = 1 if classes.multilabel else max(len(classes.names) - 1, 1)
        odds = ((name, wrong * own / (1 - own)) for name, own in self.reliabilities.items())
        return {name: round(max(math.log(own), 0), 1) for name, own in odds}

    @cached_property
    def labels(self) -> Labels:
        return without_skips(self.answers)

    @property
    def open(self) -> int:
        return self.version.description["targets"] - len(self.votes)

    @property
    def can_predict(self) -> bool:
        has_label = any(map(answered, self.votes.values()))
        return bool(self.history.classes.names and (has_label or self.hints is not None))

    def setting(self, name: str) -> Any:
        return self.history.settings.get(name, DEFAULTS[name])

    @property
    def goal(self) -> Any:
        return self.setting("goal")

    @cached_property
    def hints(self) -> "Floats | None":
        from graph_al.project.storage.hints import stored_hints

        version, classes = self.version, self.history.classes
        options = version.description["options"] or {}
        return stored_hints(version.derived_prefix, version.graph, classes, options)

    @cached_property
    def model(self) -> "Model":
        from graph_al.project.components import build_components
        from graph_al.project.model import Model

        components = build_components(self.folder, self.history.settings)
        components |= {"goal": self.goal, "hints": self.hints}
        signed = {node: own for node, votes in self.votes.items() if (own := answered(votes))}
        return Model(self.version.graph, self.history.classes, components, signed)

    def audit_answers(self, nodes: Iterable[Key]) -> dict[Key, Answer]:
        """Of those for which a person has voted."""
        votes = self.history.votes
        people = ((node, [o for o in votes.get(node, ()) if o.role != MODEL]) for node in nodes)
        return {node: self.answer_of(own) for node, own in people if own}

    def by_position(self, votes: Mapping[Key, Sequence[Vote]]) -> dict[int, Sequence[Vote]]:
        pairs = zip(self.version.index.positions(votes), votes.values(), strict=True)
        return {node: own for node, own in pairs if node is not None}


def without_skips(answers: dict[int, Answer]) -> Labels:
    return {node: answer for node, answer in answers.items() if answer is not None}
