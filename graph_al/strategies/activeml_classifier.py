"""Present a trained classifier's outputs through scikit-activeml's classifier interface."""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray
from skactiveml.base import SkactivemlClassifier

from graph_al.data.task import Floats
from graph_al.utils.errors import UserError


class PrecomputedClassifier(SkactivemlClassifier):
    """Looks up probabilities that were computed beforehand, and cannot be refitted.

    A node is identified by its row of `samples`, so nodes with equal rows share their
    probabilities.
    """

    def __init__(self, samples: NDArray[np.float64], probabilities: Floats) -> None:
        super().__init__(classes=np.arange(probabilities.shape[1]))
        self.samples, self.probabilities, self.classes_ = samples, probabilities, self.classes
        self._index_of = {row.tobytes(): index for index, row in enumerate(samples)}

    def predict_proba(self, X: NDArray[np.float64], **options: Any) -> NDArray[np.float64]:
        """Return the probabilities for `X`. Raise a `UserError` on a row that is not a sample."""
        try:
            rows = self.probabilities[[self._index_of[row.tobytes()] for row in X]].astype(float)
        except KeyError:
            raise _unsupported("asks the classifier about samples that are not nodes") from None
        return rows / rows.sum(axis=1, keepdims=True)

    def predict(self, X: NDArray[np.float64], **options: Any) -> NDArray[np.intp]:
        """Return the likeliest class for each row of `X`."""
        return self.predict_proba(X).argmax(axis=1)

    def predict_freq(self, *arguments: Any, **options: Any) -> NoReturn:
        """Raise a `UserError`, as there are no class frequency estimates."""
        raise _unsupported("needs a classifier that counts labels")

    def fit(self, *arguments: Any, **options: Any) -> NoReturn:
        """Raise a `UserError`, as only the learner trains the classifier."""
        raise _unsupported("retrains the classifier")


def _unsupported(reason: str) -> UserError:
    return UserError(f"This method of scikit-activeml {reason}. Choose another.")
