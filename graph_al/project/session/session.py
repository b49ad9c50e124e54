"""`LabellingSession`: a project for people who answer one node at a time, and must not wait."""

import threading
from collections.abc import Sequence
from typing import Self

import numpy as np

from graph_al.project import asking, telling
from graph_al.project.history import BROWSER, Question, batch_content
from graph_al.project.project import Project
from graph_al.project.session.background_trainer import BackgroundTrainer, ModelSnapshot
from graph_al.project.session.cards import Card, card_of
from graph_al.project.state import State
from graph_al.project.team.assignments import held, second_opinions, waiting_for
from graph_al.project.votes import Key, Vote, checked_role
from graph_al.utils.errors import UserError


class LabellingSession:
    """Any number of threads may use it, beside other processes. Close it, or use `with`.

    Nodes go by their ids as text. `columns` are those of the user's to show; by default those
    that a sheet repeats.
    """

    def __init__(self, project: Project) -> None:
        self.project, self.tutor = project, BackgroundTrainer(project.store)
        self._writing = threading.Lock()  # the locks on the disk are polled, which takes longer

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.tutor.close()

    def next_card(
        self,
        annotator: str,
        *,
        audit: bool = False,
        find: str | None = None,
        columns: Sequence[str] | None = None,
    ) -> Card | None:
        """Return the node that this annotator is to answer, the same until they do.

        Args:
            audit: whether to go on with their last audit, while it has open rows.
            find: a class, to ask for its likely members.

        Returns:
            None if every open node is someone else's, or none is left.

        Raises:
            UserError: if the class is unknown, or the model cannot learn.
        """
        state, lesson = self.current()
        if audit and (rows := asking.unfinished_audit(state, annotator)[1]):
            return card_of(state, lesson, rows[0][1], shown_columns(state, columns), audit=True)
        find = None if find is None else state.history.classes.named(find)
        request = asking.Request(1, annotator, find=find)
        question = self._assigned(request, self.tutor.lesson(state, find))
        if question is None:
            question = self._assigned(request, self.tutor.fresh_lesson())
        if question is None:
            return None
        state, lesson = self.current()
        if state.version.index.position(question.node) is None:  # an update came in between
            return self.next_card(annotator, find=find, columns=columns)
        return card_of(state, lesson, question, shown_columns(state, columns), audit=False)

    def card(self, node: str, annotator: str, columns: Sequence[str] | None = None) -> Card:
        """Return any node, with the suggestion that it was last asked with.

        One that was drawn for this annotator's last audit is shown as it was there.

        Raises:
            UserError: if the node is unknown.
        """
        state, lesson = self.current()
        key = state.version.key_of(node)
        audit, _ = asking.unfinished_audit(state, annotator)
        is_audited = audit is not None and any(own.node == key for own in audit.questions)
        asked = (own for batch in reversed(state.history.batches) for own in batch.questions)
        question = next((own for own in asked if own.node == key), Question(key, None, None))
        return card_of(state, lesson, question, shown_columns(state, columns), is_audited)

    def answer(
        self,
        node: str,
        classes: Sequence[str] | None,
        annotator: str,
        *,
        note: str = "",
        new_class: str = "",
        role: str | None = None,
    ) -> None:
        """Put an answer on the disk. The same one a second time changes nothing.

        Args:
            classes: one, any number in a multi-label project, or None to skip the node.
            new_class: one more, which is added to the project if it is no class yet.
            role: as for `Project.tell`.

        Raises:
            UserError: if the node or a class is unknown.
        """
        state, fresh = self.project.store.state(), new_class.strip()
        known = state.history.classes
        added = [] if classes is None or not fresh or known.has(fresh) else [fresh]
        known, answer = telling.extended(state, added), None
        if classes is not None:
            chosen = {known.named(name) for name in (*classes, *filter(None, [fresh]))}
            if len(chosen) != 1 and not known.multilabel:
                raise UserError("Choose one class, or skip the node.")
            answer = tuple(name for name in known.names if name in chosen)
        key = _key_of(state, node, annotator)
        vote = Vote(key, answer, annotator, note.strip(), checked_role(role))
        with self._writing:
            telling.record(self.project.store, [vote], added, BROWSER)

    def trail(self, annotator: str) -> dict[Key, Vote]:
        """Return their last vote for each node, in the order in which they first answered."""
        changes = self.project.store.state().history.standing
        return {
            own.node: own
            for change in changes
            for own in change.votes
            if own.annotator == annotator
        }

    def current(self) -> tuple[State, ModelSnapshot]:
        """Return the latest state, and a lesson on the same version of the graph."""
        while True:
            state = self.project.store.state()
            lesson = self.tutor.lesson(state)
            if lesson.state.version.folder == state.version.folder:
                return state, lesson

    def _assigned(self, request: asking.Request, lesson: ModelSnapshot) -> Question | None:
        store = self.project.store
        with self._writing, asking.turn(store):
            state = store.state()
            batch = asking.empty_batch(state, request)
            if waiting := waiting_for(state, request.annotator, batch):
                return waiting[0]
            taken, index = held(state), state.version.index
            fresh = (
                own
                for own in lesson.questions.get(request.find, ())
                if own.node not in taken and own.node not in state.history.votes
                if index.position(own.node) is not None
            )
            rng = np.random.default_rng(len(state.history.entries))
            shared = second_opinions(state, request.annotator, 1, rng)
            if question := shared[0] if shared else next(fresh, None):
                store.record("batch", batch_content(batch._replace(questions=(question,))))
            return question


def shown_columns(state: State, wanted: Sequence[str] | None) -> list[str]:
    """Those of `wanted` that the graph still has, in their order there."""
    description = state.version.description
    if wanted is None:
        return description["shown"]
    return [name for name in description["columns"] if name in wanted]


def _key_of(state: State, node: str, annotator: str) -> Key:
    """An answer is kept even if its node left the graph while it was on the screen."""
    try:
        return state.version.key_of(node)
    except UserError:
        asked = [key for name, key in state.history.holds if name == annotator]
        for key in (*asked, *state.history.votes):
            if node in (key[1], ":".join(key)):
                return key
        raise
