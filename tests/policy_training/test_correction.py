"""Training a correction to look-ahead."""

from dataclasses import replace

import numpy as np
import pytest

from graph_al.policy.correction import TABLE_SHAPE
from graph_al.policy_training.correction.curriculum import Curriculum
from graph_al.policy_training.correction.regression import NormalEquations, fit_table
from graph_al.policy_training.correction.rollouts import Rollouts
from graph_al.presets import preset
from graph_al.testing.samples import small_data, small_family, small_setup, with_shuffled_labels
from graph_al.utils.parallel import Workers
from tests.support import BRIEF_CORRECTION

FAMILY, SETUP = small_family(nodes=500), small_setup()
WIDTH = TABLE_SHAPE[1]


def trained(dataset=FAMILY, workers=1, **settings):
    method = preset("strategy", "dag_lookahead", **BRIEF_CORRECTION | settings)
    return method.train(dataset, SETUP, Workers(workers))[0]


def equations(best, rng, context=0.0, start=0.0):
    """Return the equations of a task whose score falls with the distance from `best`."""
    half = rng.normal(0, 0.5, (8, WIDTH))
    perturbations, contexts = np.vstack([half, -half]), np.zeros((16, 1, TABLE_SHAPE[0]))
    contexts[..., :2] = 1, context
    scores = -0.2 * np.square(start + perturbations - best).sum(axis=1) + rng.normal(0, 1, 16)
    weights = np.full((16, 1, WIDTH), start)
    return NormalEquations.of(Rollouts(perturbations, contexts, weights, scores[:, None, None]))


@pytest.mark.parametrize("start", [0.0, 0.2])
def test_the_table_moves_to_what_scores_best_in_each_context(start):
    rng, first = np.random.default_rng(0), np.eye(WIDTH)[0]
    tasks = [equations((0.4 + 0.3 * s) * first, rng, s, start) for s in rng.normal(size=1500)]
    table = fit_table([("all", task) for task in tasks], prior_std=0.05)
    assert table[:2, 0] == pytest.approx([0.4, 0.3], abs=0.1)
    assert np.abs(table[:, 1:]).max() < 0.15


def test_a_distilled_table_weights_families_equally_and_a_joint_one_episodes():
    rng, first = np.random.default_rng(0), np.eye(WIDTH)[0]
    tasks = [("many", equations(0.5 * first, rng)) for _ in range(900)]
    tasks += [(name, equations(-0.25 * first, rng)) for name in "ab" for _ in range(100)]
    joint, distilled = (fit_table(tasks, 0.05, std)[0, 0] for std in (0, 1))
    assert joint > 0.25 and abs(distilled) < 0.1


def test_without_episodes_there_is_no_correction():
    result = trained(episodes=0)
    assert not result.policy.correction.any() and not result.source_labels_seen


def test_the_policy_depends_on_no_test_label_and_no_number_of_workers(new_cache):
    new_cache()
    first = trained()
    assert first.policy.correction.any() and first.source_labels_seen == {"sbm_0": 400}
    new_cache()
    sources = [with_shuffled_labels(data, SETUP.test_nodes(data)) for data in FAMILY.sources]
    second = trained(replace(FAMILY, sources=sources), workers=2)
    np.testing.assert_array_equal(first.policy.correction, second.policy.correction)


def test_the_tasks_are_varied():
    source = small_data(nodes=2000, classes=6)
    curriculum = Curriculum.of([source], {source.name: 5, "generated": 1}, SETUP)
    tasks = [curriculum.task(n, np.random.default_rng(n)) for n in range(120)]
    assert [curriculum.family(n) for n in (4, 5, 6)] == [source.name, "generated", source.name]
    kinds = {
        "several labels": [data.task.multilabel for data, _ in tasks],
        "no features": [not data.graph.blocks for data, _ in tasks],
        "two classes": [data.task.num_classes == 2 for data, _ in tasks],
        "a rare class": [data.labels.mean(axis=0).min() < 0.04 for data, _ in tasks],
        "sparse": [data.graph.degrees.mean() < 3 for data, _ in tasks],
        "dense": [data.graph.degrees.mean() > 12 for data, _ in tasks],
        "wrong answers": [bool(setup.oracle.note) for _, setup in tasks],
    }
    assert [name for name, marks in kinds.items() if not 0 < np.mean(marks) < 0.5] == []
