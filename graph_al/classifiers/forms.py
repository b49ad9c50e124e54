"""Distinguish the forms in which a classifier may be given, without importing torch or sklearn."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, Protocol, runtime_checkable

from graph_al.classifiers.base import Estimator, EstimatorFactory
from graph_al.utils.errors import UserError


@runtime_checkable
class ScikitClassifier(Protocol):
    """Stands for any object that follows scikit-learn's conventions."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the classifier's settings."""

    def fit(self, features: Any, classes: Any, /) -> Any:
        """Train the classifier on rows of features and their classes."""


# The callable is a subclass of `Estimator` or of a scikit-learn classifier, or it builds a torch
# module from the numbers of features and of classes. Each may be wrapped in `functools.partial`.
AnyClassifier = EstimatorFactory | ScikitClassifier | Callable[..., Any]
Form = Literal["factory", "estimator", "scikit", "network"]


def classifier_form(classifier: Any) -> Form:
    """Return which kind of classifier this is, or raise a `UserError` if it is none."""
    target = _unwrap(classifier)
    if isinstance(target, type) and issubclass(target, Estimator):
        return "estimator"
    if issubclass(target if isinstance(target, type) else type(target), EstimatorFactory):
        return "factory"
    is_from_scikit = str(getattr(target, "__module__", "")).startswith("sklearn.")
    if isinstance(target, ScikitClassifier) or is_from_scikit:
        return "scikit"
    if hasattr(target, "forward") and not isinstance(target, type):
        name = classifier_name(classifier)
        raise UserError(
            f"Pass the class {name}, or functools.partial({name}, ...), and not an instance: "
            "each run builds the module from its seed."
        )
    if not callable(target):
        raise UserError(
            f"A {type(target).__name__} is not a classifier. Give a built-in one's name, a torch "
            "module's class, a scikit-learn classifier or a subclass of graph_al.Estimator."
        )
    return "network"


def classifier_name(classifier: Any) -> str:
    """Return the name of the classifier's class or function, for messages."""
    target = _unwrap(classifier)
    return getattr(target, "__name__", type(target).__name__)


def _unwrap(classifier: Any) -> Any:
    return classifier.func if isinstance(classifier, partial) else classifier
