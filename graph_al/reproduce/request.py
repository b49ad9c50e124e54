"""What the user asked for: which experiments, with which changes."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra import compose
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from graph_al.errors import UserError
from graph_al.presets import flatten, names

_GROUPS = ("dataset", "classifier", "strategy", "trainer", "budget", "protocol", "oracle")
# These choose cells or repeats, and so leave a cell comparable with the published one.
_HARMLESS = {"experiment", "output_dir", "threads", "runs", "seed", "quick"} | {
    "experiment.datasets",
    "experiment.methods",
}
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
    def of(cls, config: DictConfig) -> "Request":
        hydra = HydraConfig.get()
        if hydra.mode == RunMode.MULTIRUN:
            raise UserError("This command sweeps by itself: leave out -m, or try experiment=all.")
        if "experiment" not in config:
            raise UserError(f"Choose one with experiment=NAME: {', '.join(names('experiment'))}.")
        if not isinstance(config.quick, bool):
            raise UserError(f"quick must be true or false, not {config.quick!r}.")
        if not isinstance(config.seed, int) or config.seed < 0:
            raise UserError(f"seed must be a whole number from 0 up, not {config.seed!r}.")

        quick = dict(flatten(config.quick_jobs)) if config.quick else {}
        sizes = dict(flatten(config.quick_experiment)) if config.quick else {}
        sizes |= {} if config.runs is None else {"runs": config.runs}
        experiments = {}
        for name in config.experiment.get("members", [hydra.runtime.choices["experiment"]]):
            member: Any = config
            if "members" in config.experiment:
                member = compose("reproduce", [f"experiment={name}"])
            change_where_present(member.experiment, sizes)
            experiments[name] = member.experiment

        groups = {group: config[group] for group in _GROUPS}
        own = {key: value for key, value in flatten(groups) if value is not None}
        typed = [*hydra.overrides.task, *hydra.overrides.hydra]
        typed = [word for word in typed if not word.startswith("hydra.mode=")]
        return cls(
            experiments,
            settings=quick | own | {"threads": config.threads},
            own_settings=list(own),
            seed=config.seed,
            quick=config.quick,
            dry_run=config.dry_run,
            changes=[word for word in hydra.overrides.task if _key(word) not in _HARMLESS],
            launcher=[word for word in typed if _key(word).startswith("hydra")],
            command=shlex.join(["python", "-m", "graph_al.reproduce", *typed]),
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


def _key(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")
