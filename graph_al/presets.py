"""Components by name: the YAML files in `conf/`, read without a running Hydra application."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import field
from functools import cache
from typing import Any

from omegaconf import DictConfig, OmegaConf

from graph_al.utils.errors import UserError, unknown
from graph_al.utils.files import CONF


def names(group: str) -> list[str]:
    return sorted(path.stem for path in (CONF / group).glob("*.yaml"))


def preset(group: str, name: str, /, **overrides: Any) -> Any:
    """Build the component of `conf/<group>/<name>.yaml`, with some settings changed."""
    return build(group, OmegaConf.merge(read(group, require_name(group, name)), overrides))


def require_name(group: str, name: str) -> str:
    if name not in names(group):
        raise unknown(group, name, names(group))
    return name


@cache
def read(group: str, name: str) -> DictConfig:
    """One option of a group, merged over the options that its `defaults` list names."""
    own = DictConfig(OmegaConf.load(CONF / group / f"{name}.yaml"))
    parents = [read(group, parent) for parent in own.pop("defaults", []) if parent != "_self_"]
    return DictConfig(OmegaConf.merge(*parents, own))


def conf_default(group: str, name: str, key: str) -> Any:
    """A dataclass field that defaults to its value in `conf/`, for configs that lack the key."""
    return field(default_factory=lambda: _plain_config(group, name)[key])


def _plain_config(group: str, name: str) -> Any:
    return OmegaConf.to_container(read(group, name))


def flatten(tree: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A config's values by their dotted keys."""
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def build(group: str, config: Mapping[Any, Any] | Any) -> Any:
    """Instantiate a config's `_target_`; a bad setting becomes a `UserError`."""
    from hydra.errors import InstantiationException
    from hydra.utils import instantiate

    try:
        return instantiate(config, _convert_="all")
    except InstantiationException as error:
        raise _bad_setting(group, error.__cause__ or error) from error


def checked_call(group: str, make: Callable[..., Any], settings: Mapping[str, Any]) -> Any:
    """Like `build`, but for plain settings, in which no `_target_` is followed."""
    try:
        return make(**settings)
    except (TypeError, ValueError) as error:
        raise _bad_setting(group, error) from error


def _bad_setting(group: str, cause: BaseException) -> UserError:
    from pydantic import ValidationError

    from graph_al.utils.settings import explain

    reason = explain(cause) if isinstance(cause, ValidationError) else str(cause)
    return UserError(f"Bad {group} setting: {reason.splitlines()[0]}")
