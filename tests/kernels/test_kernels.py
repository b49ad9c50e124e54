import numpy as np
import scipy.sparse as sp

from graph_al.kernels.kmeans import kmeans
from graph_al.kernels.lanes import pad, padded
from graph_al.kernels.linear import Sparse, gather, scatter


def test_products_over_chosen_rows_agree_with_scipy():
    rng = np.random.default_rng(0)
    matrix = sp.random_array((20, 20), density=0.3, format="csr", dtype=np.float32, rng=rng)
    dense, rows = pad(rng.normal(size=(20, 40))), np.array([4, 0, 19], np.uint32)
    gathered, scattered = padded(20, 40), padded(20, 40)
    gather(Sparse.of(matrix), rows, dense, gathered)
    scatter(Sparse.of(matrix), rows, dense, scattered)
    np.testing.assert_allclose(gathered[rows], matrix[rows] @ dense, atol=1e-5)
    np.testing.assert_allclose(scattered, matrix[rows].T @ dense[rows], atol=1e-5)
    assert not np.delete(gathered, rows, axis=0).any()


def test_kmeans_finds_separate_clusters():
    rng = np.random.default_rng(0)
    clusters = 100 * np.eye(3)[:, None] + rng.normal(size=(3, 400, 3))
    points = np.ascontiguousarray(np.vstack(clusters).T, np.float32)
    expected = np.linalg.norm(clusters - clusters.mean(axis=1, keepdims=True), axis=2).ravel()
    np.testing.assert_allclose(kmeans(points, rng.random(3))[2], expected, atol=1e-3)


def test_kmeans_takes_fewer_distinct_points_than_clusters():
    assert not kmeans(np.ones((3, 2), np.float32), np.array([0.1, 0.5, 0.9]))[2].any()
