"""Cells as rows of `table.csv`, held against the published figures and against each other."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from graph_al.data.task import METRICS
from graph_al.reproduce.cell import CONSTANT, Cell
from graph_al.reproduce.comparison import Comparison

_LEVEL = 0.05

COLUMNS = [
    *("experiment", "dataset", "method", "classifier", "budget", "metric", "mean", "std", "runs"),
    *("paper_mean", "paper_std", "status", "difference", "verdict", "target", "target_verdict"),
    *("block_means", "scored_on", "labels", "hidden_labels", "source_labels", "reason"),
    "mlflow_runs",
]
TEST_COLUMNS = [
    *("experiment", "dataset", "classifier", "budget", "metric", "method", "rival", "claimed"),
    *("difference", "low", "high", "p", "verdict"),
]


def score_rows(
    name: str, experiment: Comparison, cells: Sequence[Cell], as_published: bool
) -> pd.DataFrame:
    rows = []
    for cell in cells:
        published = experiment.published.get(cell.method, {}).get(cell.dataset)
        for metric, paper in zip(METRICS, published or [(None, None)] * 2, strict=True):
            row = {"experiment": name, "metric": metric, "runs": 0} | _facts(cell)
            row["paper_mean"], row["paper_std"] = paper
            if metric == "micro_f1":
                row["target"] = experiment.targets.get(cell.method, {}).get(cell.dataset)
            if cell.results:
                scores = cell.scores(metric, experiment.score)
                row |= _spread(scores) | _judgement(experiment, scores, row, as_published)
            rows.append(row)
    return pd.DataFrame(rows, columns=COLUMNS).convert_dtypes()


def paired_tests(
    name: str, experiment: Comparison, cells: Sequence[Cell], quick: bool = False
) -> pd.DataFrame:
    """Each of the paper's claims, and each method against each of the experiment's baselines."""
    baselines = [*experiment.baselines, CONSTANT]
    against = ((m, rival) for rival in baselines for m in experiment.methods if m != rival)
    pairs = dict.fromkeys([*experiment.claims, *against])
    scored = {(c.dataset, c.classifier, c.budget, c.method): c for c in cells if c.results}
    rows = []
    for dataset, classifier, budget in dict.fromkeys(k[:-1] for k in scored if k[-1] != CONSTANT):
        for pair, metric in product(pairs, METRICS):
            one, other = (
                scored.get((dataset, CONSTANT if each == CONSTANT else classifier, budget, each))
                for each in pair
            )
            if not one or not other:
                continue
            gains = one.scores(metric, experiment.score) - other.scores(metric, experiment.score)
            test = (gains.mean(), np.nan, np.nan, np.nan, "not tested") if quick else _test(gains)
            claimed = pair in experiment.claims
            rows.append([name, dataset, classifier, budget, metric, *pair, claimed, *test])
    return pd.DataFrame(rows, columns=TEST_COLUMNS)


def agreement(scores: pd.Series, mean: float, std: float | None, runs: int) -> str:
    """Whether our mean and the paper's differ by more than the errors of both explain.

    Runs that share a policy are not independent, so the spread of the blocks counts when larger.
    """
    errors = pd.Series([scores.sem(), scores.groupby("block").mean().sem()])
    if errors.isna().all():
        return "too few runs"
    margin = stats.norm.isf(_LEVEL / 2) * np.hypot(errors.max(), (std or 0) / np.sqrt(runs))
    difference = scores.mean() - mean
    return "agrees" if abs(difference) <= margin else "above" if difference > 0 else "below"


def _test(gains: pd.Series) -> tuple[float, float, float, float, str]:
    """A paired t-test. A winner must also be ahead in every block, under each of its policies."""
    if gains.nunique() < 2:
        return gains.mean(), np.nan, np.nan, np.nan, "not shown"
    test = stats.ttest_1samp(gains, 0)
    signs = np.sign(gains.groupby("block").mean())
    verdict = "better" if gains.mean() > 0 else "worse"
    if test.pvalue >= _LEVEL or signs.nunique() > 1:
        verdict = "not shown"
    low, high = test.confidence_interval(1 - _LEVEL)
    return gains.mean(), low, high, test.pvalue, verdict


def _facts(cell: Cell) -> dict[str, Any]:
    names = ("dataset", "method", "classifier", "budget", "status", "reason")
    facts = {name: getattr(cell, name) for name in names}
    if not cell.results:
        return facts
    return facts | {
        "scored_on": cell.results[0]["scored_on"],
        "labels": cell.curves("micro_f1").columns[-1],
        "hidden_labels": cell.hidden_labels,
        "source_labels": cell.source_labels,
        "mlflow_runs": " ".join(results["mlflow"]["run_id"] for results in cell.results),
    }


def _spread(scores: pd.Series) -> dict[str, Any]:
    blocks = " ".join(f"{mean:.1f}" for mean in scores.groupby("block").mean())
    spread = {"mean": scores.mean(), "std": scores.std(ddof=0)}
    return spread | {"runs": len(scores), "block_means": blocks}


def _judgement(
    experiment: Comparison, scores: pd.Series, row: dict[str, Any], as_published: bool
) -> dict[str, Any]:
    if row["paper_mean"] is None:
        return {}
    judgement: dict[str, Any] = {"difference": scores.mean() - row["paper_mean"]}
    if not as_published:
        return judgement | {"verdict": "not comparable"}
    if experiment.ranking_only:
        return judgement | {"verdict": "ranking only"}
    if row.get("target") is not None:
        judgement["target_verdict"] = "met" if scores.mean() >= row["target"] else "missed"
    paper = row["paper_mean"], row["paper_std"], experiment.published_runs
    return judgement | {"verdict": agreement(scores, *paper)}
