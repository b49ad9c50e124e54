"""Defines the records of a project's history, and their form in the journal's entries."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple

from graph_al.annotations.votes import Vote
from graph_al.ingest.classes import Answer
from graph_al.project.class_names import AliasedAnswer
from graph_al.project.storage.node_index import NodeKey

BROWSER = "the browser"  # the source of a change that the web server made
INIT = 1  # the number of the change that holds the first classes and labels

ChangeKind = Literal["addition", "merge", "removal", "withdrawal"]


class Correction(NamedTuple):
    """Gives a node's label before and after a change. None stands for a skip or for no vote."""

    node: Any
    before: Answer
    after: Answer


class Change(NamedTuple):
    """Describes a step that can be undone.

    Attributes:
        number: its place among the changes, from 1.
        source: where an addition came from, such as a file's name; otherwise what was done.
        time: when it was recorded, in UTC.
        classes, votes: the new classes that it added, and its votes that were not withdrawn.
        from_table: whether the votes came from the label column of a node table.
        kind: an addition of votes, a merge of classes, the removal of a class, or the withdrawal
            of a ruling.
        corrections: the labels that the call which returned it has changed. `Project.changes`
            leaves them out.
    """

    number: int
    source: str
    time: str
    classes: tuple[str, ...] = ()
    votes: tuple[Vote, ...] = ()
    from_table: bool = False
    kind: ChangeKind = "addition"
    undone: bool = False
    corrections: tuple[Correction, ...] = ()

    @property
    def is_merge(self) -> bool:
        """Return whether it merged classes."""
        return self.kind == "merge"

    @property
    def annotators(self) -> list[str]:
        """List who gave its votes, in the order of their first ones. "" stands for no name."""
        return list(dict.fromkeys(vote.annotator for vote in self.votes))


class StoredSheet(NamedTuple):
    """Records rows that a file brought, by which `add` recognises them when they come again.

    Attributes:
        checksum: the file's SHA-256, or "" if that was not recorded.
    """

    checksum: str
    time: str
    votes: tuple[Vote, ...]


class StoredQuestion(NamedTuple):
    """Records a queried node, and the model's prediction for it at the time.

    Attributes:
        shared: whether it is a second opinion on another annotator's node.
        memory: as JSON, what a `Resumable` strategy remembered when it picked the node.
    """

    node: NodeKey
    suggested: Answer
    confidence: float | None
    shared: bool = False
    memory: str = ""


class Assignment(NamedTuple):
    """Locates, in `History.batches`, a question that its annotator has not answered.

    Attributes:
        released: whether the node is no longer reserved. A late answer still belongs to the batch.
    """

    batch: int
    row: int
    released: bool = False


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
        population: the number of nodes that an audit was drawn from. It is 0 in an audit of release
            0.1, which left out the nodes that programs had answered.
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
    population: int = 0

    @property
    def purpose(self) -> tuple[bool, bool, str | None]:
        """Return the options that tell one type of query from another."""
        return self.audit, self.recheck, self.find

    def rests_on(self, change: Change) -> bool:
        """Return whether a change was active when the batch was drawn."""
        return change.number <= self.after and str(change.number) not in self.situation.split()[2:]


class ModelSetup(NamedTuple):
    """Holds what the predictions depend on, apart from the votes.

    Attributes:
        graph: identifies the content of the graph, so that reading the same files again keeps it.
        classes: their names, which follow later renamings and merges.
        hint_names: the names as they were, if hints are computed from them.
    """

    graph: str
    classes: frozenset[str]
    hint_names: frozenset[str]
    classifier: str
    goal: str


class StoredAudit(NamedTuple):
    """Records what an audit was drawn under, and whether it was ended early.

    Attributes:
        batch: its place in `History.batches`.
        ended_after: the number of changes when it was ended. Later answers do not count in it.
    """

    batch: int
    setup: ModelSetup
    ended_after: int | None = None


def format_fingerprint(revision: int, last_change: int, undone: Iterable[int]) -> str:
    """Format a history's fingerprint: its revision, its last active change, and earlier undos."""
    gaps = sorted(number for number in undone if number < last_change)
    return " ".join(map(str, (revision, last_change, *gaps)))


def encode_addition(
    source: str, classes: Iterable[str], votes: Sequence[Vote], from_table: bool = False
) -> dict[str, Any]:
    """Encode new classes and votes as the content of an "addition" entry."""
    rows = encode_votes(votes)
    content = {"source": source, "classes": list(classes), "votes": rows, "from_table": from_table}
    aliased = ((row, v.answer) for row, v in enumerate(votes))
    written = [[row, a.written] for row, a in aliased if isinstance(a, AliasedAnswer)]
    return content | ({"written": written} if written else {})


def encode_votes(votes: Iterable[Vote]) -> list[list[Any]]:
    """Encode votes as the rows of an entry."""
    return [
        [*node, answer, *rest] if any(rest) else [*node, answer] for node, answer, *rest in votes
    ]


def encode_batch(batch: Batch) -> dict[str, Any]:
    """Encode a batch as the content of a "batch" entry."""
    rows = [[*node, *rest, *filter(None, [memory])] for node, *rest, memory in batch.questions]
    content = batch._asdict() | {"questions": rows}
    del content["time"]
    return content


def decode_rows(row_type: Callable[..., Any], rows: list[list[Any]]) -> tuple[Any, ...]:
    """Decode an entry's votes or questions. Each row starts with a kind, an id and an answer."""
    distinct = cache(lambda *answer: answer)  # equal answers share one tuple
    return tuple(
        row_type((kind, id_), None if answer is None else distinct(*answer), *rest)
        for kind, id_, answer, *rest in rows
    )
