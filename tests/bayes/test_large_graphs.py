"""The paths that bound the memory on large graphs give what the plain ones give."""

import numpy as np
import pytest

from graph_al import ActiveLearner, Graph
from graph_al.bayes import calibration
from graph_al.data import embedding
from graph_al.testing.samples import small_data


@pytest.mark.parametrize("is_sparse", [False, True])
def test_blocks_change_no_prediction(monkeypatch, is_sparse):
    data = small_data()
    edges, features = np.column_stack(data.graph.adjacency.nonzero()), data.graph.features.toarray()

    def probabilities():
        graph = Graph(edges, len(features), features.clip(0) if is_sparse else features)
        learner = ActiveLearner(graph, range(3))
        learner.tell(range(20), data.labels[:20].argmax(axis=1))
        return learner.predict_proba()

    plain = probabilities()
    monkeypatch.setattr(embedding, "LARGE", 100)
    monkeypatch.setattr(embedding, "_BLOCK", 50)
    monkeypatch.setattr(calibration, "_ROWS_AT_ONCE", 7)
    np.testing.assert_allclose(probabilities(), plain, atol=1e-4)
