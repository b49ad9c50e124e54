"""Run scikit-activeml's pool strategies, such as BADGE, on the learner's classifier."""

import inspect
from importlib import import_module
from typing import Any

import numpy as np
from pydantic import PositiveInt

from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Task
from graph_al.strategies.base import Strategy, View
from graph_al.strategies.sampling import sample
from graph_al.utils.errors import UserError, unknown_name
from graph_al.utils.settings import settings

# Each argument that takes a classifier, with the flag that says whether to refit it.
_CLASSIFIER_ARGUMENTS = {"clf": "fit_clf", "estimator": "fit_estimator"}


@settings
class ActiveML(Strategy):
    """Delegates each query to a pool strategy of scikit-activeml.

    The method's samples are the classifier's representations of the labelled nodes and of the
    candidates, and its probabilities are the classifier's. BADGE (Ash et al., 2020) runs this way.

    Attributes:
        method: the name of a class in `skactiveml.pool`.
        options: the arguments of that class's constructor.
        candidates: how many pool nodes are drawn at random and offered at each query.
    """

    method: str
    options: dict[str, Any]
    candidates: PositiveInt

    supports_multilabel = False

    def check(self, graph: Graph, task: Task) -> None:
        """Raise a `UserError` if the task is multi-label or the method cannot be used."""
        super().check(graph, task)
        self._classifier_argument(self._build_method(0))

    def select(self, view: View, count: int) -> Nodes:
        """Return the method's picks among a random sample of the pool."""
        from graph_al.strategies.activeml_classifier import PrecomputedClassifier

        drawn = sample(view.rng, view.pool, max(self.candidates, count))
        nodes = np.concatenate([view.labelled, drawn])
        samples = view.representation()[nodes].astype(float)
        labels = np.append(view.answers.argmax(axis=1), np.full(len(drawn), np.nan))
        method, models = self._build_method(int(view.rng.integers(2**31))), {}
        if argument := self._classifier_argument(method):
            classifier = PrecomputedClassifier(samples, view.probabilities()[nodes])
            models = {argument: classifier, _CLASSIFIER_ARGUMENTS[argument]: False}
        try:
            picks = nodes[method.query(samples, labels, batch_size=count, **models)]
        except (TypeError, ValueError) as error:
            raise UserError(f"{self.method} cannot make this query. {error}") from error
        # Some methods repeat a pick when samples are equal, so fill up with other candidates.
        return np.array(list(dict.fromkeys([*picks[np.isin(picks, drawn)], *drawn]))[:count])

    def _build_method(self, seed: int) -> Any:
        """Instantiate the method. Raise a `UserError` if it is missing or rejects the options."""
        try:
            pool, base = import_module("skactiveml.pool"), import_module("skactiveml.base")
        except ImportError as error:
            raise UserError(
                f"{self.method} needs scikit-activeml, which the extra activeml brings: "
                "pip install scikit-activeml"
            ) from error
        methods = {
            name: cls
            for name, cls in vars(pool).items()
            if isinstance(cls, type) and issubclass(cls, base.SingleAnnotatorPoolQueryStrategy)
        }
        if self.method not in methods:
            raise unknown_name("method of scikit-activeml", self.method, methods)
        try:
            return methods[self.method](random_state=seed, **self.options)
        except TypeError as error:
            raise UserError(f"Bad strategy.options for {self.method}: {error}") from error

    def _classifier_argument(self, method: Any) -> str | None:
        """Return the argument by which `method.query` takes a classifier, if it needs one.

        Raises:
            UserError: if the method needs another kind of model, such as an ensemble.
        """
        parameters = inspect.signature(method.query).parameters.values()
        needed = {arg.name for arg in parameters if arg.default is arg.empty} - {"X", "y"}
        if unsupported := needed - set(_CLASSIFIER_ARGUMENTS):
            raise UserError(
                f"{self.method} needs a separate model ({min(unsupported)}), and can be given only "
                "the trained classifier. Choose another method."
            )
        return min(needed, default=None)
