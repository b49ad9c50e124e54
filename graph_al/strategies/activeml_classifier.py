"""A trained classifier's outputs, as scikit-activeml expects a classifier to give them."""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray
from skactiveml.base import SkactivemlClassifier

from graph_al.data.task import Floats
from graph_al.utils.errors import UserError


class Trained(SkactivemlClassifier):
    """It knows a node by its row of `samples`. Nodes with equal rows share their probabilities."""

    def __init__(self, samples: NDArray[np.float64], probabilities: Floats) -> None:
        super().__init__(classes=np.arange(probabilities.shape[1]))
        self.samples, self.probabilities, self.classes_ = samples, probabilities, self.classes
        self._place_of = {row.tobytes(): place for place, row in enumerate(samples)}

    def predict_proba(self, X: NDArray[np.float64], **options: Any) -> NDArray[np.float64]:
        try:
            rows = self.probabilities[[self._place_of[row.tobytes()] for row in X]].astype(float)
        except KeyError:
            raise _refusal("asks the classifier about samples that are no nodes") from None
        return rows / rows.sum(axis=1, keepdims=True)

    def predict(self, X: NDArray[np.float64], **options: Any) -> NDArray[np.intp]:
        return self.predict_proba(X).argmax(axis=1)

    def predict_freq(self, *arguments: Any, **options: Any) -> NoReturn:
        raise _refusal("needs a classifier that counts labels")

    def fit(self, *arguments: Any, **options: Any) -> NoReturn:
        raise _refusal("trains the classifier anew")


def _refusal(reason: str) -> UserError:
    return UserError(f"This method of scikit-activeml {reason}. Choose another.")
