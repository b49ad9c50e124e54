from itertools import product

import numpy as np
import pytest

from graph_al import ActiveLearner, Graph

GRAPH = Graph([(0, 1)], 40)


def test_it_says_the_commonest_class():
    learner = ActiveLearner(GRAPH, list("abc"), "random", classifier="constant")
    learner.tell(range(4), list("bccc"))
    assert set(learner.predict()[4:]) == {"c"}
    np.testing.assert_allclose(learner.predict_proba()[-1], [0, 0.25, 0.75], atol=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_no_other_set_of_labels_has_a_better_micro_f1_on_the_answers(seed):
    rng = np.random.default_rng(seed)
    answers = rng.random((30, 5)) < 0.5 * rng.random(5)
    learner = ActiveLearner(GRAPH, range(5), "random", classifier="constant", multilabel=True)
    learner.tell(range(30), [np.flatnonzero(row).tolist() for row in answers])

    def micro_f1(said):
        return 2 * (answers & said).sum() / (answers.sum() + 30 * np.sum(said))

    best = max(micro_f1(np.array(said)) for said in product([False, True], repeat=5))
    assert micro_f1(np.isin(range(5), learner.predict()[-1])) == pytest.approx(best)
