"""The short table that ends a job or a sweep."""

import json
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig

from graph_al.data.task import METRICS


def format_table(all_results: Sequence[dict[str, Any]]) -> str:
    rows = [_row(results) for results in all_results]
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    lines = [columns, *([row[name] for name in columns] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    table = "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    return "\n\n".join([table, *notes(all_results)])


def notes(all_results: Iterable[dict[str, Any]]) -> list[str]:
    """What has to be said under a table of these jobs, each thing once."""
    found = []
    for results in all_results:
        found.append(results["dataset_note"])
        if results["strategy_note"]:
            found.append("{strategy} on {dataset}: {strategy_note}".format_map(results))
    return list(dict.fromkeys(filter(None, found)))


def _row(results: dict[str, Any]) -> dict[str, str]:
    used, summary = results["labels_used"], results["summary"]
    scores = {
        metric.replace("_f1", "-F1"): f"{100 * spread['mean']:.1f} ± {100 * spread['std']:.1f}"
        for metric, spread in summary.items()
        if metric in METRICS
    }
    return {
        **{key: results[key] for key in ("dataset", "strategy", "classifier")},
        "labels": str(used["initial"] + used["queried"]),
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
        self._start = time.time()

    def on_multirun_end(self, config: DictConfig, **_: Any) -> None:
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
