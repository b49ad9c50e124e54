"""What a training depends on: as a record for the policy's file, and as a key for the cache."""

from dataclasses import fields, is_dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from graph_al.data.dataset import LabelledGraph
from graph_al.policy_training.sources import GRAPH_SELECTORS, SourceGraphs
from graph_al.simulation.run import Setup
from graph_al.utils.array_cache import digest
from graph_al.utils.fingerprint import fingerprint

SCORING_ONLY = ("score_on", "early_stopping")  # of the protocol: they change no training


def training_record(method: Any, setup: Setup) -> dict[str, Any]:
    """The settings, less those that name graphs or only concern how a job's runs are scored."""
    record = {"method": type(method).__name__, **_plain(method), "setup": _plain(setup)}
    for key in SCORING_ONLY:
        del record["setup"]["protocol"][key]
    return {key: value for key, value in record.items() if key not in GRAPH_SELECTORS}


def training_key(method: Any, setup: Setup, graphs: SourceGraphs, *further: Any) -> str:
    """Identifies the settings, their code, and all that training can see of the graphs."""
    seen = [[_without_test_labels(data, setup) for data in role] for role in graphs]
    return fingerprint([training_record(method, setup), seen, *further])


def _without_test_labels(data: LabelledGraph, setup: Setup) -> str:
    test = setup.test_nodes(data)
    labels = np.delete(data.labels, test, axis=0)
    return digest(data.name, data.graph.content_key, labels, test, data.split_key)


def _plain(value: Any) -> Any:
    if isinstance(value, partial):
        return [_plain(value.func), _plain(value.keywords)]
    if is_dataclass(value) and not isinstance(value, type):
        own = {each.name: getattr(value, each.name) for each in fields(value)}
        return _plain({"_target_": type(value), **own})
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if callable(value):
        named = value if hasattr(value, "__qualname__") else type(value)
        return f"{named.__module__}.{named.__qualname__}"
    return str(value) if isinstance(value, Path) else value
