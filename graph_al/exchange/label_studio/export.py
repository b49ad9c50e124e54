"""The votes in a Label Studio export: whose they are, and which were added before."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from graph_al.exchange.label_studio.records import Annotation
from graph_al.exchange.sheet_reader import Row, votes_in
from graph_al.ingest.classes import SEPARATOR, SKIP, Classes
from graph_al.project.state import State
from graph_al.project.votes import Key, Vote
from graph_al.utils.errors import UserError
from graph_al.utils.messages import listed


@dataclass
class Export:
    """`votes` counts the `blank` annotations and those `known` from before, and makes `notes`."""

    path: Path
    annotations: list[Annotation]
    blank: int = 0
    known: int = 0
    notes: list[str] = field(default_factory=list)

    def votes(self, state: State, classes: Classes, annotator: str = "") -> list[Vote]:
        """Each annotator's last for a node, oldest first. Any bad annotation refuses all."""
        made = _in_time_order([own for own in self.annotations if own.is_made])
        if stray := next((own for own in made if not own.node.strip()), None):
            raise UserError(f"{self.path}, {stray.place}: it names no node. Delete it.")
        rows = [
            Row(own.place, own.node, _label(own, classes), "", name, own.note, f"{at:09}", own.role)
            for at, (own, name) in enumerate(zip(made, self._names(made, annotator), strict=True))
        ]
        self.notes += [
            f"Not read: the note in {row.place}, which has no class"
            for row in rows
            if row.note and not row.label
        ]
        last: dict[tuple[Key, str], tuple[Vote, datetime | None]] = {}
        for row, vote in votes_in(self.path, rows, state, classes, self.notes):
            last.pop((vote.node, vote.annotator), None)
            last[vote.node, vote.annotator] = vote, made[int(row.time)].time
        votes = _not_added_since(state, list(last.values()))
        self.blank, self.known = len(self.annotations) - len(last), len(last) - len(votes)
        return votes

    def _names(self, made: list[Annotation], annotator: str) -> list[str]:
        owners = _owners(made)
        accounts = sorted({own.account for own in made})
        if annotator and len(accounts) > 1:
            if annotator not in owners:
                raise UserError(
                    f"{self.path} has the answers of {listed(list(map(_name_of, accounts)))}, and "
                    "`annotator` would make one person of them. Leave it out."
                )
            annotator = ""
        self.notes += [
            f"Took {_name_of(account)!r} for {name!r} in the tasks drawn for {name!r}"
            for name, account in owners.items()
            if account not in ("", name.lower())
        ]
        return [
            own.drawn_for
            if owners.get(own.drawn_for) == own.account
            else annotator or _name_of(own.account)
            for own in made
        ]


def _in_time_order(annotations: list[Annotation]) -> list[Annotation]:
    """Their numbers give the order where a spreadsheet has rewritten the times."""
    are_timed = all(own.time for own in annotations)
    return sorted(annotations, key=lambda own: (own.time if are_timed else 0, own.number))


def _owners(made: list[Annotation]) -> dict[str, str]:
    """By each name that tasks were drawn for, its account: that address, or the first to answer.

    The first is still the first in a later export, so a growing one names nobody anew.
    """
    owners: dict[str, str] = {}
    for own in sorted(made, key=lambda own: (own.choices is None, own.number)):  # CSV has no skips
        name = own.drawn_for
        if own.account == name.lower() != "":
            owners[name] = own.account
        elif name and not ("@" in name and "@" in own.account):
            owners.setdefault(name, own.account)
    return owners


def _name_of(account: str) -> str:
    return f"label-studio-{account}" if account.isdecimal() else account


def _label(annotation: Annotation, classes: Classes) -> str:
    if annotation.choices is None:
        return SKIP
    if not annotation.choices and classes.multilabel:
        return SEPARATOR  # an empty list, as `none` may be a class
    return SEPARATOR.join(annotation.choices)


def _not_added_since(state: State, timed: list[tuple[Vote, datetime | None]]) -> list[Vote]:
    """Every export repeats the old annotations. They must undo no correction, nor be rulings."""
    added = defaultdict(list)
    for change in state.history.standing:
        for vote in change.votes:
            added[vote.node, vote.annotator, vote.answer].append((change.time, vote.note))
    return [
        vote
        for vote, time in timed
        if time is None
        or not any(
            datetime.fromisoformat(when) >= time.replace(microsecond=0) and vote.note in ("", note)
            for when, note in added.get((vote.node, vote.annotator, vote.answer), ())
        )
    ]
