"""Cells as rows of `table.csv`, held against the published figures and against each other."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from graph_al.data.task import METRICS
from graph_al.reproduce.comparison import CONSTANT, Comparison
from graph_al.reproduce.planning.cell import Cell
from graph_al.reproduce.reports.significance import LEVEL, AcrossGraphs, holm

COLUMNS = [
    *("experiment", "dataset", "method", "classifier", "budget", "metric", "mean", "std", "runs"),
    *("paper_mean", "paper_std", "status", "difference", "verdict", "target", "target_verdict"),
    *("block_means", "scored_on", "labels", "hidden_labels", "source_labels", "reason"),
    *("mlflow_runs", "own"),
]
TEST_COLUMNS = [
    *("experiment", "dataset", "classifier", "budget", "metric", "method", "rival", "claimed"),
    *("difference", "low", "high", "p", "verdict", "p_adjusted"),
]
_PAIR = ["experiment", "classifier", "metric", "method", "rival"]
ACROSS_COLUMNS = [*_PAIR, *AcrossGraphs._fields, "p_adjusted"]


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
    """Own methods against all others, the paper's claims, and each method against the baselines.

    The own methods' tests are one family for Holm's correction, and all others are a second.
    """
    own = list(dict.fromkeys(cell.method for cell in cells if cell.own))
    pairs = _pairs(experiment, list(dict.fromkeys(cell.method for cell in cells)), own)
    scored = {(c.dataset, c.classifier, c.budget, c.method): c for c in cells if c.results}
    scores = {
        (place, metric): cell.scores(metric, experiment.score)
        for (place, cell), metric in product(scored.items(), experiment.metrics)
    }
    rows = []
    for dataset, classifier, budget in dict.fromkeys(k[:-1] for k in scored if k[-1] != CONSTANT):
        for pair, metric in product(pairs, experiment.metrics):
            one, other = (
                scores.get(
                    ((dataset, CONSTANT if m == CONSTANT else classifier, budget, m), metric)
                )
                for m in pair
            )
            if one is None or other is None:
                continue
            # By graph and seed alone: the jobs of a sweep need not have the same blocks.
            gains = (one - other.droplevel("block")).dropna()
            test = (gains.mean(), np.nan, np.nan, np.nan, "not tested") if quick else _test(gains)
            claimed = pair in experiment.claims
            rows.append([name, dataset, classifier, budget, metric, *pair, claimed, *test, np.nan])
    tests = pd.DataFrame(rows, columns=TEST_COLUMNS)
    for family in (tests[tests.method.isin(own)], tests[~tests.method.isin(own)]):
        tests.loc[family.index, "p_adjusted"] = _adjusted(family)
    if experiment.correction == "holm":
        tests.loc[tests.p_adjusted >= LEVEL, "verdict"] = "not shown"
    return tests


def tests_across_graphs(tests: pd.DataFrame) -> pd.DataFrame:
    """For each pair that met on several graphs. A graph's gain is the mean over its budgets."""
    gains = tests.groupby([*_PAIR, "dataset"], sort=False).difference.mean().dropna()
    rows = [
        [*pair, *AcrossGraphs.of(own), np.nan]
        for pair, own in gains.groupby(_PAIR, sort=False)
        if len(own) > 1
    ]
    across = pd.DataFrame(rows, columns=ACROSS_COLUMNS)
    return across.assign(p_adjusted=_adjusted(across))


def _adjusted(tests: pd.DataFrame) -> pd.Series:
    """Holm's correction, in which a against b and b against a are one test."""
    contests = tests.filter(["dataset", "classifier", "budget", "metric"]).itertuples(index=False)
    pairs = map(frozenset, zip(tests.method, tests.rival, strict=True))
    keys = pd.Series(list(zip(contests, pairs, strict=True)), tests.index, object)
    adjusted = holm(tests.p.astype(float).mask(keys.duplicated()))
    return adjusted.groupby(keys.factorize()[0]).transform("max")


def _pairs(experiment: Comparison, methods: list[str], own: list[str]) -> list[tuple[str, str]]:
    rivals = [method for method in methods if method != CONSTANT]
    pairs = [*product(own, methods), *experiment.claims]
    pairs += [(method, base) for base in [*experiment.baselines, CONSTANT] for method in rivals]
    return [(method, rival) for method, rival in dict.fromkeys(pairs) if method != rival]


def agreement(scores: pd.Series, mean: float, std: float | None, runs: int) -> str:
    """Whether our mean and the paper's differ by more than the errors of both explain.

    Runs that share a policy are not independent, so the spread of the blocks counts when larger.
    """
    errors = pd.Series([scores.sem(), scores.groupby("block").mean().sem()])
    if errors.isna().all():
        return "too few runs"
    margin = stats.norm.isf(LEVEL / 2) * np.hypot(errors.max(), (std or 0) / np.sqrt(runs))
    difference = scores.mean() - mean
    return "agrees" if abs(difference) <= margin else "above" if difference > 0 else "below"


def _test(gains: pd.Series) -> tuple[float, float, float, float, str]:
    """A paired t-test. A winner must also be ahead in every block, under each of its policies."""
    if gains.round(9).nunique() < 2:  # rounding errors must not pass for a tiny spread
        return gains.mean(), np.nan, np.nan, np.nan, "not shown"
    test = stats.ttest_1samp(gains, 0)
    signs = np.sign(gains.groupby("block").mean())
    verdict = "better" if gains.mean() > 0 else "worse"
    if test.pvalue >= LEVEL or signs.nunique() > 1:
        verdict = "not shown"
    low, high = test.confidence_interval(1 - LEVEL)
    return gains.mean(), low, high, test.pvalue, verdict


def _facts(cell: Cell) -> dict[str, Any]:
    names = ("dataset", "method", "classifier", "budget", "status", "reason", "own")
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
    judgement: dict[str, Any] = {}
    if as_published and row.get("target") is not None:
        judgement["target_verdict"] = "met" if scores.mean() >= row["target"] else "missed"
    if row["paper_mean"] is None:
        return judgement
    judgement["difference"] = scores.mean() - row["paper_mean"]
    if not as_published:
        return judgement | {"verdict": "not comparable"}
    if experiment.ranking_only:
        return judgement | {"verdict": "ranking only"}
    paper = row["paper_mean"], row["paper_std"], experiment.published_runs
    return judgement | {"verdict": agreement(scores, *paper)}
