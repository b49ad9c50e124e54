from itertools import pairwise

import numpy as np
import pytest
import scipy.sparse as sp

from graph_al.kernels.adam import Parameter, adam_step
from graph_al.kernels.dense import GrowableMatrix, gather_dense, scatter_dense
from graph_al.kernels.dropout import relu_dropout
from graph_al.kernels.fixed_point import Int16Matrix, fixed_matmul
from graph_al.kernels.int16_dot import HAS_INT16_DOT
from graph_al.kernels.kmeans import kmeans
from graph_al.kernels.linalg import CSRMatrix, copy_rows, gather, scatter
from graph_al.kernels.ranks import compute_percentile_ranks
from graph_al.kernels.simd import BFLOAT16, pad, padded_zeros
from graph_al.kernels.sliced import matmul, matvec, slice_rows, slice_transpose


def test_products_over_chosen_rows_agree_with_scipy():
    rng = np.random.default_rng(0)
    matrix = sp.random_array((20, 20), density=0.3, format="csr", dtype=np.float32, rng=rng)
    dense, rows = pad(rng.normal(size=(20, 40))), np.array([4, 0, 19], np.uint32)
    gathered, scattered = padded_zeros(20, 40), padded_zeros(20, 40)
    gather(CSRMatrix.of(matrix), rows, dense, gathered)
    scatter(CSRMatrix.of(matrix), rows, dense, scattered)
    np.testing.assert_allclose(gathered[rows], matrix[rows] @ dense, atol=1e-5)
    np.testing.assert_allclose(scattered, matrix[rows].T @ dense[rows], atol=1e-5)
    assert not np.delete(gathered, rows, axis=0).any()


@pytest.mark.parametrize("count", [0, 1, 6, 4099])
def test_sliced_products_agree_with_scipy(count):
    rng = np.random.default_rng(0)
    matrix = sp.random_array((4200, 30), density=0.1, format="csr", dtype=np.float32, rng=rng)
    rows = rng.permutation(4200)[:count].astype(np.uint32)
    right, left = pad(rng.normal(size=(30, 40))), pad(rng.normal(size=(4200, 40)))
    by_row, by_column = padded_zeros(4200, 40), padded_zeros(30, 40)
    matmul(slice_rows(CSRMatrix.of(matrix), rows), right, by_row)
    matmul(slice_transpose(CSRMatrix.of(matrix), rows, 30), left, by_column)
    np.testing.assert_allclose(by_row[rows], matrix[rows] @ right, atol=1e-5)
    np.testing.assert_allclose(by_column, matrix[rows].T @ left[rows], atol=1e-3)
    assert not np.delete(by_row, rows, axis=0).any()


@pytest.mark.parametrize("size", [1, 6, 4099])
def test_a_sliced_matrix_times_a_vector_agrees_with_scipy(size):
    rng = np.random.default_rng(0)
    density = min(1, 2 / size)  # some rows are empty
    matrix = sp.random_array((size, size), density=density, format="csr", dtype="f4", rng=rng)
    vector = rng.normal(size=size).astype(np.float32)
    whole = slice_rows(CSRMatrix.of(matrix), np.arange(size, dtype=np.uint32))
    np.testing.assert_allclose(matvec(whole, vector), matrix @ vector, atol=1e-5)


@pytest.mark.skipif(not HAS_INT16_DOT, reason="this processor has no products of 16-bit pairs")
@pytest.mark.parametrize("inner", [1, 8, 3001])
def test_fixed_point_products_are_near_exact_at_any_scale_and_never_overflow(inner):
    rng = np.random.default_rng(0)
    left = (rng.normal(size=(7, inner)) * 10.0 ** rng.integers(-6, 6, (7, 1))).astype(np.float32)
    right = pad(rng.normal(size=(inner, 40)) * 10.0 ** rng.integers(-6, 6, 40))
    right[:, 0], left[1] = left[0], 0  # the largest sum that there can be, and the smallest
    rows, out = np.arange(7, dtype=np.uint32)[::-1].copy(), padded_zeros(7, 40)
    fixed_matmul(Int16Matrix.of(left), right, np.arange(inner, dtype=np.uint32), out, rows, False)
    lengths = np.outer(np.linalg.norm(left, axis=1), np.linalg.norm(right, axis=0))
    assert (np.abs(out[rows] - left.astype(float) @ right) <= 1e-4 * lengths).all()


@pytest.mark.parametrize("rounded", sorted({False, HAS_INT16_DOT}))
def test_a_growable_matrix_gives_both_products_however_it_grew(rounded):
    rng = np.random.default_rng(0)
    floats, matrix = (
        rng.normal(size=(301, 51)).astype(np.float32),
        GrowableMatrix.blank(0, 51, rounded),
    )
    weights, gradients = pad(rng.normal(size=(51, 40))), pad(rng.normal(size=(400, 40)))
    for first, end in pairwise([0, 1, 1, 127, 128, 130, 131, 301]):
        matrix, rows = matrix.extended(floats[first:end]), rng.permutation(400)[:end]
        gathered, scattered = padded_zeros(400, 40), pad(np.ones((51, 40)))
        expected = scattered + floats[:end].T @ gradients[rows]
        gather_dense(matrix, rows.astype(np.uint32), weights, gathered)
        scatter_dense(matrix, rows.astype(np.uint32), gradients, scattered)
        np.testing.assert_allclose(gathered[rows], floats[:end] @ weights, atol=0.01)
        np.testing.assert_allclose(scattered, expected, atol=0.02)


def test_a_bfloat16_round_trip_keeps_positions_and_eight_bits():
    rng = np.random.default_rng(0)
    floats = pad(rng.normal(size=(50, 40)) * 10.0 ** rng.integers(-20, 20, (50, 40)))
    floats[0, :3], rows = (np.nan, np.inf, -np.inf), np.arange(50, dtype=np.uint32)
    bfloat16, back = padded_zeros(50, 40, dtype=BFLOAT16), padded_zeros(50, 40)
    copy_rows(rows, floats, bfloat16)
    copy_rows(rows, bfloat16, back)
    np.testing.assert_allclose(back, floats, rtol=2**-8)


@pytest.mark.parametrize("rate", [0, 0.2, 0.5, 0.625, 0.9])
def test_dropout_is_unbiased_in_every_unit(rate):
    hidden = np.ones((20_000, 64), np.float32)
    relu_dropout(hidden, np.arange(20_000, dtype=np.uint32), rate, np.uint32(1))
    np.testing.assert_allclose(hidden[hidden != 0], 1 / (1 - rate), rtol=1e-6)
    np.testing.assert_allclose((hidden == 0).mean(axis=0), rate, atol=0.015)


@pytest.mark.parametrize("rate", [0.2, 0.5])
def test_dropout_is_independent_between_units_rows_and_keys(rate):
    one, other = np.ones((2, 20_000, 64), np.float32)
    for hidden, key in ((one, 1), (other, 123456789)):
        relu_dropout(hidden, np.arange(20_000, dtype=np.uint32), rate, np.uint32(key))
    columns = np.hstack([one, np.roll(one, 1, axis=0), other])
    assert np.abs(np.corrcoef(columns.T) - np.eye(192)).max() < 0.04


def test_adam_follows_its_formula_at_any_scale():
    rng = np.random.default_rng(0)
    scales = 10.0 ** rng.uniform(-9, 9, (30, 32))
    parameter, (value, mean, square) = Parameter.of(np.zeros((30, 32))), np.zeros((3, 30, 32))
    for step in range(1, 6):
        parameter.gradient[:] = gradient = scales * rng.uniform(0.5, 1, scales.shape)
        adam_step(parameter, step, 0.01, 0.0)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        value -= 0.01 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
    np.testing.assert_allclose(parameter.value, value, rtol=1e-5)


def test_ranks_order_signs_and_tie_the_two_zeros():
    scores = np.array([0.0, -2, np.inf, -0.0, 1e-30, -np.inf, -1, -2], np.float32)
    np.testing.assert_array_equal(
        compute_percentile_ranks(scores), (scores < scores[:, None]).mean(axis=1)
    )


def test_kmeans_finds_separate_clusters():
    rng = np.random.default_rng(0)
    clusters = 100 * np.eye(3)[:, None] + rng.normal(size=(3, 400, 3))
    points = np.ascontiguousarray(np.vstack(clusters).T, np.float32)
    expected = np.linalg.norm(clusters - clusters.mean(axis=1, keepdims=True), axis=2).ravel()
    np.testing.assert_allclose(kmeans(points, rng.random(3))[2], expected, atol=1e-3)


def test_kmeans_takes_fewer_distinct_points_than_clusters():
    assert not kmeans(np.ones((3, 2), np.float32), np.array([0.1, 0.5, 0.9]))[2].any()
