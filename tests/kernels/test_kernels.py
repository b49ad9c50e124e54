import numpy as np
import pytest
import scipy.sparse as sp

from graph_al.kernels.fixed import Fixed, fixed_product
from graph_al.kernels.kmeans import kmeans
from graph_al.kernels.lanes import pad, padded
from graph_al.kernels.linear import Sparse, gather, scatter
from graph_al.kernels.pairs import HAS_PAIRS
from graph_al.kernels.ranks import shares_below
from graph_al.kernels.sliced import product, sliced, sliced_transpose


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


@pytest.mark.parametrize("count", [0, 1, 6, 4099])
def test_sliced_products_agree_with_scipy(count):
    rng = np.random.default_rng(0)
    matrix = sp.random_array((4200, 30), density=0.1, format="csr", dtype=np.float32, rng=rng)
    rows = rng.permutation(4200)[:count].astype(np.uint32)
    right, left = pad(rng.normal(size=(30, 40))), pad(rng.normal(size=(4200, 40)))
    by_row, by_column = padded(4200, 40), padded(30, 40)
    product(sliced(Sparse.of(matrix), rows), right, by_row)
    product(sliced_transpose(Sparse.of(matrix), rows, 30), left, by_column)
    np.testing.assert_allclose(by_row[rows], matrix[rows] @ right, atol=1e-5)
    np.testing.assert_allclose(by_column, matrix[rows].T @ left[rows], atol=1e-3)
    assert not np.delete(by_row, rows, axis=0).any()


@pytest.mark.skipif(not HAS_PAIRS, reason="this processor has no products of 16-bit pairs")
@pytest.mark.parametrize("inner", [1, 8, 3001])
def test_fixed_point_products_are_near_exact_at_any_scale_and_never_overflow(inner):
    rng = np.random.default_rng(0)
    left = (rng.normal(size=(7, inner)) * 10.0 ** rng.integers(-6, 6, (7, 1))).astype(np.float32)
    right = pad(rng.normal(size=(inner, 40)) * 10.0 ** rng.integers(-6, 6, 40))
    right[:, 0], left[1] = left[0], 0  # the largest sum that there can be, and the smallest
    rows, out = np.arange(7, dtype=np.uint32)[::-1].copy(), padded(7, 40)
    fixed_product(Fixed.of(left), right, np.arange(inner, dtype=np.uint32), out, rows)
    lengths = np.outer(np.linalg.norm(left, axis=1), np.linalg.norm(right, axis=0))
    assert (np.abs(out[rows] - left.astype(float) @ right) <= 1e-4 * lengths).all()


def test_ranks_order_signs_and_tie_the_two_zeros():
    scores = np.array([0.0, -2, np.inf, -0.0, 1e-30, -np.inf, -1, -2], np.float32)
    np.testing.assert_array_equal(shares_below(scores), (scores < scores[:, None]).mean(axis=1))


def test_kmeans_finds_separate_clusters():
    rng = np.random.default_rng(0)
    clusters = 100 * np.eye(3)[:, None] + rng.normal(size=(3, 400, 3))
    points = np.ascontiguousarray(np.vstack(clusters).T, np.float32)
    expected = np.linalg.norm(clusters - clusters.mean(axis=1, keepdims=True), axis=2).ravel()
    np.testing.assert_allclose(kmeans(points, rng.random(3))[2], expected, atol=1e-3)


def test_kmeans_takes_fewer_distinct_points_than_clusters():
    assert not kmeans(np.ones((3, 2), np.float32), np.array([0.1, 0.5, 0.9]))[2].any()
