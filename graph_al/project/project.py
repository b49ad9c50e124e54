"""`Project`: all that the commands do, as a library."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graph_al.ingest.classes import Classes
from graph_al.project import telling
from graph_al.project.history import INIT, Change
from graph_al.project.options import DEFAULTS, checked_settings
from graph_al.project.storage import journal
from graph_al.project.store import Store
from graph_al.project.team import invitations
from graph_al.project.telling import Added
from graph_al.project.votes import Vote, checked_role
from graph_al.utils.errors import UserError

# The heavy libraries are imported by the methods that need them, so that the others are quick.
if TYPE_CHECKING:
    import pandas as pd

    from graph_al.ingest.report import Report
    from graph_al.project.asking import Question
    from graph_al.project.reports.sketch import Sketch
    from graph_al.project.reports.status import Status
    from graph_al.project.updating import Updated


class Project:
    """A graph that is being labelled, in a folder that holds all of its history.

    Each method sees what other threads and processes have done, and applies wholly or not at all.
    Bad input raises `UserError`; a full disk raises `OSError` or `sqlite3.OperationalError`.

    Attributes:
        folder: where it is. It can be moved while nothing uses it.
        report: what `create` understood of the files, or None for a project that was opened.
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self.report: Report | None = None
        self.store = Store(self.folder)

    @classmethod
    def create(
        cls,
        folder: str | Path,
        *,
        seed: int = 0,
        strategy: Any = "lookahead",
        classifier: Any = "diffusion",
        goal: str | None = None,
        overlap: float | None = None,
        hold_hours: float | None = None,
        **options: Any,
    ) -> "Project":
        """Make a project of files or frames.

        Args:
            folder: a new or empty one.
            seed: fixes the picks.
            strategy, classifier: each a name in `conf/`, the dotted path of an installed class, a
                YAML file or mapping with a `_target_`, or a component. A strategy may also be a
                policy's `.npz`.
            goal: "accuracy", or "balanced" to pick and decide for macro-F1, as with a rare class.
            overlap, hold_hours: as for `configure`.
            options: `edges`, `nodes`, `classes` and the rest of `graph_al.ingest.sources.Sources`.

        Raises:
            UserError: if the folder is in use, or the input cannot be read or is past a limit.
        """
        from graph_al.ingest.sources import Sources
        from graph_al.project.creating import create

        if not hasattr(seed, "__index__") or seed < 0:
            raise UserError(f"The seed must be a whole number from 0 up, not {seed!r}.")
        settings = {"seed": int(seed), "strategy": strategy, "classifier": classifier}
        settings |= checked_settings(goal=goal, overlap=overlap, hold_hours=hold_hours)
        project = cls(folder)
        project.report = create(Path(folder).expanduser(), Sources.of(**options), settings)
        return project

    @classmethod
    def open(cls, folder: str | Path) -> "Project":
        """Open a project, and bring it to today's format if it has an earlier one.

        Raises:
            UserError: if the folder is no project, is damaged, or has a later format.
        """
        project = cls(folder)
        with journal.connected(Path(folder).expanduser()) as opened:
            if opened.format < journal.FORMAT:
                from graph_al.project.storage.migration import migrate

                migrate(project.folder, opened)
        project.store.state()
        return project

    @property
    def classes(self) -> list[str]:
        """The names of the classes, in the order of their probabilities."""
        return list(self.store.state().history.classes.names)

    def ask(self, count: int = 20, **options: Any) -> list[Any]:
        """Return the ids of the nodes to label next. The arguments are those of `questions`."""
        return [own.node for own in self.questions(count, **options)]

    def questions(
        self,
        count: int = 20,
        *,
        annotator: str | None = None,
        audit: bool = False,
        stratify: bool | None = None,
        find: str | None = None,
        recheck: bool = False,
    ) -> "list[Question]":
        """Return the nodes to label next, best first, with suggestions and the user's columns.

        Until an answer is added, asking again repeats them.

        Args:
            count: how many, if so many are open.
            annotator: who will answer. The nodes are then theirs alone for a time, but for the
                share that overlaps, and those that they have not answered come first.
            audit: whether to draw them at random, so that their answers measure the accuracy.
            stratify: whether an audit draws equally many of each predicted class; by default, if
                the goal is balanced.
            find: a class, to ask for its likely members.
            recheck: whether to ask again about disputed, doubted and model-labelled nodes. The
                answers are then rulings.

        Raises:
            UserError: if no node is open, or there are no predictions to audit.
        """
        from graph_al.project.asking import Request, ask

        return ask(self.store, Request(count, _name(annotator), audit, stratify, find, recheck))

    def tell(
        self,
        nodes: Iterable[Any],
        answers: Any,
        *,
        annotator: str | None = None,
        notes: Any = None,
        role: str | None = None,
        new_classes: Iterable[str] = (),
        source: str = "tell",
    ) -> Added:
        """Record answers for any nodes, all or none of them.

        Args:
            nodes: their ids.
            answers: one for each node, or a mapping from nodes. Each is a class, a collection of
                classes in a multi-label project, or None to skip the node.
            annotator: who gave them. An annotator's later answer replaces their earlier one.
            notes: a text for each node, likewise.
            role: "model" if a program gave them, or "reviewer" if they are rulings.
            new_classes: classes to add first.
            source: what `changes` calls this addition.

        Raises:
            UserError: if a node or a class is unknown.
        """
        state = self.store.state()
        classes = telling.extended(state, new_classes)
        votes = telling.votes_from(
            state, classes, nodes, answers, _name(annotator), notes, checked_role(role)
        )
        return self.add_votes(votes, classes.names[len(state.history.classes.names) :], source)

    def add_votes(self, votes: Sequence[Vote], new_classes: Iterable[str], source: str) -> Added:
        """Like `tell`, for votes whose nodes and classes have been looked up already."""
        return telling.record(self.store, votes, new_classes, source)()

    def changes(self) -> list[Change]:
        """Return each addition of answers and each merge, oldest first, undone ones included."""
        return list(self.store.state().history.changes.values())

    def undo(self, number: int | None = None) -> Change:
        """Take back one of the `changes`, with its classes that no answer uses, and return it.

        Args:
            number: which; by default the last addition that stands.

        Raises:
            UserError: if there is no such change, or it is the first or taken back already.
        """
        with self.store.writing() as (opened, state):
            standing = {own.number: own for own in state.history.standing if own.number != INIT}
            if number is None:
                number = max(
                    (own.number for own in standing.values() if not own.is_merge), default=0
                )
                if not number:
                    raise UserError(
                        "There is no add to take back. To change a label, add the new one."
                    )
            if number == INIT:
                raise UserError("Change 1 made the project. To change a label, add the new one.")
            if number not in standing:
                raise UserError(f"There is no change {number!r} to take back.")
            if name := state.history.reused_name(number):
                raise UserError(
                    f"Change {number} cannot be taken back: a class was renamed to {name!r} since."
                )
            opened.append("undo", {"change": number})
        return standing[number]

    def rename_class(self, old: str, new: str) -> None:
        """Give a class another name. Sheets that are still out may use either.

        Raises:
            UserError: if `old` is no class, or `new` is one already or cannot be a name.
        """
        with self.store.writing() as (opened, state):
            classes, new = state.history.classes, str(new).strip()
            old = classes.named(old)
            if new in classes.names:
                raise UserError(f"{new!r} is a class already. To make one of the two, merge them.")
            _check_new_name(classes, new, [old])
            opened.append("rename", {"old": old, "new": new})

    def merge_classes(self, classes: Iterable[str], into: str) -> Change:
        """Make several classes one, and return the change, which `undo` can take back.

        Args:
            classes: those whose answers move.
            into: the class that gets them. It may be one of them, another class or a new name.

        Raises:
            UserError: if a class is unknown, or there are not two to merge.
        """
        with self.store.writing() as (opened, state):
            known, into = state.history.classes, str(into).strip()
            given = [classes] if isinstance(classes, str) else classes
            old = [name for name in dict.fromkeys(map(known.named, given)) if name != into]
            if len(old) < (1 if into in known.names else 2):
                raise UserError("Name at least two classes to merge.")
            if into not in known.names:
                _check_new_name(known, into, old)
            opened.append("merge", {"old": old, "new": into})
        return self.changes()[len(state.history.changes)]

    def configure(
        self,
        *,
        strategy: Any = None,
        classifier: Any = None,
        goal: str | None = None,
        overlap: float | None = None,
        hold_hours: float | None = None,
    ) -> dict[str, Any]:
        """Change any of these, and return the settings.

        Args:
            strategy, classifier, goal: as for `create`.
            overlap: the share of an annotator's nodes that someone else gets too.
            hold_hours: how long a node waits for its annotator before it returns to the pool.

        Raises:
            UserError: if a component cannot be built or cannot serve this graph, or a number is
                out of range.
        """
        from graph_al.project.components import stored_form
        from graph_al.project.creating import validate_components

        given = {"strategy": strategy, "classifier": classifier}
        stored: dict[str, Any] = {
            key: stored_form(key, own, self.folder) for key, own in given.items() if own is not None
        }
        stored |= checked_settings(goal=goal, overlap=overlap, hold_hours=hold_hours)
        if stored:
            validate_components(self.store.state().after("settings", stored))
            self.store.record("settings", stored)
        return DEFAULTS | self.store.state().history.settings

    def invite(self, annotator: str, *, reviewer: bool = False) -> str:
        """Return a new secret, with which this annotator enters the server at `/join/SECRET`.

        It cannot be had again, and ends any earlier one of theirs.

        Args:
            reviewer: whether they may also rule, search and download.

        Raises:
            UserError: if the name is empty or too long.
        """
        return invitations.invite(self.store, annotator, reviewer)

    def revoke(self, annotator: str) -> None:
        """End an annotator's secret at once, or raise a `UserError` if they have none."""
        invitations.revoke(self.store, annotator)

    def invited(self) -> list[str]:
        """Return the annotators whose secrets work."""
        return [own.annotator for own in self.store.state().history.invitations.values()]

    def update(self, **options: Any) -> "Updated":
        """Replace the graph, keeping every answer, skip and audit, and return what changed.

        Args:
            options: as for `create`. Those left out are as before, and so are the edges, node
                tables or features for which no file is given.

        Raises:
            UserError: if the input cannot be read. The project then stays as it was.
        """
        from graph_al.project.updating import update

        return update(self.store, options)

    def predict(self, probabilities: bool = False) -> "pd.DataFrame":
        """Return a row for each node to label: `node`, `label`, `confidence` and `source`.

        Args:
            probabilities: whether to add a column `p:CLASS` for each class.

        Raises:
            UserError: if there are no labels yet.
        """
        from graph_al.project.reports.predictions import predictions

        return predictions(self.store.state(), probabilities)

    def export(self) -> "pd.DataFrame":
        """Return every vote and skip that stands, oldest first, with `annotator` and `time`."""
        from graph_al.project.reports.predictions import all_votes

        return all_votes(self.store.state())

    def status(self, steps: int = 5) -> "Status":
        """Return the counts, the outlook, the audits and the doubts.

        Args:
            steps: for how many of the last additions to measure what they moved.
        """
        from graph_al.project.reports.status import status_of

        return status_of(self.store.state(), steps)

    def sketch(self) -> "Sketch":
        """Return a map of up to 1,500 nodes, with their classes.

        Raises:
            UserError: if there are no labels yet.
        """
        from graph_al.project.reports.sketch import sketch_of

        return sketch_of(self.store.state())


def _check_new_name(classes: Classes, name: str, replaced: list[str]) -> None:
    if twins := set(classes.extended([name]).twins(name)) - set(replaced):
        raise UserError(f"{name!r} differs from the class {min(twins)!r} only in spelling.")


def _name(annotator: str | None) -> str:
    return telling.plain_text(annotator).strip()
