"""Configure the GCN without importing torch, which the compiled engine does not need."""

from functools import partial
from typing import Any

from pydantic import PositiveInt

from graph_al.classifiers.network import Bias
from graph_al.presets import build_from_settings
from graph_al.utils.settings import DropRate, settings


def gcn(features: int, classes: int, **options: Any) -> Any:
    """Build the GCN as a torch module. The compiled engine reads only the options."""
    from graph_al.classifiers.gnn.gcn import GCN

    return GCN(features, classes, **options)


@settings
class GCNSettings:
    """Holds the checked options of `gcn`."""

    hidden: PositiveInt
    dropout: DropRate
    bias: Bias


def gcn_settings(classifier: Any) -> GCNSettings | None:
    """Return the classifier's checked settings if it is `gcn`, and otherwise None."""
    if isinstance(classifier, partial) and classifier.func is gcn:
        return build_from_settings("classifier", GCNSettings, classifier.keywords)
    return None
