"""`graph-al run`: one simulated job, or a sweep of them with `-m`."""

from collections.abc import Sequence
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from graph_al.cli.hydra_app import run_application
from graph_al.cli.search import validation_score


def main(arguments: Sequence[str]) -> None:
    run_application(_simulate, "config", arguments)


def _simulate(config: DictConfig) -> float | None:
    from graph_al.experiment.table import format_table
    from graph_al.experiment.tracked import run_tracked

    hydra = HydraConfig.get()
    output_dir = Path(hydra.runtime.output_dir)
    results = run_tracked(config, hydra.runtime.choices, hydra.overrides.task, output_dir)
    if hydra.mode == RunMode.RUN:
        print(f"{format_table([results])}\n\nFiles: {output_dir}")
    return validation_score(config, results)
