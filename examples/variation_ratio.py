"""A strategy that samples from the classifier. From the repository's root:

python -m graph_al --config-dir examples/conf -m strategy=variation_ratio,entropy
"""

from dataclasses import dataclass

import numpy as np

from graph_al import Strategy, View


@dataclass(frozen=True)
class VariationRatio(Strategy):
    """Asks for the nodes on whose class the fewest sampled predictions agree."""

    samples: int = 20
    requires = ("sample",)  # a classifier that cannot sample is refused at start-up
    supports_multilabel = False

    def select(self, view: View, count: int) -> np.ndarray:
        predicted = view.model.sample(self.samples)[:, view.pool].argmax(axis=2)
        shares = (predicted[..., None] == np.arange(view.task.num_classes)).mean(axis=0)
        return view.best(1 - shares.max(axis=1), count)
