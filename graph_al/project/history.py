"""All that a project has been asked and told, as of one entry of its journal."""

import copy
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

from graph_al.ingest.classes import Answer, Classes
from graph_al.project.storage.journal import Entry
from graph_al.project.votes import MODEL, Key, Vote
from graph_al.utils.errors import UserError

BROWSER = "the browser"  # as the source of a change
INIT = 1  # the number of the change that holds the first classes and labels


class Change(NamedTuple):
    """An addition of answers, or a merge of classes: what can be taken back."""

    number: int
    source: str
    time: str
    classes: tuple[str, ...] = ()  # that it brought
    votes: tuple[Vote, ...] = ()
    from_table: bool = False  # whether a node table's label column gave them
    is_merge: bool = False
    undone: bool = False


class Question(NamedTuple):
    node: Key
    suggested: Answer
    confidence: float | None
    shared: bool = False  # whether someone else had the node first


class Hold(NamedTuple):
    """Where a question stands that its annotator has not answered."""

    batch: int
    place: int


class Invitation(NamedTuple):
    annotator: str
    reviewer: bool


class Batch(NamedTuple):
    questions: tuple[Question, ...]
    audit: bool
    after: int  # the last change that stood when it was drawn
    labels: int  # how many there were then
    situation: str  # see `History.situation`
    annotator: str = ""
    time: str = ""
    find: str | None = None
    strata: Sequence[int] = ()  # of a stratified audit's questions
    sizes: Sequence[int] = ()  # of those strata
    recheck: bool = False

    @property
    def purpose(self) -> tuple[bool, bool, str | None]:
        return self.audit, self.recheck, self.find


class History:
    """`after` gives a new one, so a reader never sees it change.

    Attributes:
        settings, graph: the latest of each.
        changes: by their numbers, with those that were taken back.
        votes: for each node those that stand, oldest first. Nodes come in the order of their first.
        written: by the checksum of each file that the project wrote, what it held.
        holds: by annotator and node, however long ago they were asked.
        is_program: for each annotator who has voted.
        invitations: by the checksums of their secrets, those that were not revoked.
    """

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.settings: dict[str, Any] = {}
        self.graph: dict[str, Any] = {}
        self.changes: dict[int, Change] = {}
        self.batches: list[Batch] = []
        self.votes: dict[Key, tuple[Vote, ...]] = {}
        self.written: dict[str, str] = {}
        self.holds: dict[tuple[str, Key], Hold] = {}
        self.is_program: dict[str, bool] = {}
        self.invitations: dict[str, Invitation] = {}
        self._names: dict[str, None] = {}
        self._former: dict[str, str] = {}
        self._undone: set[int] = set()
        self._epoch = 0  # counts the changes of graph, settings and names

    def after(self, entries: list[Entry]) -> "History":
        if not entries:
            return self
        undone = {entry.content["change"] for entry in entries if entry.kind == "undo"}
        later = History()
        if undone:  # the past is then told again without them
            later._undone, entries = self._undone | undone, self.entries + entries
        else:
            vars(later).update({name: copy.copy(getattr(self, name)) for name in vars(later)})
        for entry in entries:
            later.entries.append(entry)
            later._apply(entry)
        return later

    @cached_property
    def classes(self) -> Classes:
        return Classes(list(self._names), self.settings["multilabel"], self._former)

    @cached_property
    def standing(self) -> list[Change]:
        return [change for change in self.changes.values() if not change.undone]

    @cached_property
    def situation(self) -> str:
        """Equal for two moments at which the model would be asked the same thing."""
        return situation_of(self._epoch, self.standing[-1].number, self._undone)

    @cached_property
    def audits(self) -> list[Batch]:
        """Each in its longest form, unless the answers that it followed were taken back."""
        drawn = (own for own in self.batches if own.audit and own.after not in self._undone)
        longest = {(own.situation, own.annotator, bool(own.sizes)): own for own in drawn}
        return list(longest.values())

    def question(self, hold: Hold) -> Question:
        return self.batches[hold.batch].questions[hold.place]

    def is_rechecking(self, annotator: str, node: Key) -> bool:
        hold = self.holds.get((annotator, node))
        return hold is not None and self.batches[hold.batch].recheck

    def votes_until(self, number: int) -> dict[Key, tuple[Vote, ...]]:
        votes: dict[Key, tuple[Vote, ...]] = {}
        for change in self.standing:
            if change.number <= number:
                _record(votes, change)
        return votes

    def reused_name(self, number: int) -> str | None:
        """A name that this merge gave up and a later renaming took: an undo would merge anew."""
        changes = [entry for entry in self.entries if entry.kind in ("addition", "merge")]
        merge = changes[number - 1]
        later = (own for own in self.entries[merge.number :] if own.kind == "rename")
        names = (own.content["new"] for own in later)
        return next((name for name in names if name in merge.content.get("old", ())), None)

    def _apply(self, entry: Entry) -> None:
        content = entry.content
        if entry.kind == "addition":
            self._add(entry)
        elif entry.kind == "batch":
            self._ask(entry)
        elif entry.kind == "invitation":
            self.invitations = {
                secret: own
                for secret, own in self.invitations.items()
                if own.annotator != content["annotator"]
            }
            if content["sha256"]:
                own = Invitation(content["annotator"], content["reviewer"])
                self.invitations[content["sha256"]] = own
        elif entry.kind == "file":
            self.written[content["sha256"]] = content["holds"]
        elif entry.kind == "settings":
            self.settings |= content
            self._epoch += 1
        elif entry.kind == "graph":
            self._epoch += 1
            self.graph = content
            if kinds := content.get("renamed_kinds"):
                self._rewrite(
                    lambda node: (kinds.get(node[0], node[0]), node[1]), lambda same: same
                )
        elif entry.kind == "rename":
            self._epoch += 1
            self._rename([content["old"]], content["new"])
        elif entry.kind == "merge":
            source = f"merging {', '.join(content['old'])} into {content['new']}"
            if not self._new_change(source, entry.time, is_merge=True).undone:
                self._rename(content["old"], content["new"])
        elif entry.kind != "undo":
            raise UserError(
                f"The project has an entry of a later kind, {entry.kind!r}. Upgrade graph_al."
            )

    def _ask(self, entry: Entry) -> None:
        questions = tuple(
            Question((kind, id_), _answer(answer), *rest)
            for kind, id_, answer, *rest in entry.content["questions"]
        )
        batch = Batch(**entry.content)._replace(questions=questions, time=entry.time)
        for place, question in enumerate(questions if batch.annotator or batch.recheck else ()):
            self.holds.pop((batch.annotator, question.node), None)
            self.holds[batch.annotator, question.node] = Hold(len(self.batches), place)
        self.batches.append(batch)

    def _add(self, entry: Entry) -> None:
        content = entry.content
        change = self._new_change(
            content["source"],
            entry.time,
            classes=tuple(content["classes"]),
            votes=tuple(
                Vote((kind, id_), _answer(answer), *rest)
                for kind, id_, answer, *rest in content["votes"]
            ),
            from_table=content.get("from_table", False),
        )
        if not change.undone:
            # A class that an undone addition brought stays while a later answer has it.
            used = (name for vote in change.votes for name in vote.answer or ())
            self._names |= dict.fromkeys((*change.classes, *used))
            _record(self.votes, change)
            for vote in change.votes:
                self.holds.pop((vote.annotator, vote.node), None)
                if vote.is_ruling:
                    self.holds.pop(("", vote.node), None)
                self.is_program.setdefault(vote.annotator, vote.role == MODEL)

    def _new_change(self, source: str, time: str, **rest: Any) -> Change:
        number = len(self.changes) + 1
        self.changes[number] = Change(number, source, time, undone=number in self._undone, **rest)
        return self.changes[number]

    def _rename(self, old: list[str], new: str) -> None:
        def renamed(names: Iterable[str]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(new if name in old else name for name in names))

        self._names = dict.fromkeys(renamed(self._names))
        self._former = {was: renamed([now])[0] for was, now in self._former.items()}
        self._former |= dict.fromkeys(old, new)
        order = list(self._names)

        def answer_of(answer: Answer) -> Answer:
            return answer and tuple(
                sorted(renamed(answer), key=lambda own: order.index(own) if own in order else -1)
            )

        self._rewrite(lambda same: same, answer_of)

    def _rewrite(
        self, node_of: Callable[[Key], Key], answer_of: Callable[[Answer], Answer]
    ) -> None:
        self.votes = {}
        self.holds = {(name, node_of(node)): own for (name, node), own in self.holds.items()}
        for number, change in self.changes.items():
            votes = (
                Vote(node_of(own.node), answer_of(own.answer), *own[2:]) for own in change.votes
            )
            self.changes[number] = change._replace(votes=tuple(votes))
            if not change.undone:
                _record(self.votes, self.changes[number])
        self.batches = [
            batch._replace(
                questions=tuple(
                    own._replace(node=node_of(own.node), suggested=answer_of(own.suggested))
                    for own in batch.questions
                )
            )
            for batch in self.batches
        ]


def situation_of(epoch: int, last_change: int, undone: Iterable[int]) -> str:
    gaps = sorted(number for number in undone if number < last_change)
    return " ".join(map(str, (epoch, last_change, *gaps)))


def addition(
    source: str, classes: Iterable[str], votes: Iterable[Vote], from_table: bool = False
) -> dict[str, Any]:
    """The content of an addition's entry."""
    rows = [
        [*node, answer, *rest] if any(rest) else [*node, answer] for node, answer, *rest in votes
    ]
    return {"source": source, "classes": list(classes), "votes": rows, "from_table": from_table}


def batch_content(batch: Batch) -> dict[str, Any]:
    content = batch._asdict() | {"questions": [[*node, *rest] for node, *rest in batch.questions]}
    del content["time"]
    return content


def _record(votes: dict[Key, tuple[Vote, ...]], change: Change) -> None:
    """In a fixed but random order of the nodes, as a file is often sorted by class."""
    nodes = sorted({vote.node for vote in change.votes if vote.node not in votes})
    if len(nodes) > 1:
        Random(0).shuffle(nodes)
    votes.update(dict.fromkeys(nodes, ()))
    for vote in change.votes:
        votes[vote.node] += (vote,)


def _answer(names: list[str] | None) -> Answer:
    return None if names is None else tuple(names)
