"""Formats the short table of scores that is printed after a job or a sweep."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from graph_al.experiment.variants import mention_variant

_SCORE_TITLES = {
    "micro_f1": "micro-F1",
    "macro_f1": "macro-F1",
    "unknown_auroc": "unknown AUROC",
    "query_precision": "query precision",
}


def format_table(all_results: Sequence[dict[str, Any]]) -> str:
    """Return a text table with a row per job, and no empty column, followed by the jobs' notes."""
    rows = [_format_row(results) for results in all_results]
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    lines = [columns, *([row[name] for name in columns] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    table = "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    notes = [results["dataset_note"] for results in all_results]
    notes += map(format_strategy_note, all_results)
    variants = [mention_variant(results["strategy"]) for results in all_results]
    return "\n\n".join([table, *filter(None, dict.fromkeys([*notes, *variants]))])


def format_strategy_note(results: dict[str, Any]) -> str:
    """Return a job's note on its strategy, with the job's names, or "" if it has none."""
    template = "{strategy} on {dataset}: {strategy_note}"
    return template.format_map(results) if results["strategy_note"] else ""


def _format_row(results: dict[str, Any]) -> dict[str, str]:
    cost, summary = results["cost"], results["summary"]
    scores = {
        title: "{:.1f} ± {:.1f}".format(*(100 * summary[metric][key] for key in ("mean", "std")))
        if metric in summary
        else ""
        for metric, title in _SCORE_TITLES.items()
    }
    return {
        **{key: results[key] for key in ("dataset", "strategy", "classifier")},
        "labels": str(cost["labels"]),
        "questions": str(cost["questions"] or ""),
        "program's answers": str(cost["program_answers"] or ""),
        "hidden labels": str(results["hidden_labels"]),
        "runs": str(len(results["runs"])),
        **scores,
        "scored on": results["scored_on"].replace("test", ""),
        "seconds": f"{sum(results['seconds'].values()):.1f}",
        "settings": results.get("swept", ""),
    }


class SweepSummary(Callback):
    """Prints one table for all the jobs of a multirun, whichever launcher ran them."""

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        """Note the time, so that results of an earlier sweep in the same folder are left out."""
        self._start = time.time()

    def on_multirun_end(self, config: DictConfig, **_: Any) -> None:
        """Print the table of the jobs that this sweep finished."""
        folder = Path(config.hydra.sweep.dir)
        paths = sorted(folder.glob("*/results.json"), key=lambda path: (len(str(path)), path))
        fresh = [json.loads(p.read_bytes()) for p in paths if p.stat().st_mtime >= self._start]
        if not fresh:
            return
        # Sweeps over other settings would otherwise print rows that cannot be told apart.
        shown = ("dataset", "strategy", "classifier", "budget.per_class", "budget.total", "runs")
        for results in fresh:
            results["swept"] = " ".join(
                override
                for override in results["overrides"]
                if override.partition("=")[0] not in shown
                and any(override not in other["overrides"] for other in fresh)
            )
        print(f"\n{format_table(fresh)}\n\nFiles: {folder.resolve()}")
