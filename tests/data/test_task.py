import numpy as np
import pytest
from sklearn.metrics import f1_score

from graph_al.data.task import Task, best_f1_cutoff


@pytest.mark.parametrize("multilabel", [False, True])
def test_scores_agree_with_scikit_learn(multilabel):
    rng, task = np.random.default_rng(0), Task(4, multilabel)
    predicted, truth = (task.probabilities(rng.normal(size=(200, 4))) for _ in range(2))
    scores = task.score(predicted, task.decide(truth))
    for average in ("micro", "macro"):
        expected = f1_score(task.decide(truth), task.decide(predicted), average=average)
        assert scores[f"{average}_f1"] == pytest.approx(expected)


def test_entropy_runs_from_zero_to_one():
    rows = np.array([[1, 0, 0, 0], [0.25] * 4, [0.5, 0.5, 0, 0]], np.float32)
    np.testing.assert_allclose(Task(4, False).entropy(rows), [0, 1, 0.5], atol=1e-6)
    np.testing.assert_allclose(Task(4, True).entropy(rows), [0, 0.811278, 0.5], atol=1e-6)


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    probabilities = np.repeat(np.float32([[0.9, 0.1], [0.3, 0.7]]), 10, axis=0)
    truth = np.eye(2, dtype=bool)[[0] * 5 + [1] * 13 + [0] * 2]
    assert Task(2, False).calibration_error(probabilities, truth) == pytest.approx((0.4 + 0.1) / 2)


def test_the_cutoff_has_the_best_expected_f1():
    probabilities = np.random.default_rng(0).beta(1, 5, (50, 4)).astype(np.float32)

    def expected_f1(cutoff):
        return (
            2
            * probabilities[probabilities > cutoff].sum()
            / ((probabilities > cutoff).sum() + probabilities.sum())
        )

    best = max(map(expected_f1, probabilities.ravel()))
    assert expected_f1(best_f1_cutoff(probabilities)) == pytest.approx(best)
