"""Reads and checks what a `graph-al reproduce` command asks for."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from graph_al.experiment.setting_types import check_setting_types
from graph_al.presets import JOB_GROUPS, flatten, list_presets
from graph_al.reproduce.planning import checks
from graph_al.reproduce.planning.composer import Composer
from graph_al.utils.errors import UserError

_SWITCHES = ("quick", "dry_run", "report_only")
# These choose cells or repeats, and so leave a cell comparable with the published one.
_NEUTRAL_KEYS = {"experiment", "output_dir", "threads", "runs", "seed", *_SWITCHES} | {
    f"experiment.{key}" for key in ("datasets", "methods", "ours", "metrics", "curves")
}
_RECORDED_VARIABLES = ("GRAPH_AL_DATA", "PYTHONPATH")  # they choose the data and the code
_ABSENT = object()


@dataclass(frozen=True)
class ReproduceRequest:
    """Holds a checked `graph-al reproduce` command.

    Attributes:
        experiments: the config of each experiment to run, by name.
        settings: by dotted key, the values that are set in every job that has the key. They come
            from the user and from quick mode.
        choices: the overrides that choose an option for every job, such as `oracle=noisy`.
        user_keys: the keys among `settings` that the user gave.
        changes: the user's overrides that depart from a published or built-in protocol.
            They are only reported: `settings` and `experiments` already hold their effect.
        launcher: the overrides that choose and configure Hydra's launcher.
        command: a shell line that repeats the command.
    """

    experiments: dict[str, DictConfig]
    settings: dict[str, Any]
    choices: list[str]
    user_keys: list[str]
    seed: int
    quick: bool
    dry_run: bool
    report_only: bool
    changes: list[str]
    launcher: list[str]
    command: str
    output_dir: Path

    @classmethod
    def from_config(cls, config: DictConfig, arguments: Sequence[str]) -> "ReproduceRequest":
        """Check the composed `conf/reproduce.yaml`, inside a running Hydra application.

        Args:
            config: what Hydra composed from `arguments`.
            arguments: the command line, as the user typed it.

        Raises:
            UserError: if no experiment is chosen, or a setting or a name is wrong.
        """
        hydra = HydraConfig.get()
        if hydra.mode == RunMode.MULTIRUN:
            raise UserError("This command sweeps by itself: leave out -m, or try experiment=all.")
        if "experiment" not in config:
            choices = ", ".join(checks.list_options("experiment"))
            raise UserError(f"Choose one with experiment=NAME: {choices}.")
        _check_types(config)
        oracle = hydra.runtime.choices["oracle"]
        chosen = [f"oracle={oracle}"] if oracle else []
        others = [word for word in hydra.overrides.task if word not in chosen]
        user_settings = _read_user_settings(config, others)

        quick = dict(flatten(config.quick_jobs)) if config.quick else {}
        sizes = dict(flatten(config.quick_experiment)) if config.quick else {}
        sizes |= {} if config.runs is None else {"runs": config.runs}
        experiments, composer = {}, Composer("reproduce")
        for name in config.experiment.get("members", [hydra.runtime.choices["experiment"]]):
            member: Any = config
            if "members" in config.experiment:
                member = composer.compose([f"experiment={name}"])
            update_existing_keys(member.experiment, sizes)
            checks.check_experiment(name, member.experiment)
            experiments[name.replace("/", "_")] = member.experiment

        changes = [word for word in hydra.overrides.task if _parse_key(word) not in _NEUTRAL_KEYS]
        fixed = any(map(_has_fixed_protocol, experiments, experiments.values()))
        typed = [*hydra.overrides.task, *hydra.overrides.hydra]
        typed = [word for word in typed if not word.startswith("hydra.mode=")]
        return cls(
            experiments,
            settings=quick | user_settings | {"threads": config.threads},
            choices=chosen,
            user_keys=list(user_settings),
            seed=config.seed,
            quick=config.quick,
            dry_run=config.dry_run,
            report_only=config.report_only,
            changes=[word.removeprefix("++") for word in changes] if fixed else [],
            launcher=[word for word in typed if _parse_key(word).startswith("hydra")],
            command=_format_command(arguments),
            output_dir=Path(hydra.runtime.output_dir),
        )

    @property
    def as_published(self) -> bool:
        """Return whether the protocol is unchanged, so that scores compare with published ones."""
        return not self.quick and not self.changes


def update_existing_keys(config: DictConfig, settings: Mapping[str, Any]) -> set[str]:
    """Apply the settings whose dotted keys the config has, and return those keys."""
    present = {k for k in settings if OmegaConf.select(config, k, default=_ABSENT) is not _ABSENT}
    for key in present:
        OmegaConf.update(config, key, settings[key])
    return present


def _read_user_settings(config: DictConfig, overrides: Sequence[str]) -> dict[str, Any]:
    """Return the changes that the overrides make to every job, by dotted key.

    `oracle=NAME` fills in that oracle's defaults, which must not replace the experiment's values.
    """
    typed = tuple(f"{_parse_key(word)}." for word in overrides)
    return {
        key: value
        for key, value in flatten({group: config[group] for group in JOB_GROUPS})
        if not key.startswith("oracle.") or f"{key}.".startswith(typed)
    }


def _check_types(config: DictConfig) -> None:
    """Raise a `UserError` if a setting of the command, or a change to the jobs, is mistyped."""
    for key in _SWITCHES:
        if not isinstance(config[key], bool):
            raise UserError(f"{key} must be true or false, not {config[key]!r}.")
    checks.check_whole_number("seed", config.seed, minimum=0)
    for key in ("runs", "threads"):
        if config[key] is not None:
            checks.check_whole_number(key, config[key], minimum=1)
    # An option that the user wrote may give a setting another type.
    built_in = {
        group: list_presets(group)
        for group in JOB_GROUPS
        if config[group] and set(checks.list_options(group)) == set(list_presets(group))
    }
    check_setting_types(config, built_in, strict=True)


def _has_fixed_protocol(name: str, experiment: DictConfig) -> bool:
    """Return whether the scores will be compared with those in a paper or in our docs."""
    return bool(experiment.get("published")) or (
        name in list_presets("experiment") and name != "sweep"
    )


def _format_command(arguments: Sequence[str]) -> str:
    """Return a line for a POSIX shell that repeats this command from any folder."""
    variables = [
        f"{name}={shlex.quote(os.environ[name])}"
        for name in _RECORDED_VARIABLES
        if os.environ.get(name)
    ]
    words = shlex.join(["python", "-m", "graph_al.reproduce", *arguments])
    return " ".join(["cd", shlex.quote(str(Path.cwd())), "&&", *variables, words])


def _parse_key(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")
