"""The model at work in the background, so that the next question is always ready."""

import logging
import threading
import time
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from graph_al.learner import ActiveLearner
from graph_al.project.asking import picking_learner, with_suggestions
from graph_al.project.history import Question
from graph_al.project.session.neighbours import NeighbourIndex
from graph_al.project.state import State
from graph_al.project.store import Store
from graph_al.project.team.assignments import held

_READY = 40  # questions for each purpose
_LOOK_EVERY = 0.5  # seconds, for what other processes have done
_SEARCH_LASTS = 600  # seconds after it was last asked for

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ModelSnapshot:
    """What the model made of one state. Nothing in it changes, so any thread may read it."""

    state: State
    learner: ActiveLearner
    surroundings: NeighbourIndex
    questions: dict[str | None, tuple[Question, ...]]  # by the class sought, best first


class BackgroundTrainer:
    """Learns anew whenever the project has changed, and rests as long as that took."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lesson: ModelSnapshot | None = None
        self._failure: Exception | None = None
        self._searches: dict[str, float] = {}
        self._changed = threading.Condition()
        self._begun = self._ended = self._needed = 0  # numbers of lessons
        self._is_closed = False
        self._thread = threading.Thread(target=self._work, name="tutor", daemon=True)
        self._thread.start()

    def lesson(self, state: State, find: str | None = None) -> ModelSnapshot:
        """The latest, which may lack some answers. It waits if none fits the graph or `find`."""
        if find is not None:
            self._searches[find] = time.monotonic()
        lesson = self._lesson
        is_fit = lesson and lesson.state.version.folder == state.version.folder
        return lesson if lesson and is_fit and find in lesson.questions else self.fresh_lesson()

    def fresh_lesson(self) -> ModelSnapshot:
        """Wait for one that begins after this call, and raise whatever kept it from ending."""
        with self._changed:
            needed = self._needed = self._begun + 1
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._ended >= needed or self._is_closed)
            if self._failure or not self._lesson:
                raise self._failure or RuntimeError("The desk is closed.")
            return self._lesson

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        self._thread.join()

    def _work(self) -> None:
        rest = 0.0
        with threadpool_limits(1):  # the other cores serve the pages
            while True:
                with self._changed:
                    self._changed.wait_for(
                        lambda: self._needed > self._begun or self._is_closed, rest
                    )
                    if self._is_closed:
                        return
                    self._begun += 1
                    is_needed = self._needed >= self._begun
                start = time.monotonic()
                self._learn(is_needed)
                rest = max(time.monotonic() - start, _LOOK_EVERY)
                with self._changed:
                    self._ended = self._begun
                    self._changed.notify_all()

    def _learn(self, is_needed: bool) -> None:
        try:
            state, last = self._store.state(), self._lesson
            if is_needed or not last or last.state.history.situation != state.history.situation:
                self._lesson = self._lesson_on(state, last)
            self._failure = None
        except Exception as error:  # answers are still taken, and whoever needs a lesson gets this
            if not self._failure:
                log.warning("The model could not learn: %s", error)
            self._failure = error

    def _lesson_on(self, state: State, last: ModelSnapshot | None) -> ModelSnapshot:
        is_same = last and last.state.version.folder == state.version.folder
        surroundings = last.surroundings if last and is_same else NeighbourIndex(state.version)
        rng = np.random.default_rng([state.history.settings["seed"], len(state.votes)])
        learner = picking_learner(state, _READY, int(rng.integers(2**32)))
        pending = [
            own for own in state.version.index.positions(held(state)) if own not in state.votes
        ]
        count = min(_READY, state.open - len(pending))
        since = time.monotonic() - _SEARCH_LASTS
        sought = [name for name, asked in [*self._searches.items()] if asked > since]
        questions = {
            find: with_suggestions(state, learner, learner.ask(count, find=find, pending=pending))
            if count
            else ()
            for find in (None, *(name for name in sought if name in state.history.classes.names))
        }
        if state.labels:
            learner.influences(next(iter(state.labels)))  # so that no page has to wait for it
        return ModelSnapshot(state, learner, surroundings, questions)
