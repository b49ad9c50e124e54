"""Build the estimator for any form of classifier, and choose the engine that trains it.

torch and DGL take seconds to import, so they are left until a network needs them.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat

from graph_al.classifiers.base import Estimator, EstimatorFactory
from graph_al.classifiers.gcn import gcn_settings
from graph_al.classifiers.network import Network, NetworkEstimator
from graph_al.data.graph import Graph
from graph_al.data.task import Floats, Task
from graph_al.features.network_inputs import Norm
from graph_al.utils.settings import settings

# The callable is a subclass of `Estimator`, or builds a torch module from the numbers of features
# and of classes. Either may be wrapped in `functools.partial`.
AnyClassifier = EstimatorFactory | Callable[..., Any]
Engine = Literal["compiled", "dgl", "closed_form"]


@settings
class Trainer:
    """Holds the settings by which neural networks are trained; `conf/trainer` explains them."""

    engine: Literal["auto", "dgl"]
    epochs_per_query: NonNegativeInt
    final_epochs: NonNegativeInt
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat
    feature_norm: Norm
    centre_features: bool
    cutoff: Literal["best_f1", "half"]

    def build_estimator(
        self, classifier: AnyClassifier, graph: Graph, task: Task, seed: int, hints: Floats | None
    ) -> Estimator:
        """Return the classifier as an estimator that is not yet fitted."""
        if isinstance(classifier, EstimatorFactory):
            return classifier.build(graph, task, seed, hints)
        if _is_estimator_class(classifier):
            return classifier(graph, task, seed, hints)
        initialise = partial(self.build_network, classifier, graph, task, seed)
        epochs = self.epochs_per_query, self.final_epochs
        return NetworkEstimator(graph, task, seed, initialise, *epochs)

    def build_network(self, classifier: Any, graph: Graph, task: Task, seed: int) -> Network:
        """Return an untrained network. A seed gives the same initial weights in both engines."""
        scaling = self.feature_norm, self.centre_features
        arguments = graph, task, scaling, self.learning_rate, self.weight_decay, seed
        if self.engine == "auto" and (options := gcn_settings(classifier)):
            from graph_al.classifiers.compiled.engine import CompiledGCN

            return CompiledGCN(options, *arguments)

        from graph_al.classifiers.gnn.torch_model import TorchModel

        return TorchModel(classifier, *arguments)

    def engine_for(self, classifier: AnyClassifier) -> Engine:
        """Return the engine that will train the classifier.

        Raises:
            UserError: if one of the classifier's settings is invalid.
        """
        if isinstance(classifier, EstimatorFactory) or _is_estimator_class(classifier):
            return "closed_form"
        if self.engine == "auto" and gcn_settings(classifier):
            return "compiled"

        from graph_al.classifiers.gnn.base import build_module

        build_module(classifier, 2, 2, seed=0)
        return "dgl"


def _is_estimator_class(classifier: Any) -> bool:
    target = classifier.func if isinstance(classifier, partial) else classifier
    return isinstance(target, type) and issubclass(target, Estimator)
