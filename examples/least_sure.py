"""A strategy from outside the package. From the repository's root:

python -m graph_al --config-dir examples/conf -m strategy=least_sure,entropy,age
pytest examples
"""

import numpy as np

from graph_al import Strategy, View


class LeastSure(Strategy):
    """Asks for the nodes whose likeliest class is least likely."""

    supports_multilabel = False

    def select(self, view: View, count: int) -> np.ndarray:
        confidence = view.probabilities()[view.pool].max(axis=1)
        return view.best(-confidence, count)
