"""How a classifier is trained, and by which engine."""

from typing import Literal

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, ValidationError

from graph_al.classifiers.base import Classifier, ClassifierFactory, Model, seeded_torch
from graph_al.classifiers.diffusion import Diffusion
from graph_al.classifiers.engine import CompiledGCN
from graph_al.classifiers.gcn import GCN
from graph_al.classifiers.inputs import Norm
from graph_al.classifiers.reference import ReferenceModel
from graph_al.data.graph import Graph
from graph_al.data.task import Task
from graph_al.errors import UserError
from graph_al.settings import explain, settings

AnyClassifier = Diffusion | ClassifierFactory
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

    def start(self, classifier: AnyClassifier, graph: Graph, task: Task, seed: int) -> Model:
        """An untrained model. One seed gives the same initial weights under both engines."""
        if isinstance(classifier, Diffusion):
            return classifier.start(graph, task)
        module = _build(classifier, graph.features.shape[1], task.num_classes, seed)
        scaling = (self.feature_norm, self.centre_features)
        arguments = (graph, task, scaling, self.learning_rate, self.weight_decay, seed)
        if self.engine == "auto" and type(module) is GCN:
            return CompiledGCN(module, *arguments)
        return ReferenceModel(module, *arguments)

    def engine_for(self, classifier: AnyClassifier) -> Engine:
        """Which engine will serve. This also checks the classifier's settings."""
        if isinstance(classifier, Diffusion):
            return "closed_form"
        is_gcn = type(_build(classifier, 2, 2, seed=0)) is GCN
        return "compiled" if is_gcn and self.engine == "auto" else "dgl"


def _build(classifier: ClassifierFactory, features: int, classes: int, seed: int) -> Classifier:
    try:
        with seeded_torch(seed):
            return classifier(features, classes)
    except ValidationError as error:
        raise UserError(f"Bad classifier setting: {explain(error)}") from error
