"""Refuses settings of the wrong type early, before torch and the other slow imports."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from omegaconf import DictConfig, OmegaConf
from pydantic import TypeAdapter, ValidationError

from graph_al.presets import flatten, read_preset
from graph_al.utils.errors import UserError
from graph_al.utils.files import CONF

_VALIDATORS: dict[type, TypeAdapter[Any]] = {float: TypeAdapter(float), bool: TypeAdapter(bool)}


def check_setting_types(
    config: DictConfig, options: Mapping[str, Iterable[str]], strict: bool
) -> None:
    """Check that a setting whose defaults are all numbers, or all booleans, still has that type.

    Settings that are null or absent pass. Ranges are checked later, as components are built.

    Args:
        config: the composed config.
        options: for each config group, the built-in options whose defaults may apply. Those of
            `conf/config.yaml` always do.
        strict: also refuse values that a component would convert, such as `'3'` or `yes`.

    Raises:
        UserError: naming the first setting of the wrong type.
    """
    trees: list[Any] = [OmegaConf.to_container(OmegaConf.load(CONF / "config.yaml"))]
    for group, names in options.items():
        trees += [{group: OmegaConf.to_container(read_preset(group, name))} for name in names]
    defaults = defaultdict(list)
    for tree in trees:
        for key, default in flatten(tree):
            defaults[key].append(default)

    for key, values in defaults.items():
        expected, *others = {float if type(value) is int else type(value) for value in values}
        if others or expected not in _VALIDATORS:
            continue
        value = OmegaConf.select(config, key, throw_on_resolution_failure=False)
        try:
            if value is not None:
                _VALIDATORS[expected].validate_python(value, strict=strict)
        except ValidationError:
            wanted = "true or false" if expected is bool else f"a number, such as {values[0]}"
            raise UserError(f"Bad setting: {key}={value!r}: it must be {wanted}") from None
