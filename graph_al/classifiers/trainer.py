"""How a classifier is trained, and by which engine.

torch and DGL take seconds to import, so they are left until the reference trainer needs them.
"""

from collections.abc import Callable
from typing import Any, Literal

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat

from graph_al.classifiers.base import ClosedForm, Model
from graph_al.classifiers.gcn import GCNSettings
from graph_al.data.graph import Graph
from graph_al.data.task import Task
from graph_al.features.network_inputs import Norm
from graph_al.presets import conf_default
from graph_al.utils.settings import settings

# The callable takes the numbers of features and of classes, and returns a `Classifier`.
AnyClassifier = ClosedForm | Callable[[int, int], Any]
Engine = Literal["compiled", "dgl", "closed_form"]


@settings
class Trainer:
    engine: Literal["auto", "dgl"]
    epochs_per_query: NonNegativeInt
    final_epochs: NonNegativeInt
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat
    feature_norm: Norm
    centre_features: bool
    cutoff: Literal["best_f1", "half"] = conf_default("trainer", "default", "cutoff")

    def start(self, classifier: AnyClassifier, graph: Graph, task: Task, seed: int) -> Model:
        """An untrained model. One seed gives the same initial weights under both engines."""
        if isinstance(classifier, ClosedForm):
            return classifier.start(graph, task)
        from graph_al.classifiers.compiled.engine import CompiledGCN

        width, scaling = graph.features.shape[1], (self.feature_norm, self.centre_features)
        arguments = (graph, task, scaling, self.learning_rate, self.weight_decay, seed)
        if self.engine == "auto" and (plain := GCNSettings.of(classifier)):
            return CompiledGCN(plain.start(width, task, seed), *arguments)
        from graph_al.classifiers.gnn.base import build_network
        from graph_al.classifiers.gnn.gcn import GCN
        from graph_al.classifiers.gnn.torch_model import TorchModel

        module = build_network(classifier, width, task.num_classes, seed)
        if isinstance(module, GCN):
            module.suit(task)
        if self.engine == "auto" and type(module) is GCN:
            return CompiledGCN(module.as_start(), *arguments)
        return TorchModel(module, *arguments)

    def engine_for(self, classifier: AnyClassifier) -> Engine:
        """Which engine will serve. This also checks the classifier's settings."""
        if isinstance(classifier, ClosedForm):
            return "closed_form"
        if self.engine == "auto" and GCNSettings.of(classifier):
            return "compiled"
        from graph_al.classifiers.gnn.base import build_network
        from graph_al.classifiers.gnn.gcn import GCN

        is_gcn = type(build_network(classifier, 2, 2, seed=0)) is GCN
        return "compiled" if is_gcn and self.engine == "auto" else "dgl"
