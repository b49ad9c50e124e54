"""From latent scores to probabilities that mean what they say."""

import numpy as np
from scipy.special import log_softmax, logit

from graph_al.bayes.belief import Belief
from graph_al.data.graph import Nodes
from graph_al.data.task import Floats

_SHARPNESSES = np.geomspace(0.2, 8, 81)
# What we expect before any answer, where edges join unlike nodes and where they join like ones,
# and the deviation of its logarithm.
_EXPECTED, _DOUBT = (1.3, 2.4), 0.2
_MANY_SCORES = 200_000  # beyond this, trying every sharpness at once takes gigabytes
_ROWS_AT_ONCE = 4096
_SUREST = 0.995  # a linear model's probabilities can leave [0, 1]


def calibrated_logits(belief: Belief, nodes: Nodes) -> Floats:
    logits = np.empty((len(nodes), belief.task.num_classes), np.float32)
    sharpness = np.float32(0 if belief.task.multilabel else _sharpness(belief))
    for first in range(0, len(nodes), _ROWS_AT_ONCE):
        part = slice(first, first + _ROWS_AT_ONCE)
        vectors = belief.vectors(nodes[part])
        scores = vectors @ belief.posterior.weights
        if belief.task.multilabel:
            logits[part] = logit(np.clip(belief.label_chances(scores), 1 - _SUREST, _SUREST))
        else:
            deviations = np.sqrt(belief.variances(vectors) + belief.basis.noise)
            logits[part] = scores * (sharpness / deviations)[:, None]
    return logits


def _sharpness(belief: Belief) -> float:
    """The factor on the standard scores that best predicts each answer from all the others."""
    rows, noise = belief.vectors(belief.nodes), belief.basis.noise
    leverages = np.minimum(belief.variances(rows) / noise, 0.999)[:, None]
    left_out = rows @ belief.posterior.weights - leverages * belief.targets
    standard = left_out / np.sqrt(noise * (1 - leverages))
    expected = np.interp(belief.homophily, (0, 1), _EXPECTED)
    groups = np.array_split(_SHARPNESSES, len(_SHARPNESSES) if standard.size > _MANY_SCORES else 1)
    fits = np.concatenate(
        [
            log_softmax(group[:, None, None] * standard, axis=2)[:, belief.answers].sum(axis=1)
            for group in groups
        ]
    )
    return _SHARPNESSES[np.argmax(fits - np.square(np.log(_SHARPNESSES / expected) / _DOUBT) / 2)]
