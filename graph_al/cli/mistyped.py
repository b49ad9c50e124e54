"""Refusing a word where a number belongs, before the libraries that check settings have loaded."""

from collections.abc import Mapping
from typing import Any

from omegaconf import DictConfig, OmegaConf

from graph_al.presets import flatten, names, read
from graph_al.utils.errors import UserError
from graph_al.utils.files import CONF


def refuse_words_for_numbers(config: DictConfig, choices: Mapping[str, Any]) -> None:
    """Raise a `UserError` if a setting that is a number in `conf/` has been given as text."""
    defaults: Any = OmegaConf.to_container(OmegaConf.load(CONF / "config.yaml"))
    for group, name in choices.items():
        if group in config and name in names(group):
            own = read(group, name)
            if config[group].get("_target_") == own.get("_target_"):
                defaults[group] = OmegaConf.to_container(own)
    for key, default in flatten(defaults):
        if type(default) in (int, float) and _is_word(given := OmegaConf.select(config, key)):
            raise UserError(f"Bad setting: {key}={given!r}: it must be a number, such as {default}")


def _is_word(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError):
        return isinstance(value, str)
    return False
