"""Provides the task function that Hydra calls for each job of `graph-al run`."""

from pathlib import Path

from hydra.conf import HydraConf
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from graph_al.cli.search import read_objective
from graph_al.experiment.mlflow_run import SINGLE_JOBS, RunGroup
from graph_al.presets import list_presets, read_preset


def simulate(config: DictConfig) -> float | None:
    """Run and track one job, and return its validation score, if any, for a search sweeper."""
    from graph_al.experiment.setting_types import check_setting_types  # --help needs no pydantic

    hydra = HydraConfig.get()
    built_in = {
        group: [name]
        for group, name in hydra.runtime.choices.items()
        if group in config
        and name in list_presets(group)
        and config[group].get("_target_") == read_preset(group, name).get("_target_")
    }
    check_setting_types(config, built_in, strict=False)
    # Imported late, so that a mistyped setting is reported before the slow imports.
    from graph_al.experiment.summary import format_table
    from graph_al.experiment.tracked_job import run_tracked

    output_dir = Path(hydra.runtime.output_dir)
    sweep = _describe_sweep(hydra) if hydra.mode == RunMode.MULTIRUN else SINGLE_JOBS
    results = run_tracked(config, hydra.runtime.choices, hydra.overrides.task, output_dir, sweep)
    if hydra.mode == RunMode.RUN:
        print(f"{format_table([results])}\n\nFiles: {output_dir}")
    return read_objective(config, results)


def _describe_sweep(hydra: HydraConf) -> RunGroup:
    """Return this job's MLflow group: the sweep folder's name, and the settings that vary.

    Hydra saves the overrides that the user typed in that folder, which tells what is swept.
    """
    folder, parser = Path(hydra.sweep.dir), OverridesParser.create()
    sweep_file = folder / "multirun.yaml"
    typed = OmegaConf.load(sweep_file).hydra.overrides.task if sweep_file.exists() else []
    fixed = {
        override.key_or_group
        for override in parser.parse_overrides(typed)
        if not override.is_sweep_override()
    }
    varied = {
        override.key_or_group: override.get_value_string()
        for override in parser.parse_overrides(list(hydra.overrides.task))
        if override.key_or_group not in {*fixed, "strategy", "output_dir"}
    }
    # Kept short, as MLflow shows only about twenty characters of a run's name.
    words = [
        value if key in hydra.runtime.choices else f"{key.rpartition('.')[2]}={value}"
        for key, value in varied.items()
    ]
    return RunGroup(folder.name, words)
