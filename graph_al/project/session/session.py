"""Serves a project to annotators who answer one node at a time, without making them wait."""

import threading
from collections.abc import Sequence
from typing import Self

import numpy as np

from graph_al.annotations.votes import Vote, parse_role
from graph_al.project.history import BROWSER, StoredQuestion, encode_batch
from graph_al.project.operations.additions import extend_classes, record_votes
from graph_al.project.operations.queries import (
    BatchRequest,
    assignment_lock,
    find_unfinished_audit,
    start_batch,
)
from graph_al.project.project import Project
from graph_al.project.session.background_trainer import BackgroundTrainer, ModelSnapshot
from graph_al.project.session.node_views import NodeView, build_view
from graph_al.project.state import ProjectState
from graph_al.project.storage.node_index import NodeKey
from graph_al.project.team.assignments import (
    assigned_nodes,
    draw_second_opinions,
    pending_questions,
)
from graph_al.utils.errors import UserError


class LabellingSession:
    """Assigns nodes and records votes one at a time, while the model is refitted in the background.

    Any number of threads may use it, beside other processes. Use it in a `with` statement, whose
    end stops the background thread. Nodes are named by their ids as text. `columns` are the user's
    columns to show; by default they are those that a sheet shows.
    """

    def __init__(self, project: Project) -> None:
        self.project, self._trainer = project, BackgroundTrainer(project.store)
        self._lock = threading.Lock()  # threads queue here, as the file locks are polled and slower

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._trainer.close()

    def next_view(
        self,
        annotator: str,
        *,
        audit: bool = False,
        find: str | None = None,
        columns: Sequence[str] | None = None,
    ) -> NodeView | None:
        """Assign an annotator their next node, which stays the same until they answer it.

        Args:
            audit: whether to go on with their last audit, while it has unanswered rows.
            find: a class, to ask for its likely members.

        Returns:
            The node's description, or None if no open node is left that nobody else has.

        Raises:
            UserError: if the class is unknown, or the model cannot be fitted.
        """
        state, snapshot = self.latest()
        if audit and (rows := find_unfinished_audit(state, annotator)[1]):
            return build_view(
                state, snapshot, rows[0][1], select_columns(state, columns), audit=True
            )
        find = None if find is None else state.history.classes.resolve(find)
        request = BatchRequest(1, annotator, find=find)
        question = self._assign(request, self._trainer.snapshot(state, find))
        question = question or self._assign(request, self._trainer.refit())
        if question is None:
            return None
        state, snapshot = self.latest()
        if question.node not in state.version.index:  # an update has just removed it
            return self.next_view(annotator, find=find, columns=columns)
        return build_view(state, snapshot, question, select_columns(state, columns), audit=False)

    def view_node(
        self, node: str, annotator: str, columns: Sequence[str] | None = None
    ) -> NodeView:
        """Describe any target, with the suggestion that it was last asked with.

        If the node is in this annotator's last audit, labels and suggestions stay hidden.

        Raises:
            UserError: if the node is unknown.
        """
        state, snapshot = self.latest()
        key = state.version.key_of(node)
        audit, _ = find_unfinished_audit(state, annotator)
        is_audited = audit is not None and any(q.node == key for q in audit.questions)
        asked = (q for batch in reversed(state.history.batches) for q in batch.questions)
        question = next((q for q in asked if q.node == key), StoredQuestion(key, None, None))
        return build_view(state, snapshot, question, select_columns(state, columns), is_audited)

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
        """Record one vote on disk. Repeating the same vote changes nothing.

        Args:
            classes: one class, any number in a multi-label project, or None to skip the node.
            new_class: a further class of the answer, which is added to the project if it is new.
            role: as for `Project.tell`.

        Raises:
            UserError: if the node or a class is unknown.
        """
        state, new_class = self.project.store.state(), new_class.strip()
        is_new = classes is not None and new_class and not state.history.classes.has(new_class)
        added = [new_class] if is_new else []
        known, answer = extend_classes(state, added), None
        if classes is not None:
            chosen = {known.resolve(name) for name in (*classes, *filter(None, [new_class]))}
            if len(chosen) != 1 and not known.multilabel:
                raise UserError("Choose one class, or skip the node.")
            answer = tuple(name for name in known.names if name in chosen)
        key = _find_key(state, node, annotator)
        vote = Vote(key, answer, annotator, note.strip(), parse_role(role))
        with self._lock:
            record_votes(self.project.store, [vote], added, BROWSER)

    def last_votes(self, annotator: str) -> dict[NodeKey, Vote]:
        """Return an annotator's last vote for each node, in the order of their first votes."""
        changes = self.project.store.state().history.active_changes
        return {v.node: v for change in changes for v in change.votes if v.annotator == annotator}

    def latest(self) -> tuple[ProjectState, ModelSnapshot]:
        """Return the latest state, and a snapshot of the model on the same graph version."""
        while True:
            state = self.project.store.state()
            snapshot = self._trainer.snapshot(state)
            if snapshot.state.version.folder == state.version.folder:
                return state, snapshot

    def _assign(self, request: BatchRequest, snapshot: ModelSnapshot) -> StoredQuestion | None:
        """Return the annotator's pending question, or else reserve a new one for them.

        That is a second opinion if one is due, or else the snapshot's best pick that is still free.
        """
        store = self.project.store
        with self._lock, assignment_lock(store):
            state = store.state()
            batch = start_batch(state, request)
            if pending := pending_questions(state, batch):
                return pending[0]
            taken = assigned_nodes(state)
            free = (
                pick
                for pick in snapshot.questions.get(request.find, ())
                if pick.node not in taken and pick.node not in state.history.votes
                if pick.node in state.version.index
            )
            rng = np.random.default_rng(len(state.history.entries))
            shared = draw_second_opinions(state, request.annotator, 1, rng)
            if question := shared[0] if shared else next(free, None):
                store.record("batch", encode_batch(batch._replace(questions=(question,))))
            return question


def select_columns(state: ProjectState, wanted: Sequence[str] | None) -> list[str]:
    """Return the wanted columns that the graph still has, in its order, or by default a sheet's."""
    description = state.version.description
    if wanted is None:
        return description["shown"]
    return [name for name in description["columns"] if name in wanted]


def _find_key(state: ProjectState, node: str, annotator: str) -> NodeKey:
    """Look up a node's key, even if an update removed the node while it was on the screen."""
    try:
        return state.version.key_of(node)
    except UserError:
        asked = [key for name, key in state.history.assignments if name == annotator]
        for key in (*asked, *state.history.votes):
            if node in (key[1], ":".join(key)):
                return key
        raise
