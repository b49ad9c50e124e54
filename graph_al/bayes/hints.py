"""Guesses at the classes from their names, and how far the answers bear them out."""

from collections.abc import Iterable

import numpy as np
from scipy.special import expit

from graph_al.bayes.kernel_variances import Doubles
from graph_al.data.blocks import Block
from graph_al.data.graph import Graph
from graph_al.data.task import Floats
from graph_al.features.embedding import centred, propagate

# Before any answer, the names mean nothing with even odds, and else their weight is about this.
_EXPECTED, _DOUBT = 0.3, 0.15


def hints_from(graph: Graph, blocks: Iterable[Block], classes: Floats) -> Floats:
    """Return (N, C) scores: how like each class a node's texts are, and those around it.

    Args:
        graph: the nodes and their edges.
        blocks: embeddings of their texts.
        classes: (C, F) embeddings of the classes' names by the same model; zeros for no guess.
    """
    scores = np.zeros((len(graph), len(classes)), np.float32)
    for block in blocks:
        scores += block.placed(_standardised(block.values @ classes.T), len(graph))
    return _standardised(propagate(graph, scores, restart=0.1, steps=10))


def hint_weight(hints: Floats, duals: Doubles, targets: Doubles) -> float:
    """Its posterior mean. `duals` are the answers' hints times the inverse of their covariance."""
    precision, pull = np.vdot(duals, hints), np.vdot(duals, targets)
    spread = 1 / (precision + _DOUBT**-2)
    mean = spread * (pull + _EXPECTED / _DOUBT**2)
    log_odds = (mean**2 / spread - (_EXPECTED / _DOUBT) ** 2 + np.log(spread / _DOUBT**2)) / 2
    return float(max(mean, 0) * expit(log_odds))


def _standardised(scores: Floats) -> Floats:
    scores = centred(scores)
    return scores / np.maximum(scores.std(axis=0), np.float32(1e-6))
