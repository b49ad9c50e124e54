"""Predict the nodes of any graph that has the fitted blocks and relations."""

from dataclasses import dataclass

from graph_al.bayes.predictors import Predictor
from graph_al.data.decisions import DecisionRule
from graph_al.data.fitted import Fitted
from graph_al.data.graph import Graph, Nodes
from graph_al.data.task import Floats, Task
from graph_al.features.channel_builder import ChannelTransformer
from graph_al.ingest.report import Report
from graph_al.ingest.sentences.zero_shot import HintTransformer
from graph_al.scoring.training_nodes import TrainingNodes


@dataclass
class GraphModel(Fitted):
    """Holds all steps from a graph to its nodes' classes.

    Attributes:
        hints: gives the zero-shot scores, if the classifier was fitted with some.
        cutoffs, class_weights: those of the `DecisionRule`.
        training_nodes: None unless the classifier gains from communities or labelled neighbours.
    """

    channels: ChannelTransformer
    hints: HintTransformer | None
    classifier: Predictor
    cutoffs: Floats
    class_weights: Floats
    training_nodes: TrainingNodes | None = None

    @property
    def rule(self) -> DecisionRule:
        """Return the rule that turns probabilities into classes."""
        return DecisionRule(self.cutoffs, self.class_weights)

    def predict_proba(self, graph: Graph, task: Task, nodes: Nodes, report: Report) -> Floats:
        """Return the nodes' (n, C) probabilities, and note whether labelled nodes were found."""
        channels = self.channels.transform(graph)
        hints = None if self.hints is None else self.hints.transform(graph)
        training = self.training_nodes
        if training is None or (positions := training.find(graph, channels)) is None:
            return task.probabilities(self.classifier.logits(channels, nodes, hints))
        report.notes.append(
            f"The graph has {(positions >= 0).sum():,} of the {len(positions):,} labelled nodes, "
            "so their neighbours and communities count too."
        )
        logits = training.predict_logits(graph, channels, positions, task, hints, nodes)
        return task.probabilities(logits)
