"""Builds components by name from the YAML files in `conf/`, without a running Hydra application.

A group is a subfolder of `conf/`, such as `strategy`. A preset is one of its files.
"""

import inspect
import os
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any

from omegaconf import DictConfig, OmegaConf

from graph_al.utils.dgl_import import prepare_dgl_import
from graph_al.utils.errors import UserError, unknown_name
from graph_al.utils.files import CONF

JOB_GROUPS = ("dataset", "classifier", "strategy", "trainer", "budget", "protocol", "oracle")


def _read_omp_threads() -> int | None:
    """Return the outermost count in OMP_NUM_THREADS, such as 4 of "4,2", or None if it has none."""
    first = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return (int(first) or None) if first.isdecimal() else None


OmegaConf.register_new_resolver("omp_threads", _read_omp_threads, replace=True)


def list_presets(group: str) -> list[str]:
    """Return the sorted names of a group's presets."""
    return sorted(path.stem for path in (CONF / group).glob("*.yaml"))


def preset(group: str, name: str, /, **overrides: Any) -> Any:
    """Build the component that `conf/<group>/<name>.yaml` describes.

    Args:
        group: the kind of component, such as "strategy", "classifier" or "dataset".
        name: the preset's name, such as "age".
        overrides: settings that replace those in the file.

    Returns:
        An instance of the file's `_target_`.

    Raises:
        UserError: if there is no such preset, or a setting is unknown or invalid.
    """
    return build_component(
        group, OmegaConf.merge(read_preset(group, require_preset(group, name)), overrides)
    )


def require_preset(group: str, name: str) -> str:
    """Return `name`. Raise a UserError if the group has no preset of that name."""
    if name not in list_presets(group):
        raise unknown_name(group, name, list_presets(group))
    return name


@cache
def read_preset(group: str, name: str) -> DictConfig:
    """Read a preset's config, merged over those that its `defaults` list names.

    The result is cached and shared, so callers must not change it.
    """
    config = DictConfig(OmegaConf.load(CONF / group / f"{name}.yaml"))
    parents = [
        read_preset(group, parent) for parent in config.pop("defaults", []) if parent != "_self_"
    ]
    return DictConfig(OmegaConf.merge(*parents, config))


def flatten(tree: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each leaf value of a nested config with its dotted key."""
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def build_component(group: str, config: Mapping[Any, Any] | Any) -> Any:
    """Instantiate a config's `_target_` with Hydra. A bad setting raises a UserError.

    A classifier that still needs the graph's sizes becomes a partial, with or without `_partial_`.
    """
    from hydra.errors import InstantiationException
    from hydra.utils import instantiate

    try:
        if group != "classifier" or "_target_" not in config:
            return instantiate(config, _convert_="all")
        if not str(config["_target_"]).startswith("graph_al."):
            prepare_dgl_import()
        factory = instantiate(config, _convert_="all", _partial_=True)
        is_partial = config.get("_partial_") or _needs_arguments(factory)
        return factory if is_partial else build_from_settings(group, factory, {})
    except InstantiationException as error:
        raise _bad_setting_error(group, error.__cause__ or error) from error


def build_from_settings(
    group: str, factory: Callable[..., Any], settings: Mapping[str, Any]
) -> Any:
    """Return `factory(**settings)`. A bad setting raises a UserError.

    The settings are passed as plain data: a `_target_` among them is never instantiated.
    """
    try:
        return factory(**settings)
    except (TypeError, ValueError) as error:
        raise _bad_setting_error(group, error) from error


def _needs_arguments(factory: Any) -> bool:
    """Return whether a partial builds a torch module, or lacks a positional argument."""
    try:
        parameters = inspect.signature(factory).parameters.values()
    except ValueError:  # an unknown setting, which a call will name
        parameters = inspect.signature(factory.func).parameters.values()
    lacking = [p for p in parameters if p.kind == p.POSITIONAL_OR_KEYWORD and p.default is p.empty]
    return hasattr(factory.func, "forward") or bool(lacking)


def _bad_setting_error(group: str, cause: BaseException) -> UserError:
    from pydantic import ValidationError

    from graph_al.utils.settings import describe_error

    reason = describe_error(cause) if isinstance(cause, ValidationError) else str(cause)
    return UserError(f"Bad {group} setting: {reason.splitlines()[0]}")
