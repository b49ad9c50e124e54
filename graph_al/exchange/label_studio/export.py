"""Turn a Label Studio export into votes: the last of each annotator for each node."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from graph_al.annotations.votes import Vote, identify_annotator
from graph_al.exchange.answer_reader import AnswerRow, parse_votes
from graph_al.exchange.label_studio.annotation_reader import Annotation
from graph_al.ingest.classes import SEPARATOR, SKIP, Classes
from graph_al.project import NodeKey, ProjectSnapshot
from graph_al.utils.errors import UserError
from graph_al.utils.messages import format_names


@dataclass
class LabelStudioExport:
    """An export holds the annotations of one file from Label Studio.

    Attributes:
        blank: how many annotations were empty, or were replaced by a later one.
        edited: by node and `identify_annotator`, when each vote was last edited, if that is known.
        notes: remarks for the user.

    These three are filled in by `read_votes`.
    """

    path: Path
    annotations: list[Annotation]
    blank: int = 0
    edited: dict[tuple[NodeKey, str], datetime] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def read_votes(
        self, snapshot: ProjectSnapshot, classes: Classes, annotator: str = ""
    ) -> list[Vote]:
        """Return each annotator's last vote for each node, oldest first.

        Raises:
            UserError: if any annotation is bad, or `annotator` would merge several accounts.
        """
        submitted = _sort_by_time([item for item in self.annotations if item.is_submitted])
        if nameless := next((item for item in submitted if not item.node.strip()), None):
            raise UserError(f"{self.path}, {nameless.place}: it names no node. Delete it.")
        names = self._assign_names(submitted, annotator)
        rows = [_to_row(item, names[index], index, classes) for index, item in enumerate(submitted)]
        self.notes += [
            f"Not read: the note in {row.place}, which has no class"
            for row in rows
            if row.note and not row.label
        ]
        last: dict[tuple[NodeKey, str], Vote] = {}
        for row, vote in parse_votes(self.path, rows, snapshot, classes, self.notes):
            key = vote.node, identify_annotator(vote.annotator)
            last.pop(key, None)
            last[key] = vote
            if time := submitted[int(row.time)].time:
                self.edited[key] = time
        self.blank = len(self.annotations) - len(last)
        return list(last.values())

    def _assign_names(self, submitted: list[Annotation], annotator: str) -> list[str]:
        """Return the name of each annotation's annotator.

        The account that matches the name for which a task was drawn gets that name. Any other is
        called `annotator` if it is the only account, and otherwise keeps its account's name.
        """
        account_of = _match_accounts(submitted)
        accounts = sorted({item.account for item in submitted})
        if annotator and len(accounts) > 1:
            if identify_annotator(annotator) not in map(identify_annotator, account_of):
                raise UserError(
                    f"{self.path} has the answers of "
                    f"{format_names(list(map(_account_name, accounts)))}, and `annotator` would "
                    "make one person of them. Leave it out."
                )
            annotator = ""
        self.notes += [
            f"Took {_account_name(account)!r} for {name!r} in the tasks drawn for {name!r}"
            for name, account in account_of.items()
            if account not in ("", name.lower())
        ]
        return [
            item.drawn_for
            if account_of.get(item.drawn_for) == item.account
            else annotator or _account_name(item.account)
            for item in submitted
        ]


def _sort_by_time(annotations: list[Annotation]) -> list[Annotation]:
    """Sort annotations by time, or by number if a spreadsheet has rewritten the times."""
    are_timed = all(item.time for item in annotations)
    return sorted(annotations, key=lambda item: (item.time if are_timed else 0, item.number))


def _match_accounts(submitted: list[Annotation]) -> dict[str, str]:
    """Map each name that tasks were drawn for to an account.

    That is the account whose address is the name, or else the first to answer. The first is still
    the first in a later export, so names do not change as the export grows.
    """
    account_of: dict[str, str] = {}
    # Skips come last, as a CSV export omits them and must give the same result.
    for item in sorted(submitted, key=lambda item: (item.choices is None, item.number)):
        name = item.drawn_for
        if item.account == name.lower() != "":
            account_of[name] = item.account
        elif name and not ("@" in name and "@" in item.account):
            account_of.setdefault(name, item.account)
    return account_of


def _account_name(account: str) -> str:
    """Return the annotator's name for an account, which is an e-mail address or a number."""
    return f"label-studio-{account}" if account.isdecimal() else account


def _to_row(item: Annotation, name: str, index: int, classes: Classes) -> AnswerRow:
    """Convert an annotation to a sheet's row. Its `index` in time order serves as its time."""
    label = SKIP if item.choices is None else SEPARATOR.join(item.choices)
    if item.choices == [] and classes.multilabel:
        label = SEPARATOR  # an empty list, as `none` may be a class
    return AnswerRow(item.place, item.node, label, "", name, item.note, f"{index:09}", item.role)
