import numpy as np

from graph_al import Block, Graph
from graph_al.features.embedding import reduced_features


def test_a_node_without_words_in_one_block_leans_on_the_other():
    titles, tags = np.eye(8), np.eye(8)
    titles[:2], tags[:4], tags[4:] = 0, np.eye(8)[0], np.eye(8)[1]
    tags[1] = tags[4]
    graph = Graph([(0, 1)], 8, [Block("title", "counts", titles), Block("tags", "counts", tags)])
    rows = reduced_features(graph)
    # Both pairs have other tags, and only the second has titles too.
    apart = [np.linalg.norm(rows[one] - rows[other]) for one, other in ((0, 1), (2, 4))]
    np.testing.assert_allclose(*apart, rtol=1e-5)
