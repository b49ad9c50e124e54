"""Tabulates the cells' scores, and tests them against published figures and each other."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from graph_al.data.task import METRICS
from graph_al.reproduce.cell import Cell
from graph_al.reproduce.comparison import CONSTANT, Comparison
from graph_al.reproduce.significance import ALPHA, AcrossGraphsTest, holm_adjust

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
_PAIR_KEYS = ["experiment", "classifier", "metric", "method", "rival"]
ACROSS_GRAPHS_COLUMNS = [*_PAIR_KEYS, *AcrossGraphsTest._fields, "p_adjusted"]


def tabulate_scores(
    name: str, experiment: Comparison, cells: Sequence[Cell], as_published: bool
) -> pd.DataFrame:
    """Return the rows of `table.csv`, one for each cell and metric.

    Verdicts against published figures and targets are given only if `as_published`.
    """
    rows = []
    for cell in cells:
        published = experiment.published.get(cell.method, {}).get(cell.dataset)
        papers = dict(zip(METRICS, published, strict=True)) if published else {}
        for metric in dict.fromkeys([*METRICS, *experiment.metrics]):
            row = {"experiment": name, "metric": metric, "runs": 0} | _describe_cell(cell)
            row["paper_mean"], row["paper_std"] = papers.get(metric, (None, None))
            if metric == "micro_f1":
                row["target"] = experiment.targets.get(cell.method, {}).get(cell.dataset)
            if cell.results:
                scores = cell.scores(metric, experiment.score)
                row |= _summarise_scores(scores)
                row |= _judge_scores(experiment, scores, row, as_published)
            rows.append(row)
    return pd.DataFrame(rows, columns=COLUMNS).convert_dtypes()


def run_paired_tests(
    name: str, experiment: Comparison, cells: Sequence[Cell], quick: bool = False
) -> pd.DataFrame:
    """Return the rows of `tests.csv`: t-tests between two methods' runs with equal seeds.

    They cover our methods against all others, the paper's claims, and each method against the
    baselines. Our methods' tests are one family for Holm's correction, and the rest are a second.
    With `quick`, only the differences are given.
    """
    ours = list(dict.fromkeys(cell.method for cell in cells if cell.is_ours))
    pairs = _list_pairs(experiment, list(dict.fromkeys(cell.method for cell in cells)), ours)
    scored = {(c.dataset, c.classifier, c.budget, c.method): c for c in cells if c.results}
    scores = {
        (key, metric): cell.scores(metric, experiment.score)
        for (key, cell), metric in product(scored.items(), experiment.metrics)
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
            test = (gains.mean(), np.nan, np.nan, np.nan, "not tested") if quick else _t_test(gains)
            claimed = pair in experiment.claims
            rows.append([name, dataset, classifier, budget, metric, *pair, claimed, *test, np.nan])
    tests = pd.DataFrame(rows, columns=TEST_COLUMNS)
    for family in (tests[tests.method.isin(ours)], tests[~tests.method.isin(ours)]):
        tests.loc[family.index, "p_adjusted"] = _adjust_p_values(family)
    if experiment.correction == "holm":
        tests.loc[tests.p_adjusted >= ALPHA, "verdict"] = "inconclusive"
    return tests


def run_tests_across_graphs(tests: pd.DataFrame) -> pd.DataFrame:
    """Test each pair that was compared on several graphs. Gains are averaged over budgets."""
    gains = tests.groupby([*_PAIR_KEYS, "dataset"], sort=False).difference.mean().dropna()
    rows = [
        [*pair, *AcrossGraphsTest.from_gains(pair_gains), np.nan]
        for pair, pair_gains in gains.groupby(_PAIR_KEYS, sort=False)
        if len(pair_gains) > 1
    ]
    across = pd.DataFrame(rows, columns=ACROSS_GRAPHS_COLUMNS)
    return across.assign(p_adjusted=_adjust_p_values(across))


def _adjust_p_values(tests: pd.DataFrame) -> pd.Series:
    """Apply Holm's correction, in which a against b and b against a count as one test."""
    groups = tests.filter(["dataset", "classifier", "budget", "metric"]).itertuples(index=False)
    pairs = map(frozenset, zip(tests.method, tests.rival, strict=True))
    keys = pd.Series(list(zip(groups, pairs, strict=True)), tests.index, object)
    adjusted = holm_adjust(tests.p.astype(float).mask(keys.duplicated()))
    return adjusted.groupby(keys.factorize()[0]).transform("max")


def _list_pairs(
    experiment: Comparison, methods: list[str], ours: list[str]
) -> list[tuple[str, str]]:
    """Return the distinct (method, rival) pairs to test."""
    rivals = [method for method in methods if method != CONSTANT]
    pairs = [*product(ours, methods), *experiment.claims]
    pairs += [(method, base) for base in [*experiment.baselines, CONSTANT] for method in rivals]
    return [(method, rival) for method, rival in dict.fromkeys(pairs) if method != rival]


def compare_with_paper(scores: pd.Series, mean: float, std: float | None, runs: int) -> str:
    """Return whether our mean "agrees" with the paper's, or is significantly "above" or "below" it.

    `mean`, `std` and `runs` are the paper's. Runs that share a policy are not independent, so our
    standard error is that of the block means where this is larger.
    """
    errors = pd.Series([scores.sem(), scores.groupby("block").mean().sem()])
    if errors.isna().all():
        return "too few runs"
    tolerance = stats.norm.isf(ALPHA / 2) * np.hypot(errors.max(), (std or 0) / np.sqrt(runs))
    difference = scores.mean() - mean
    return "agrees" if abs(difference) <= tolerance else "above" if difference > 0 else "below"


def _t_test(gains: pd.Series) -> tuple[float, float, float, float, str]:
    """Test paired gains against zero, and return their mean, its 95% interval, p and a verdict.

    A winner must also be ahead in every block, and so under each of its trained policies.
    """
    if gains.round(9).nunique() < 2:  # rounding errors must not pass for a tiny variance
        return gains.mean(), np.nan, np.nan, np.nan, "inconclusive"
    test = stats.ttest_1samp(gains, 0)
    signs = np.sign(gains.groupby("block").mean())
    verdict = "better" if gains.mean() > 0 else "worse"
    if test.pvalue >= ALPHA or signs.nunique() > 1:
        verdict = "inconclusive"
    low, high = test.confidence_interval(1 - ALPHA)
    return gains.mean(), low, high, test.pvalue, verdict


def _describe_cell(cell: Cell) -> dict[str, Any]:
    """Return the columns of `table.csv` that do not depend on the metric."""
    names = ("dataset", "method", "classifier", "budget", "status", "reason")
    facts = {name: getattr(cell, name) for name in names} | {"own": cell.is_ours}
    if not cell.results:
        return facts
    return facts | {
        "scored_on": cell.results[0]["scored_on"],
        "labels": cell.curves("micro_f1").columns[-1],
        "hidden_labels": cell.hidden_labels,
        "source_labels": cell.source_labels,
        "mlflow_runs": " ".join(results["mlflow"]["run_id"] for results in cell.results),
    }


def _summarise_scores(scores: pd.Series) -> dict[str, Any]:
    blocks = " ".join(f"{mean:.1f}" for mean in scores.groupby("block").mean())
    summary = {"mean": scores.mean(), "std": scores.std(ddof=0)}
    return summary | {"runs": len(scores), "block_means": blocks}


def _judge_scores(
    experiment: Comparison, scores: pd.Series, row: dict[str, Any], as_published: bool
) -> dict[str, Any]:
    """Return the columns that compare the scores with the row's target and published mean."""
    verdicts: dict[str, Any] = {}
    if as_published and row.get("target") is not None:
        verdicts["target_verdict"] = "met" if scores.mean() >= row["target"] else "missed"
    if row["paper_mean"] is None:
        return verdicts
    verdicts["difference"] = scores.mean() - row["paper_mean"]
    if not as_published:
        return verdicts | {"verdict": "not comparable"}
    if experiment.ranking_only:
        return verdicts | {"verdict": "ranking only"}
    paper = row["paper_mean"], row["paper_std"], experiment.published_runs
    return verdicts | {"verdict": compare_with_paper(scores, *paper)}
