"""Computing in chunks of rows and panels of columns gives what the plain formulas give."""

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.feature_extraction.text import TfidfTransformer
from threadpoolctl import threadpool_limits

from graph_al import ActiveLearner, Block, Graph
from graph_al.data import chunked
from graph_al.features import diffusion, pca
from graph_al.features.channel_cache import channels_of
from graph_al.features.embedding import normalise_rows, propagate, reduced_features
from graph_al.testing.samples import small_data

SIZE = 300


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(chunked, "_CHUNK_SIZE", 47)
    monkeypatch.setattr(diffusion, "_ENTRIES_PER_CHUNK", 100)


def graph_with(features):
    """Return a random graph whose last five nodes have no edges."""
    return Graph(np.random.default_rng(1).integers(SIZE - 5, size=(900, 2)), SIZE, features)


def gram(vectors):
    return vectors @ vectors.T


@pytest.mark.parametrize("is_sparse", [False, True])
def test_chunks_change_no_prediction(request, is_sparse):
    data = small_data()
    edges, features = np.column_stack(data.graph.adjacency.nonzero()), data.graph.features.toarray()

    def probabilities():
        graph = Graph(edges, len(features), features.clip(0) if is_sparse else features)
        learner = ActiveLearner(graph, range(3))
        learner.tell(range(20), data.labels[:20].argmax(axis=1))
        return learner.predict_proba()

    plain = probabilities()
    request.getfixturevalue("small_chunks")
    np.testing.assert_allclose(probabilities(), plain, atol=2e-3)


def test_threads_change_no_channel(small_chunks, rng):
    features = rng.normal(size=(SIZE, 40))
    with threadpool_limits(1):
        serial = channels_of(graph_with(features), 1)
    with threadpool_limits(2):
        np.testing.assert_array_equal(channels_of(graph_with(features), 1).vectors, serial.vectors)


@pytest.mark.parametrize("in_chunks", [False, True])
@pytest.mark.parametrize(("restart", "steps"), [(0, 0), (0, 1), (0.1, 10)])
def test_diffusion_is_personalised_pagerank(request, rng, in_chunks, restart, steps):
    if in_chunks:
        request.getfixturevalue("small_chunks")
    graph = graph_with(None)
    expected = start = rng.standard_normal((SIZE, 70), np.float32)
    for _ in range(steps):
        expected = restart * start + (1 - restart) * (graph.propagation @ expected)
    np.testing.assert_allclose(propagate(graph, start, restart, steps), expected, atol=1e-5)


def test_the_channels_hold_the_features_and_the_edges(small_chunks, rng):
    graph, nodes = graph_with(rng.normal(size=(SIZE, 40))), rng.permutation(SIZE)
    channels, raw = channels_of(graph, 1), reduced_features(graph)
    wide = np.stack([normalise_rows(raw), normalise_rows(propagate(graph, raw, 0.1, 10))], axis=1)
    np.testing.assert_allclose(channels.feature_rows(nodes), wide[nodes], atol=5e-3)
    local = normalise_rows(graph.propagation.toarray())
    np.testing.assert_allclose(channels.adjacency_rows(nodes).toarray(), local[nodes], atol=1e-6)


def test_measurements_far_from_zero_are_standardised(small_chunks, rng):
    values = (rng.normal(size=(SIZE, 10)) * 10.0 ** np.arange(0, 30, 3) + 1e4).astype(np.float32)
    doubles = values.astype(np.float64)
    expected = (doubles - doubles.mean(axis=0)) / doubles.std(axis=0) / np.sqrt(11)
    reduced = reduced_features(graph_with(np.column_stack([values, np.full(SIZE, 0.1)])))
    np.testing.assert_allclose(reduced, np.column_stack([expected, np.zeros(SIZE)]), atol=1e-5)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
@pytest.mark.parametrize(
    ("words", "share", "max_gram_width"),
    [(50, 0.1, 0), (900, 0.01, 0), (400, 0.5, 0), (400, 0.5, 400)],
)
def test_counts_of_few_patterns_keep_their_products(
    small_chunks, monkeypatch, rng, form, words, share, max_gram_width
):
    monkeypatch.setattr(pca, "_MAX_GRAM_WIDTH", max_gram_width)
    patterns = rng.integers(1, 4, (60, words)) * (rng.random((60, words)) < share)
    patterns[0] = 0
    counts = patterns[rng.integers(60, size=SIZE)]
    weighted = TfidfTransformer().fit_transform(counts).toarray()
    reduced = reduced_features(graph_with([Block("words", "counts", form(counts))]))
    np.testing.assert_allclose(gram(reduced), gram(weighted - weighted.mean(0)), atol=2e-3)


def test_weak_directions_of_a_wide_embedding_survive_beside_strong_ones(small_chunks, rng):
    factors = rng.normal(size=(SIZE, 40))
    axes = np.linalg.qr(rng.normal(size=(400, 40)))[0].T * np.geomspace(1, 0.01, 40)[:, None]
    reduced = reduced_features(graph_with([Block("text", "embedding", factors @ axes + 5)]))
    factors -= factors.mean(axis=0)
    explained = reduced @ np.linalg.lstsq(reduced, factors, rcond=1e-3)[0]
    np.testing.assert_allclose(explained, factors, atol=0.02)
