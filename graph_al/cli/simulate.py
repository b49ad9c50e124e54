"""What Hydra calls for each job of `graph-al run`."""

from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from graph_al.cli.mistyped import refuse_words_for_numbers
from graph_al.cli.search import validation_score


def simulate(config: DictConfig) -> float | None:
    hydra = HydraConfig.get()
    refuse_words_for_numbers(config, hydra.runtime.choices)
    from graph_al.experiment.table import format_table
    from graph_al.experiment.tracked import run_tracked

    output_dir = Path(hydra.runtime.output_dir)
    results = run_tracked(config, hydra.runtime.choices, hydra.overrides.task, output_dir)
    if hydra.mode == RunMode.RUN:
        print(f"{format_table([results])}\n\nFiles: {output_dir}")
    return validation_score(config, results)
