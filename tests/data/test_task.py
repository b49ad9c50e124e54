import numpy as np
import pytest
from sklearn.metrics import f1_score

from graph_al.data.task import Task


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
