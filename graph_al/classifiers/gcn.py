"""The GCN as the compiled engine needs it: settings and first weights, without importing torch."""

from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import PositiveInt

from graph_al.data.task import Floats, Task
from graph_al.presets import checked_call
from graph_al.utils.settings import DropRate, settings

Bias = Literal["multilabel", "always", "never"]
_MANTISSA = 2**24


class Start(NamedTuple):
    """An untrained GCN: (F, H) and (H, C) weights. Its bias starts at zero."""

    first: Floats
    second: Floats
    learns_bias: bool
    dropout: float


def gcn(features: int, classes: int, **options: Any) -> Any:
    """Return a `graph_al.classifiers.gnn.gcn.GCN`. The compiled engine never calls this."""
    from graph_al.classifiers.gnn.gcn import GCN

    return GCN(features, classes, **options)


@settings
class GCNSettings:
    hidden: PositiveInt
    dropout: DropRate
    bias: Bias = "multilabel"

    @classmethod
    def of(cls, classifier: Any) -> "GCNSettings | None":
        """The checked settings, if the classifier is `gcn` as its config builds it."""
        if isinstance(classifier, partial) and classifier.func is gcn:
            return checked_call("classifier", cls, classifier.keywords)
        return None

    def start(self, features: int, task: Task, seed: int) -> Start:
        """The weights that the module would draw, since torch too uses a Mersenne Twister."""
        twister = np.random.RandomState(seed % 2**32)
        first = _glorot(features, self.hidden, twister)
        second = _glorot(self.hidden, task.num_classes, twister)
        return Start(first, second, learns_bias(self.bias, task), self.dropout)


def learns_bias(bias: Bias, task: Task) -> bool:
    return task.multilabel if bias == "multilabel" else bias == "always"


def _glorot(inputs: int, outputs: int, twister: np.random.RandomState) -> Floats:
    bound = np.float32(np.sqrt(6 / (inputs + outputs)))
    draws = twister.randint(0, _MANTISSA, (inputs, outputs), np.int32).astype(np.float32)
    return draws * (2 * bound / _MANTISSA) - bound
