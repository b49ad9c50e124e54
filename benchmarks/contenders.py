"""The ways from a graph to predictions that `peers` compares: ours, and two other libraries'.

Each starts from plain matrices, and the peers use no code of this project.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from graph_al import ActiveLearner, Graph
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats

Classes = NDArray[np.intp]


@dataclass(frozen=True)
class Problem:
    """One run, the same for every contender."""

    adjacency: sp.csr_array
    features: sp.csr_array
    num_classes: int
    start: Nodes  # answered beforehand: one of each class
    pool: Nodes  # includes the start
    answer: Callable[[Nodes], Classes]
    budget: int  # includes the start
    batch: int
    seed: int

    def batches(self) -> Iterator[int]:
        for spent in range(len(self.start), self.budget, self.batch):
            yield min(self.batch, self.budget - spent)


Contender = Callable[[Problem], Classes]  # returns a class for every node


def lookahead(problem: Problem) -> Classes:
    """`ActiveLearner` with its defaults, on a new `Graph`, so that nothing is cached."""
    graph = Graph.from_scipy(problem.adjacency, problem.features)
    learner = ActiveLearner(graph, range(problem.num_classes), seed=problem.seed, pool=problem.pool)
    learner.tell(problem.start, problem.answer(problem.start))
    for count in problem.batches():
        nodes = np.array(learner.ask(count))
        learner.tell(nodes, problem.answer(nodes))
    return learner.predict_proba().argmax(axis=1)


@dataclass(frozen=True)
class Diffused:
    """TF-IDF, a truncated SVD and personalised PageRank, by scikit-learn and SciPy."""

    width: int
    restart: float
    steps: int
    own_weight: float  # of a node's own features, beside the diffused ones

    def __call__(self, problem: Problem) -> Floats:
        from sklearn.decomposition import TruncatedSVD
        from sklearn.feature_extraction.text import TfidfTransformer
        from sklearn.preprocessing import normalize

        reduction = TruncatedSVD(self.width, n_iter=2, random_state=problem.seed)
        own = reduction.fit_transform(TfidfTransformer().fit_transform(problem.features))
        own -= own.mean(axis=0)
        looped = problem.adjacency + sp.eye_array(len(own))
        scale = sp.diags_array(looped.sum(axis=1) ** -0.5)
        onward = ((1 - self.restart) * scale @ looped @ scale).tocsr().astype(np.float32)
        smooth, restarted = own, self.restart * own
        for _ in range(self.steps):
            smooth = onward @ smooth + restarted
        if not self.own_weight:
            return normalize(smooth)
        return np.hstack([normalize(smooth), self.own_weight * normalize(own)])


@dataclass(frozen=True)
class ScikitActiveML:
    """A query strategy of scikit-activeml, with logistic regression."""

    strategy: str  # a class of `skactiveml.pool`
    options: dict[str, Any]
    inputs: Callable[[Problem], Floats]
    inverse_penalty: float

    def __call__(self, problem: Problem) -> Classes:
        from skactiveml import pool
        from skactiveml.classifier import SklearnClassifier
        from sklearn.linear_model import LogisticRegression

        inputs = self.inputs(problem)
        regression = LogisticRegression(C=self.inverse_penalty, max_iter=1000)
        model = SklearnClassifier(
            regression, classes=np.arange(problem.num_classes), random_state=0
        )
        strategy = getattr(pool, self.strategy)(random_state=problem.seed, **self.options)
        open_inputs, known = inputs[problem.pool], np.full(len(inputs), np.nan)
        known[problem.start] = problem.answer(problem.start)
        for count in problem.batches():
            places = strategy.query(open_inputs, known[problem.pool], model, batch_size=count)
            known[problem.pool[places]] = problem.answer(problem.pool[places])
        return model.fit(inputs, known).predict(inputs)


@dataclass(frozen=True)
class GraphLearning:
    """An acquisition function of `graphlearning`, on a truncated spectrum. It reads no features.

    It needs a connected graph, so it works on the largest component, with the start's nodes there.
    All other nodes get the class that it predicts most.
    """

    acquisition: str  # a class of `graphlearning.active_learning`
    classifier: str  # a class of `graphlearning.ssl`
    options: dict[str, Any]  # of the classifier
    eigenvectors: int
    shift: float  # added to the Laplacian's eigenvalues, in the prior
    noise: float
    candidates: int  # drawn for each batch

    def __call__(self, problem: Problem) -> Classes:
        import graphlearning as gl

        graph, inside = gl.graph(problem.adjacency.astype(float)).largest_connected_component()
        nodes, rng = np.flatnonzero(inside), np.random.default_rng(problem.seed)
        known, pool = (np.isin(nodes, own).nonzero()[0] for own in (problem.start, problem.pool))
        model = getattr(gl.ssl, self.classifier)(graph, **self.options)
        values, vectors = graph.eigen_decomp("normalized", k=self.eigenvectors, tol=1e-2)
        acquisition = getattr(gl.active_learning, self.acquisition)(
            np.diag(1 / (values + self.shift)), vectors, self.noise
        )
        acquisition.update(known, None)

        def fit() -> tuple[Classes, NDArray[np.float64]]:
            classes, columns = np.unique(problem.answer(nodes[known]), return_inverse=True)
            return classes, model.fit(known, columns)

        for count in problem.batches():
            scores = fit()[1] if self.acquisition.startswith("model_change") else None
            drawn = rng.permutation(np.setdiff1d(pool, known))[: self.candidates]
            # One at a time: its own batches are the best few, which lie side by side.
            for _ in range(count):
                best = acquisition.compute(scores, drawn).argmax()
                acquisition.update(drawn[[best]], None)
                known, drawn = np.append(known, drawn[best]), np.delete(drawn, best)
        found = fit()[0][model.predict()]
        predictions = np.full(len(inside), np.bincount(found).argmax())
        predictions[nodes] = found
        return predictions
