"""Convert a scikit-learn classifier, pipelines included, to plain data and back."""

import re
import sys
from collections.abc import Callable, Mapping
from functools import partial
from inspect import signature
from typing import Any

import numpy as np

from graph_al.classifiers.scikit import check_scikit_classifier
from graph_al.presets import build_from_settings
from graph_al.utils.errors import UserError


def is_scikit(target: Any) -> bool:
    """Return whether this is a class of scikit-learn estimators, or `make_pipeline`."""
    if "sklearn" not in sys.modules:  # it is slow to import, and any such target has done so
        return False
    from sklearn.base import BaseEstimator
    from sklearn.pipeline import make_pipeline

    return (
        issubclass(target, BaseEstimator) if isinstance(target, type) else target is make_pipeline
    )


def serialise_scikit(value: Any, dotted_path: Callable[[Any], str]) -> Any:
    """Replace each estimator in `value` with its `_target_` and its changed settings."""
    if is_scikit(type(value)):
        defaults = signature(type(value)).parameters
        value = {"_target_": dotted_path(type(value))} | {
            key: setting
            for key, setting in value.get_params(deep=False).items()
            if key not in defaults or repr(setting) != repr(defaults[key].default)
        }
    if isinstance(value, Mapping):
        return {key: serialise_scikit(item, dotted_path) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [serialise_scikit(item, dotted_path) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def build_scikit(config: Mapping[str, Any], import_target: Callable[[str], Any]) -> Any:
    """Build a stored classifier.

    Raises:
        UserError: if it is no classifier, names anything but estimators, or has a `memory`.
    """

    def build(value: Any) -> Any:
        if isinstance(value, list):
            return [build(item) for item in value]
        if not isinstance(value, Mapping):
            return value
        if "_target_" not in value:  # JSON turns the keys of `class_weight` into text
            return {int(k) if re.fullmatch(r"\d+", k) else k: build(v) for k, v in value.items()}
        if not is_scikit(make := import_target(value["_target_"])):
            raise UserError(f"{value['_target_']} is not a class of scikit-learn estimator.")
        if value.get("memory") is not None:
            raise UserError("A project's pipeline cannot have a memory, which would load pickles.")
        settings = {key: build(item) for key, item in value.items() if key != "_target_"}
        for key, parameter in signature(make).parameters.items():
            if isinstance(parameter.default, tuple) and isinstance(settings.get(key), list):
                settings[key] = tuple(settings[key])
        steps = settings.pop("_args_", []) if not isinstance(make, type) else []
        return build_from_settings("classifier", partial(make, *steps), settings)

    classifier = build(config)
    check_scikit_classifier(classifier)
    return classifier
