"""The baseline: entropy sampling with the reference GCN, trained on the whole graph."""

import numpy as np
import torch

from graph_al.classifiers.base import seeded_torch
from graph_al.classifiers.reference import dense_inputs, looped_graph
from graph_al.data.dataset import LabelledGraph
from graph_al.simulation import Setup


def textbook_run(setup: Setup, data: LabelledGraph, seed: int) -> float:
    """The micro-F1 of one run. Every epoch and every prediction passes over all nodes."""
    trainer, test = setup.trainer, setup.test_nodes(data)
    blocks = [data.graph.derived(looped_graph)] * 2
    features = data.graph.derived(dense_inputs, trainer.feature_norm, trainer.centre_features)
    classes = torch.from_numpy(data.labels.argmax(axis=1))
    pool = setup.protocol.split(data, test, seed).pool
    labelled: list[int] = []

    def train(epochs: int) -> None:
        model.train()
        for _ in range(epochs):
            optimiser.zero_grad()
            logits = model(blocks, features)[labelled]
            torch.nn.functional.cross_entropy(logits, classes[labelled]).backward()
            optimiser.step()

    @torch.no_grad()
    def predict() -> torch.Tensor:
        return model.eval()(blocks, features).softmax(dim=1)

    assert callable(setup.classifier)
    with seeded_torch(seed):
        model = setup.classifier(features.shape[1], data.task.num_classes)
        optimiser = torch.optim.Adam(
            model.parameters(), trainer.learning_rate, weight_decay=trainer.weight_decay
        )
        for _ in range(setup.budget.labels(data.task.num_classes)):
            place = int(torch.special.entr(predict()).sum(dim=1)[pool].argmax())
            labelled.append(int(pool[place]))
            pool = np.delete(pool, place)
            train(trainer.epochs_per_query)
        train(trainer.final_epochs)
    return data.task.score(predict().numpy()[test], data.labels[test])["micro_f1"]
