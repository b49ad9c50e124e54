"""Refusing a mistyped experiment before any slow import, and before any data is read."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from omegaconf import DictConfig, OmegaConf

from graph_al.presets import build, flatten, names, read
from graph_al.reproduce.comparison import CONSTANT, Comparison, Sweep
from graph_al.utils.errors import UserError, unknown


def options(group: str) -> list[str]:
    """Those of the package, and the user's own from --config-dir."""
    return GlobalHydra.instance().config_loader().get_group_options(group)


def check_whole_number(key: str, value: Any, least: int) -> None:
    if type(value) is not int or value < least:
        raise UserError(f"Bad setting: {key}={value!r}: give a whole number from {least} up.")


def check_experiment(name: str, config: DictConfig) -> None:
    """Its keys, their types, and the names of its datasets, methods and classifiers."""
    if "_target_" not in config:
        raise UserError(
            f"Begin the experiment {name} with this line: defaults: [shared/comparison, _self_]"
        )
    if missing := sorted(OmegaConf.missing_keys(config)):
        key = missing[0].removeprefix("experiment.")
        raise UserError(f"The experiment {name} needs a value for {key}: set experiment.{key}.")
    if "figure" not in config:  # no comparison
        return
    experiment = build("experiment", OmegaConf.merge(config, {"figure": None}))
    if isinstance(experiment, Comparison) and not isinstance(experiment, Sweep):
        _check_names(experiment)


def check_job_settings(settings: Mapping[str, Any]) -> None:
    """A setting that is a number, or true or false, wherever it stands has to stay one."""
    for key, value in settings.items():
        group, _, inner = key.partition(".")
        if set(options(group)) != set(names(group)):  # the user's own may give it another meaning
            continue
        presets = (dict(flatten(read(group, name))) for name in names(group))
        kinds = {_kind(preset[inner]) for preset in presets if inner in preset}
        if len(kinds) == 1 and (kind := kinds.pop()) and _kind(value) != kind:
            raise UserError(f"Bad {group} setting: {inner}={value!r}: give {kind}.")


def _kind(value: Any) -> str:
    return "true or false" if isinstance(value, bool) else "a number" * isinstance(value, Real)


def _check_names(experiment: Comparison) -> None:
    known = {group: options(group) for group in ("dataset", "strategy", "classifier", "oracle")}
    for place in experiment.grid():
        for word in place.overrides:
            group, _, option = word.partition("=")
            if group in known and option not in known[group]:
                raise unknown(group, option, {*known[group], *_variants(experiment, group)})
    methods = {*experiment.methods, *experiment.variants, *known["strategy"], CONSTANT}
    for method in (*experiment.own_names, *experiment.baselines):
        if method not in methods:
            raise unknown("method", method, methods)


def _variants(experiment: Comparison, group: str) -> list[str]:
    return [
        name
        for name, words in experiment.variants.items()
        if any(word.startswith(f"{group}=") for word in words)
    ]
