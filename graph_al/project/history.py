"""Replays a project's journal into its settings, classes, votes and batches."""

import copy
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

from graph_al.annotations.votes import MODEL, Vote
from graph_al.ingest.classes import Answer, Classes
from graph_al.project.storage.journal import Entry
from graph_al.project.storage.node_index import NodeKey
from graph_al.utils.errors import UserError

BROWSER = "the browser"  # the source of a change that the web server made
INIT = 1  # the number of the change that holds the first classes and labels


class Change(NamedTuple):
    """Describes an addition of votes or a merge of classes, which are what can be undone.

    Attributes:
        number: its place among the changes, from 1.
        source: where it came from, such as a file's name.
        time: when it was recorded, in UTC.
        classes, votes: the new classes and the votes that it added.
        from_table: whether the votes came from the label column of a node table.
    """

    number: int
    source: str
    time: str
    classes: tuple[str, ...] = ()
    votes: tuple[Vote, ...] = ()
    from_table: bool = False
    is_merge: bool = False
    undone: bool = False


class StoredQuestion(NamedTuple):
    """Records a queried node, and the model's prediction for it at the time."""

    node: NodeKey
    suggested: Answer
    confidence: float | None
    shared: bool = False  # whether it is a second opinion on another annotator's node


class Assignment(NamedTuple):
    """Locates, in `History.batches`, a question that its annotator has not answered."""

    batch: int
    row: int


class Invitation(NamedTuple):
    """Names the annotator whom a secret admits, and says whether they may review."""

    annotator: str
    reviewer: bool


class Batch(NamedTuple):
    """Records the questions of one query. The field names are keys in the journal.

    Attributes:
        audit, annotator, find, recheck: the arguments of `Project.questions`.
        after: the number of the last active change when the batch was drawn.
        labels: the number of labelled nodes then.
        situation: `History.fingerprint` then.
        strata, sizes: in a stratified audit, each question's stratum and each stratum's size.
    """

    questions: tuple[StoredQuestion, ...]
    audit: bool
    after: int
    labels: int
    situation: str
    annotator: str = ""
    time: str = ""
    find: str | None = None
    strata: Sequence[int] = ()
    sizes: Sequence[int] = ()
    recheck: bool = False

    @property
    def purpose(self) -> tuple[bool, bool, str | None]:
        """Return the options that tell one type of query from another."""
        return self.audit, self.recheck, self.find


class History:
    """Holds what the journal says up to one entry. It never changes: `after` returns a new one.

    Attributes:
        settings, graph: the latest settings, and the description of the latest graph version.
        changes: by number, undone ones included.
        votes: each node's votes that were not undone, oldest first. The nodes are in the order of
            their first votes.
        written: by the checksum of each file that the project wrote, what the file held.
        holds: the unanswered assignments by annotator and node, expired ones included.
        is_program: for each annotator who has voted, whether it is a program.
        invitations: those that were not revoked, by the checksums of their secrets.
    """

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.settings: dict[str, Any] = {}
        self.graph: dict[str, Any] = {}
        self.changes: dict[int, Change] = {}
        self.batches: list[Batch] = []
        self.votes: dict[NodeKey, tuple[Vote, ...]] = {}
        self.written_files: dict[str, str] = {}
        self.assignments: dict[tuple[str, NodeKey], Assignment] = {}
        self.is_program: dict[str, bool] = {}
        self.invitations: dict[str, Invitation] = {}
        self._class_names: dict[str, None] = {}  # an ordered set
        self._former_names: dict[str, str] = {}
        self._undone: set[int] = set()
        self._revision = 0  # counts the entries that change the graph, the settings or a class name

    def after(self, entries: list[Entry]) -> "History":
        """Return the history with these entries appended."""
        if not entries:
            return self
        undone = {entry.content["change"] for entry in entries if entry.kind == "undo"}
        later = History()
        if undone:  # replay the whole journal, skipping the undone changes
            later._undone, entries = self._undone | undone, self.entries + entries
        else:
            vars(later).update({name: copy.copy(getattr(self, name)) for name in vars(later)})
        for entry in entries:
            later.entries.append(entry)
            later._apply(entry)
        return later

    @cached_property
    def classes(self) -> Classes:
        """Return the current classes, which also recognise their former names."""
        return Classes(list(self._class_names), self.settings["multilabel"], self._former_names)

    @cached_property
    def active_changes(self) -> list[Change]:
        """List the active changes, which are those that were not undone, oldest first."""
        return [change for change in self.changes.values() if not change.undone]

    @cached_property
    def fingerprint(self) -> str:
        """Identify the model's inputs: equal fingerprints mean equal graph, settings and votes."""
        return format_fingerprint(self._revision, self.active_changes[-1].number, self._undone)

    @cached_property
    def audits(self) -> list[Batch]:
        """List the audits, without those drawn right after a change that has since been undone.

        An audit that was asked for again with more nodes appears once, in its longest form.
        """
        drawn = (batch for batch in self.batches if batch.audit and batch.after not in self._undone)
        longest = {(batch.situation, batch.annotator, bool(batch.sizes)): batch for batch in drawn}
        return list(longest.values())

    def question(self, assignment: Assignment) -> StoredQuestion:
        """Return the question that an assignment points to."""
        return self.batches[assignment.batch].questions[assignment.row]

    def is_rechecking(self, annotator: str, node: NodeKey) -> bool:
        """Tell whether this annotator was asked to recheck the node, and has not answered."""
        assignment = self.assignments.get((annotator, node))
        return assignment is not None and self.batches[assignment.batch].recheck

    def votes_until(self, number: int) -> dict[NodeKey, tuple[Vote, ...]]:
        """Return each node's votes from the active changes up to and including this one."""
        votes: dict[NodeKey, tuple[Vote, ...]] = {}
        for change in self.active_changes:
            if change.number <= number:
                _append_votes(votes, change)
        return votes

    def find_reused_name(self, number: int) -> str | None:
        """Return a class name that this change merged away and that a later renaming took, if any.

        Such a merge cannot be undone, as replaying the renaming would merge the classes again.
        """
        changes = [entry for entry in self.entries if entry.kind in ("addition", "merge")]
        merge = changes[number - 1]
        later = self.entries[merge.number :]
        names = (entry.content["new"] for entry in later if entry.kind == "rename")
        return next((name for name in names if name in merge.content.get("old", ())), None)

    def _apply(self, entry: Entry) -> None:
        content = entry.content
        if entry.kind == "addition":
            self._apply_addition(entry)
        elif entry.kind == "batch":
            self._apply_batch(entry)
        elif entry.kind == "invitation":
            name, checksum = content["annotator"], content["sha256"]
            self.invitations = {k: v for k, v in self.invitations.items() if v.annotator != name}
            if checksum:  # an entry without one only revokes
                self.invitations[checksum] = Invitation(name, content["reviewer"])
        elif entry.kind == "file":
            self.written_files[content["sha256"]] = content["holds"]
        elif entry.kind == "settings":
            self.settings |= content
            self._revision += 1
        elif entry.kind == "graph":
            self._revision += 1
            self.graph = content
            if kinds := content.get("renamed_kinds"):
                self._remap(lambda node: (kinds.get(node[0], node[0]), node[1]), lambda same: same)
        elif entry.kind == "rename":
            self._revision += 1
            self._rename_classes([content["old"]], content["new"])
        elif entry.kind == "merge":
            source = f"merging {', '.join(content['old'])} into {content['new']}"
            if not self._append_change(source, entry.time, is_merge=True).undone:
                self._rename_classes(content["old"], content["new"])
        elif entry.kind != "undo":
            raise UserError(
                f"The project has an entry of a later kind, {entry.kind!r}. Upgrade graph_al."
            )

    def _apply_batch(self, entry: Entry) -> None:
        questions = _decode_rows(StoredQuestion, entry.content["questions"])
        batch = Batch(**entry.content)._replace(questions=questions, time=entry.time)
        for row, question in enumerate(questions if batch.annotator or batch.recheck else ()):
            self.assignments.pop((batch.annotator, question.node), None)  # to move it to the end
            self.assignments[batch.annotator, question.node] = Assignment(len(self.batches), row)
        self.batches.append(batch)

    def _apply_addition(self, entry: Entry) -> None:
        content = entry.content
        change = self._append_change(
            content["source"],
            entry.time,
            classes=tuple(content["classes"]),
            votes=_decode_rows(Vote, content["votes"]),
            from_table=content.get("from_table", False),
        )
        if not change.undone:
            # A class that an undone addition introduced stays if a later vote uses it.
            used = (name for vote in change.votes for name in vote.answer or ())
            self._class_names |= dict.fromkeys((*change.classes, *used))
            _append_votes(self.votes, change)
            for vote in change.votes:
                self.assignments.pop((vote.annotator, vote.node), None)
                if vote.is_ruling:
                    self.assignments.pop(("", vote.node), None)
                self.is_program.setdefault(vote.annotator, vote.role == MODEL)

    def _append_change(self, source: str, time: str, **fields: Any) -> Change:
        number = len(self.changes) + 1
        self.changes[number] = Change(number, source, time, undone=number in self._undone, **fields)
        return self.changes[number]

    def _rename_classes(self, old: list[str], new: str) -> None:
        """Replace the classes `old` by `new`, in the list of classes and in every answer."""

        def rename(names: Iterable[str]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(new if name in old else name for name in names))

        self._class_names = dict.fromkeys(rename(self._class_names))
        self._former_names = {was: rename([now])[0] for was, now in self._former_names.items()}
        self._former_names |= dict.fromkeys(old, new)
        order = {name: place for place, name in enumerate(self._class_names)}

        def map_answer(answer: Answer) -> Answer:
            return answer and tuple(sorted(rename(answer), key=lambda name: order.get(name, -1)))

        self._remap(lambda same: same, map_answer)

    def _remap(
        self, map_node: Callable[[NodeKey], NodeKey], map_answer: Callable[[Answer], Answer]
    ) -> None:
        """Apply two functions to every node and every answer in the history."""

        def map_rows(rows: Iterable[Any]) -> tuple[Any, ...]:
            """Map votes or questions, both of which start with a node and an answer."""
            return tuple(type(row)(map_node(row[0]), map_answer(row[1]), *row[2:]) for row in rows)

        self.votes = {}
        self.assignments = {
            (name, map_node(node)): at for (name, node), at in self.assignments.items()
        }
        for number, change in self.changes.items():
            self.changes[number] = change._replace(votes=map_rows(change.votes))
            if not change.undone:
                _append_votes(self.votes, self.changes[number])
        self.batches = [
            batch._replace(questions=map_rows(batch.questions)) for batch in self.batches
        ]


def format_fingerprint(revision: int, last_change: int, undone: Iterable[int]) -> str:
    """Format a history's fingerprint: its revision, its last active change, and earlier undos."""
    gaps = sorted(number for number in undone if number < last_change)
    return " ".join(map(str, (revision, last_change, *gaps)))


def encode_addition(
    source: str, classes: Iterable[str], votes: Iterable[Vote], from_table: bool = False
) -> dict[str, Any]:
    """Encode new classes and votes as the content of an "addition" entry."""
    rows = [
        [*node, answer, *rest] if any(rest) else [*node, answer] for node, answer, *rest in votes
    ]
    return {"source": source, "classes": list(classes), "votes": rows, "from_table": from_table}


def encode_batch(batch: Batch) -> dict[str, Any]:
    """Encode a batch as the content of a "batch" entry."""
    content = batch._asdict() | {"questions": [[*node, *rest] for node, *rest in batch.questions]}
    del content["time"]
    return content


def _decode_rows(row_type: Callable[..., Any], rows: list[list[Any]]) -> tuple[Any, ...]:
    """Decode an entry's votes or questions. Each row starts with a kind, an id and an answer."""
    return tuple(
        row_type((kind, id_), None if answer is None else tuple(answer), *rest)
        for kind, id_, answer, *rest in rows
    )


def _append_votes(votes: dict[NodeKey, tuple[Vote, ...]], change: Change) -> None:
    """Add a change's votes to `votes`, in place.

    New nodes enter in a fixed pseudo-random order, because a file is often sorted by class.
    """
    nodes = sorted({vote.node for vote in change.votes if vote.node not in votes})
    if len(nodes) > 1:
        Random(0).shuffle(nodes)
    votes.update(dict.fromkeys(nodes, ()))
    for vote in change.votes:
        votes[vote.node] += (vote,)
