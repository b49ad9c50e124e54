"""Cells as rows of `table.csv`, held against the published figures and against each other."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from graph_al.data.task import METRICS
from graph_al.reproduce.cell import Cell
from graph_al.reproduce.comparison import Comparison

_LEVEL = 0.05
_BASELINE = "random"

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


def paired_tests(name: str, experiment: Comparison, cells: Sequence[Cell]) -> pd.DataFrame:
    """Each of the paper's claims, and each method against random picks."""
    pairs = [*experiment.claims, *((m, _BASELINE) for m in experiment.methods if m != _BASELINE)]
    scored = {(c.dataset, c.classifier, c.budget, c.method): c for c in cells if c.results}
    rows = []
    for place in dict.fromkeys(key[:-1] for key in scored):
        for method, rival in dict.fromkeys(pairs):
            one, other = (scored.get((*place, each)) for each in (method, rival))
            for metric in METRICS if one and other else ():
                assert one and other
                gains = one.scores(metric, experiment.score) - other.scores(
                    metric, experiment.score
                )
                claimed = (method, rival) in experiment.claims
                rows.append([name, *place, metric, method, rival, claimed, *_test(gains)])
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
    used = [results["labels_used"] for results in cell.results]
    return facts | {
        "scored_on": cell.results[0]["scored_on"],
        "labels": cell.results[0]["curve"][: cell.points][-1]["labels"],
        "hidden_labels": max(each["validation"] + each["policy_training"] for each in used),
        "source_labels": max(sum(r["source_labels_used"].values()) for r in cell.results),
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
