"""Tests that a bandit learns in a project, where each batch is drawn by a new learner."""

import json

import numpy as np
import pytest

from graph_al import Project
from graph_al.project.history import encode_batch
from graph_al.project.operations.queries import (
    BatchRequest,
    build_query_learner,
    make_questions,
    start_batch,
)
from tests.town import TRUTH, label_batch, tell, write_town


def stored_weights():
    last = Project.open("p")._store.state().history.batches[-1].questions[0]
    return json.loads(last.memory)["run"][0]


@pytest.fixture
def bandit(project):
    project.configure(strategy="anrmab")
    return project


def test_a_restored_bandit_learns_exactly_as_one_in_memory(bandit):
    kept = build_query_learner(bandit._store.state(), 1, seed=0)
    for _ in range(8):
        state = bandit._store.state()
        restored = build_query_learner(state, 1, seed=1)
        (node,) = kept.ask(1)
        restored.ask(1)
        weights = kept.memory["run"].bandit.log_weights
        np.testing.assert_allclose(restored.memory["run"].bandit.log_weights, weights, rtol=1e-5)
        batch = start_batch(state, BatchRequest(1))
        batch = batch._replace(questions=make_questions(state, kept, [node]))
        bandit._store.record("batch", encode_batch(batch))
        name = state.version.index.name_at(node)
        bandit.tell([name], TRUTH)
        kept.tell([node], [TRUTH[name]])
    assert np.ptp(weights) > 0


def test_the_bandit_follows_rounds_updates_and_undos(bandit):
    rounds = []
    for _ in range(3):
        label_batch(Project.open("p"), TRUTH, 4)
        rounds.append(stored_weights())
    assert rounds[0] == [0, 0, 0] and np.all(np.diff(rounds, axis=0) > 0)

    write_town(150)
    bandit.update(edges="edges.csv", nodes="nodes.csv")
    bandit.ask(4)
    assert np.all(np.greater(stored_weights(), rounds[2]))
    for _ in range(3):
        bandit.undo()
    bandit.ask(4)
    assert stored_weights() == [0, 0, 0]


def test_other_settings_start_a_new_bandit(bandit):
    label_batch(bandit, TRUTH, 4)
    bandit.configure(strategy="anrmab_no_density")
    bandit.ask(1)
    assert stored_weights() == [0, 0]


def test_the_bandit_learns_in_the_server(bandit):
    with bandit.session() as session:
        for _ in range(4):
            node = session.next_view("a").node
            session.answer(node, [TRUTH[node]], "a")
            session._trainer.refit()
    assert min(stored_weights()) > 0


def test_an_invalid_stored_state_is_ignored(bandit, caplog):
    bandit.ask(1)
    batch = bandit._store.state().history.batches[-1]
    memory = json.dumps(json.loads(batch.questions[0].memory) | {"run": [[1], 1, 1]})
    spoiled = batch._replace(questions=(batch.questions[0]._replace(memory=memory),))
    bandit._store.record("batch", encode_batch(spoiled))
    tell(bandit, {"n0": "arts"})
    assert len(bandit.ask(2)) == 2 and "starts afresh" in caplog.text
