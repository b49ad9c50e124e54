"""Define the pipelines that `peers` compares: ours, and those of two other libraries.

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
    """Describes one run, which is the same for every contender."""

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
        """Yield the size of each batch, until the budget is spent."""
        for spent in range(len(self.start), self.budget, self.batch):
            yield min(self.batch, self.budget - spent)


Contender = Callable[[Problem], Classes]  # returns a class for every node


def lookahead(problem: Problem) -> Classes:
    """Run `ActiveLearner` with its defaults, on a new `Graph` so that nothing is cached."""
    graph = Graph.from_scipy(problem.adjacency, problem.features)
    learner = ActiveLearner(graph, range(problem.num_classes), seed=problem.seed, pool=problem.pool)
    learner.tell(problem.start, problem.answer(problem.start))
    for count in problem.batches():
        nodes = np.array(learner.ask(count))
        learner.tell(nodes, problem.answer(nodes))
    return learner.predict_proba().argmax(axis=1)


@dataclass(frozen=True)
class Diffused:
    """Computes inputs by TF-IDF, truncated SVD and personalised PageRank, for the peers."""

    width: int
    restart: float
    steps: int
    raw_weight: float  # of the raw features, beside the diffused ones

    def __call__(self, problem: Problem) -> Floats:
        from sklearn.decomposition import TruncatedSVD
        from sklearn.feature_extraction.text import TfidfTransformer
        from sklearn.preprocessing import normalize

        reduction = TruncatedSVD(self.width, n_iter=2, random_state=problem.seed)
        raw = reduction.fit_transform(TfidfTransformer().fit_transform(problem.features))
        raw -= raw.mean(axis=0)
        looped = problem.adjacency + sp.eye_array(len(raw))
        scale = sp.diags_array(looped.sum(axis=1) ** -0.5)
        onward = ((1 - self.restart) * scale @ looped @ scale).tocsr().astype(np.float32)
        diffused, restarted = raw, self.restart * raw
        for _ in range(self.steps):
            diffused = onward @ diffused + restarted
        if not self.raw_weight:
            return normalize(diffused)
        return np.hstack([normalize(diffused), self.raw_weight * normalize(raw)])


@dataclass(frozen=True)
class ScikitActiveML:
    """Runs a query strategy of scikit-activeml, with logistic regression."""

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
            indices = strategy.query(open_inputs, known[problem.pool], model, batch_size=count)
            known[problem.pool[indices]] = problem.answer(problem.pool[indices])
        return model.fit(inputs, known).predict(inputs)


@dataclass(frozen=True)
class GraphLearning:
    """Runs an acquisition function of `graphlearning` on a truncated spectrum, without features.

    The library needs a connected graph, so it works on the largest component, with the initial
    nodes that lie there. All other nodes get the class that it predicts most often.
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
        known, pool = (np.isin(nodes, ids).nonzero()[0] for ids in (problem.start, problem.pool))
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
            # One at a time: the library's batches are the top few, which lie side by side.
            for _ in range(count):
                best = acquisition.compute(scores, drawn).argmax()
                acquisition.update(drawn[[best]], None)
                known, drawn = np.append(known, drawn[best]), np.delete(drawn, best)
        predicted = fit()[0][model.predict()]
        predictions = np.full(len(inside), np.bincount(predicted).argmax())
        predictions[nodes] = predicted
        return predictions
