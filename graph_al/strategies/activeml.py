"""The pool strategies of scikit-activeml, such as BADGE, on the job's own classifier."""

import inspect
from importlib import import_module
from typing import Any

import numpy as np
from pydantic import PositiveInt

from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Task
from graph_al.strategies.base import Strategy, View
from graph_al.strategies.sampling import sample
from graph_al.utils.errors import UserError, unknown
from graph_al.utils.settings import settings

_CLASSIFIER_ARGUMENTS = {"clf": "fit_clf", "estimator": "fit_estimator"}


@settings
class ActiveML(Strategy):
    """`method` is a class of `skactiveml.pool`, and `options` are its constructor's arguments.

    Its samples are the classifier's representations of the answered nodes and of `candidates` pool
    nodes, and its probabilities are the classifier's.
    """

    method: str
    options: dict[str, Any]
    candidates: PositiveInt

    supports_multilabel = False

    def check(self, graph: Graph, task: Task) -> None:
        super().check(graph, task)
        self._classifier_argument(self._built(0))

    def select(self, view: View, count: int) -> Nodes:
        from graph_al.strategies.activeml_classifier import Trained

        drawn = sample(view.rng, view.pool, max(self.candidates, count))
        nodes = np.concatenate([view.labelled, drawn])
        samples = view.representation()[nodes].astype(float)
        labels = np.append(view.answers.argmax(axis=1), np.full(len(drawn), np.nan))
        method, models = self._built(int(view.rng.integers(2**31))), {}
        if argument := self._classifier_argument(method):
            trained = Trained(samples, view.probabilities()[nodes])
            models = {argument: trained, _CLASSIFIER_ARGUMENTS[argument]: False}
        try:
            picks = nodes[method.query(samples, labels, batch_size=count, **models)]
        except (TypeError, ValueError) as error:
            raise UserError(f"{self.method} cannot make this query. {error}") from error
        # Where samples are equal, some of its methods repeat a pick.
        return np.array(list(dict.fromkeys([*picks[np.isin(picks, drawn)], *drawn]))[:count])

    def _built(self, seed: int) -> Any:
        try:
            pool, base = import_module("skactiveml.pool"), import_module("skactiveml.base")
        except ImportError as error:
            raise UserError(
                f"{self.method} needs scikit-activeml, which the extra activeml brings: "
                "pip install scikit-activeml"
            ) from error
        methods = {
            name: own
            for name, own in vars(pool).items()
            if isinstance(own, type) and issubclass(own, base.SingleAnnotatorPoolQueryStrategy)
        }
        if self.method not in methods:
            raise unknown("method of scikit-activeml", self.method, methods)
        try:
            return methods[self.method](random_state=seed, **self.options)
        except TypeError as error:
            raise UserError(f"Bad strategy.options for {self.method}: {error}") from error

    def _classifier_argument(self, method: Any) -> str | None:
        parameters = inspect.signature(method.query).parameters.values()
        needed = {own.name for own in parameters if own.default is own.empty} - {"X", "y"}
        if others := needed - set(_CLASSIFIER_ARGUMENTS):
            raise UserError(
                f"{self.method} needs a model of its own ({min(others)}), and can be given only "
                "the trained classifier. Choose another method."
            )
        return min(needed, default=None)
