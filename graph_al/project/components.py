"""A project's strategy and classifier: as it stores them, and as objects."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from omegaconf import OmegaConf

from graph_al.presets import checked_call, read, require_name
from graph_al.utils.errors import UserError, reading
from graph_al.utils.files import file_digest, written_whole

POLICIES = "policies"


def stored_form(group: str, given: Any, folder: Path) -> dict[str, Any]:
    """Plain data for a component. A policy's file is copied into the project.

    Args:
        given: a name in `conf/`, a class's dotted path, a YAML file or a mapping with a `_target_`
            and settings, a policy's `.npz`, or a component that is a dataclass.
    """
    if isinstance(given, str | Path):
        path = Path(given).expanduser()
        if path.suffix == ".npz" and group == "strategy":
            return {"policy": _copied(path, folder)}
        if path.suffix in (".yaml", ".yml"):
            with reading(path, "It needs a _target_ and its settings."):
                given = OmegaConf.to_container(OmegaConf.load(path))
        elif "." in str(given):
            return {"_target_": str(given)}
        else:
            return {"name": require_name(group, str(given))}
    if isinstance(given, partial):
        given = {"_target_": _path_of(given.func), **given.keywords}
    elif not isinstance(given, Mapping):
        own = [each.name for each in fields(given)] if is_dataclass(given) else vars(given)
        given = {"_target_": _path_of(type(given)), **{name: getattr(given, name) for name in own}}
    try:
        return json.loads(json.dumps(dict(given)))
    except TypeError:
        raise UserError(
            f"A project cannot store this {group}. Give its name, its policy's file, or one whose "
            "settings are plain values."
        ) from None


def build_components(folder: Path, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `ActiveLearner`."""
    # A project's learner is told all answers at once, and a network then needs all its epochs.
    trainer: Any = OmegaConf.to_container(read("trainer", "default"))
    trainer |= {"epochs_per_query": trainer["final_epochs"], "final_epochs": 0}
    built = {group: _built(group, settings[group], folder) for group in ("strategy", "classifier")}
    return built | {
        "trainer": checked_call("trainer", resolve_name(trainer.pop("_target_")), trainer)
    }


def _built(group: str, stored: Mapping[str, Any], folder: Path) -> Any:
    from graph_al.classifiers.gcn import gcn  # here, as it loads numpy and pydantic

    own = dict(stored)
    if "policy" in own and len(own) == 1:
        from graph_al.strategies.dag import DAG

        return DAG.load(folder / POLICIES / Path(own["policy"]).name)
    is_ours = "_target_" not in own
    if is_ours:
        defaults: Any = OmegaConf.to_container(
            read(group, require_name(group, own.pop("name", "")))
        )
        if "sources" in defaults or "episodes" in defaults:
            raise UserError(
                f"The strategy {stored['name']} has to be trained first. Of those that do, a "
                "project takes the ones whose names start with dag_: run one as a job, and give "
                "the project the policy.npz that it writes."
            )
        own = defaults | own
    target, _ = own.pop("_target_"), own.pop("_partial_", None)
    try:
        made = resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(f"The {group} {target} is not installed here: {error}") from error
    # A project may come from someone else, so it can name a component and no other code.
    is_ours = is_ours or (group, made) == ("classifier", gcn)
    if not is_ours and not (isinstance(made, type) and issubclass(made, _base_of(group, made))):
        raise UserError(f"{target} is not a class of {group}.")
    if group == "classifier" and not hasattr(made, "start"):
        return partial(made, **own)
    return checked_call(group, made, own)


def _base_of(group: str, made: type) -> type:
    if group == "strategy":
        return resolve_name("graph_al.Strategy")
    is_closed = hasattr(made, "start")
    return resolve_name(
        "graph_al.classifiers.base.ClosedForm" if is_closed else "graph_al.Classifier"
    )


def _path_of(made: Any) -> str:
    if made.__module__ == "__main__" or "<" in made.__qualname__:
        raise UserError(
            f"Define {made.__name__} in a module, so that later commands can import it."
        )
    return f"{made.__module__}.{made.__qualname__}"


def _copied(path: Path, folder: Path) -> str:
    from graph_al.policy.policy import Policy

    Policy.load(path)
    copy = folder / POLICIES / f"{file_digest(path)[:24]}.npz"
    copy.parent.mkdir(exist_ok=True)
    with written_whole(copy) as scratch:
        shutil.copyfile(path, scratch)
    return copy.name
