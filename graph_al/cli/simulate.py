"""What Hydra calls for each job of `graph-al run`."""

from pathlib import Path

from hydra.conf import HydraConf
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from graph_al.cli.mistyped import refuse_words_for_numbers
from graph_al.cli.search import validation_score
from graph_al.experiment.run_log import ALONE, RunGroup


def simulate(config: DictConfig) -> float | None:
    hydra = HydraConfig.get()
    refuse_words_for_numbers(config, hydra.runtime.choices)
    from graph_al.experiment.table import format_table
    from graph_al.experiment.tracked import run_tracked

    output_dir = Path(hydra.runtime.output_dir)
    sweep = _sweep(hydra) if hydra.mode == RunMode.MULTIRUN else ALONE
    results = run_tracked(config, hydra.runtime.choices, hydra.overrides.task, output_dir, sweep)
    if hydra.mode == RunMode.RUN:
        print(f"{format_table([results])}\n\nFiles: {output_dir}")
    return validation_score(config, results)


def _sweep(hydra: HydraConf) -> RunGroup:
    """It is named after its folder, in which Hydra has saved the words that all jobs came from."""
    folder, parser = Path(hydra.sweep.dir), OverridesParser.create()
    record = folder / "multirun.yaml"
    typed = OmegaConf.load(record).hydra.overrides.task if record.exists() else []
    fixed = {
        own.key_or_group for own in parser.parse_overrides(typed) if not own.is_sweep_override()
    }
    varied = {
        own.key_or_group: own.get_value_string()
        for own in parser.parse_overrides(list(hydra.overrides.task))
        if own.key_or_group not in {*fixed, "strategy", "output_dir"}
    }
    # MLflow shows some twenty letters of a name.
    words = [
        value if key in hydra.runtime.choices else f"{key.rpartition('.')[2]}={value}"
        for key, value in varied.items()
    ]
    return RunGroup(folder.name, words)
