"""What the user asked for: which experiments, with which changes."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra import compose
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from graph_al.presets import flatten, names
from graph_al.reproduce.planning import checks
from graph_al.utils.errors import UserError

_GROUPS = ("dataset", "classifier", "strategy", "trainer", "budget", "protocol", "oracle")
# These choose cells or repeats, and so leave a cell comparable with the published one.
_HARMLESS = {"experiment", "output_dir", "threads", "runs", "seed", "quick", "dry_run"} | {
    f"experiment.{key}" for key in ("datasets", "methods", "ours", "metrics", "curves")
}
_DECISIVE_VARIABLES = ("GRAPH_AL_DATA", "PYTHONPATH")  # they choose the data and the code
_ABSENT = object()


@dataclass(frozen=True)
class Request:
    """`own_settings` are the user's changes to every job; `settings` adds those of quick mode."""

    experiments: dict[str, DictConfig]
    settings: dict[str, Any]
    own_settings: list[str]
    seed: int
    quick: bool
    dry_run: bool
    changes: list[str]
    launcher: list[str]
    command: str
    output_dir: Path

    @classmethod
    def of(cls, config: DictConfig, arguments: Sequence[str]) -> "Request":
        """Check what was composed from the command line's `arguments`, and raise `UserError`."""
        hydra = HydraConfig.get()
        if hydra.mode == RunMode.MULTIRUN:
            raise UserError("This command sweeps by itself: leave out -m, or try experiment=all.")
        if "experiment" not in config:
            choices = ", ".join(checks.options("experiment"))
            raise UserError(f"Choose one with experiment=NAME: {choices}.")
        _check_own_keys(config)
        groups = {group: config[group] for group in _GROUPS}
        own = {key: value for key, value in flatten(groups) if value is not None}
        checks.check_job_settings(own)

        quick = dict(flatten(config.quick_jobs)) if config.quick else {}
        sizes = dict(flatten(config.quick_experiment)) if config.quick else {}
        sizes |= {} if config.runs is None else {"runs": config.runs}
        experiments = {}
        for name in config.experiment.get("members", [hydra.runtime.choices["experiment"]]):
            member: Any = config
            if "members" in config.experiment:
                member = compose("reproduce", [f"experiment={name}"])
            change_where_present(member.experiment, sizes)
            checks.check_experiment(name, member.experiment)
            experiments[name.replace("/", "_")] = member.experiment

        changes = [word for word in hydra.overrides.task if _key(word) not in _HARMLESS]
        fixed = any(map(_has_a_protocol, experiments, experiments.values()))
        typed = [*hydra.overrides.task, *hydra.overrides.hydra]
        typed = [word for word in typed if not word.startswith("hydra.mode=")]
        return cls(
            experiments,
            settings=quick | own | {"threads": config.threads},
            own_settings=list(own),
            seed=config.seed,
            quick=config.quick,
            dry_run=config.dry_run,
            changes=changes if fixed else [],
            launcher=[word for word in typed if _key(word).startswith("hydra")],
            command=_command(arguments),
            output_dir=Path(hydra.runtime.output_dir),
        )

    @property
    def as_published(self) -> bool:
        return not self.quick and not self.changes


def change_where_present(config: DictConfig, settings: Mapping[str, Any]) -> set[str]:
    """Set those of the dotted keys that the config has, and return them."""
    present = {k for k in settings if OmegaConf.select(config, k, default=_ABSENT) is not _ABSENT}
    for key in present:
        OmegaConf.update(config, key, settings[key])
    return present


def _check_own_keys(config: DictConfig) -> None:
    for key in ("quick", "dry_run"):
        if not isinstance(config[key], bool):
            raise UserError(f"{key} must be true or false, not {config[key]!r}.")
    checks.check_whole_number("seed", config.seed, least=0)
    for key in ("runs", "threads"):
        if config[key] is not None:
            checks.check_whole_number(key, config[key], least=1)


def _has_a_protocol(name: str, experiment: DictConfig) -> bool:
    """Whether its figures are to be held against published ones, the manual's included."""
    return bool(experiment.get("published")) or (name in names("experiment") and name != "sweep")


def _command(arguments: Sequence[str]) -> str:
    """A line for a POSIX shell that repeats this command from any folder."""
    variables = [
        f"{name}={shlex.quote(os.environ[name])}"
        for name in _DECISIVE_VARIABLES
        if os.environ.get(name)
    ]
    words = shlex.join(["python", "-m", "graph_al.reproduce", *arguments])
    return " ".join(["cd", shlex.quote(str(Path.cwd())), "&&", *variables, words])


def _key(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")
