"""The leaderboard's measures. Each graph weighs the same, and each budget within it."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from graph_al.data.task import METRICS
from graph_al.reproduce.comparison import CONSTANT
from graph_al.reproduce.figures.base import Titles
from graph_al.reproduce.planning.cell import Cell
from graph_al.reproduce.reports.markup import Entry
from graph_al.reproduce.reports.significance import AcrossGraphs, friedman, holm, margin
from graph_al.reproduce.reports.tables import pivot

_BASELINE = "random"
_CONTEST = ["classifier", "dataset", "budget"]


def measurements(cells: Sequence[Cell]) -> pd.DataFrame:
    """A row for each cell that has results. The constant prediction joins every classifier's."""
    classifiers = dict.fromkeys(cell.classifier for cell in cells if cell.method != CONSTANT)
    return pd.DataFrame(
        {
            **{key: getattr(cell, key) for key in (*_CONTEST, "method")},
            "classifier": classifier,
            "micro_f1": cell.scores("micro_f1", "final").mean(),
            "calibration_error": cell.scores("calibration_error", "final").mean(),
            "seconds_per_query": np.mean([r["seconds_per_query"] for r in cell.results]),
            "hidden_labels": cell.hidden_labels,
            "source_labels": cell.source_labels,
            "policy_labels": max(r["labels_used"]["policy_training"] for r in cell.results),
            "macro_f1": cell.scores("macro_f1", "final").mean(),
            **{f"{metric}_margin": margin(cell.scores(metric, "final")) for metric in METRICS},
        }
        for cell in cells
        if cell.results
        for classifier in (classifiers if cell.method == CONSTANT else [cell.classifier])
    )


def standings(measured: pd.DataFrame, metric: str = "micro_f1") -> pd.DataFrame:
    """A row for each classifier and method, best first."""
    table = (
        _ranked(measured, metric)
        .groupby(["classifier", "method"], sort=False)
        .apply(_standing, include_groups=False)
    )
    table["p_adjusted"] = table.p.groupby("classifier").transform(holm)
    ordered = table.sort_values("mean_rank", kind="stable")
    return ordered.loc[list(measured.classifier.unique())]


def rank_tests(measured: pd.DataFrame, metric: str, title_of: Titles) -> Iterator[str]:
    """For each classifier, whether the methods differ on the graphs that all of them share."""
    shared = _ranked(measured, metric).dropna(subset="shared_rank")
    for classifier, rows in shared.groupby("classifier", sort=False):
        ranks = rows.pivot_table("shared_rank", "dataset", "method")
        if len(ranks) > 1 and len(ranks.columns) > 2 and ranks.stack().nunique() > 1:
            p, critical = friedman(ranks)
            yield (
                f"Under {title_of(str(classifier))}, on the {len(ranks)} shared graphs, Friedman's "
                f"test of equal ranks gives p = {p:.2g}, and Nemenyi's critical difference in "
                f"mean rank is {critical:.1f}."
            )


def _ranked(measured: pd.DataFrame, metric: str) -> pd.DataFrame:
    rows = measured.assign(score=measured[metric])
    for column, method in (("baseline", _BASELINE), ("constant", CONSTANT)):
        scores = rows[rows.method == method].set_index(_CONTEST).score
        rows = rows.join(scores.rename(column), on=_CONTEST)
    rows["gain"] = rows.score - rows.baseline
    fair = rows[(rows.policy_labels == 0) & (rows.method != CONSTANT)]
    rows["rank"] = fair.groupby(_CONTEST).score.rank(ascending=False)

    # A rank among few entrants flatters, so it is also given where all of them took part.
    entrants = fair.groupby(_CONTEST).method.transform("size")
    everyone = fair.groupby("classifier").method.transform("nunique")
    return rows.assign(shared_rank=rows["rank"].where(entrants == everyone))


def _standing(rows: pd.DataFrame) -> pd.Series:
    """The constant prediction has no rank, nor has a policy that read each of its graphs."""
    counted = rows[rows["rank"].notna()] if rows["rank"].notna().any() else rows
    by_graph = counted.groupby("dataset")
    gains = by_graph.gain.mean().dropna()
    test = AcrossGraphs.of(gains)
    return pd.Series(
        {
            "graphs": by_graph.ngroups,
            "mean_rank": counted["rank"].mean(),
            "shared_rank": counted.shared_rank.mean(),
            "gain": test.difference,
            "gain_low": test.low,
            "gain_high": test.high,
            "worst_gain": gains.min(),
            "labels_to_match": np.median([_labels_to_match(graph) for _, graph in by_graph]),
            "calibration_error": counted.calibration_error.mean(),
            "seconds_per_query": stats.gmean(counted.seconds_per_query),
            "hidden_labels": rows.hidden_labels.max(),
            "source_labels": rows.source_labels.max(),
            "score": by_graph.score.mean().mean(),
            "constant": by_graph.constant.mean().mean(),
            "wins": test.wins,
            "p": test.p,
        }
    )


def _labels_to_match(graph: pd.DataFrame) -> float:
    """Per class, to reach the baseline's score at the largest budget; infinite if never."""
    curve = graph.sort_values("budget")
    goal, scores = curve.baseline.iloc[-1], curve.score.to_numpy()
    if np.isnan(goal):
        return np.nan
    if not (scores >= goal).any():
        return np.inf
    first = int(np.argmax(scores >= goal))
    around = slice(max(first - 1, 0), first + 1)
    return float(np.exp(np.interp(goal, scores[around], np.log(curve.budget.to_numpy()[around]))))


def standings_table(ranked: pd.DataFrame, title_of: Titles) -> pd.DataFrame:
    def shown(values: pd.Series, form: str) -> pd.Series:
        return values.map(lambda value: "" if pd.isna(value) else format(value, form))

    interval = (
        " (" + shown(ranked.gain_low, "+.1f") + " to " + shown(ranked.gain_high, "+.1f") + ")"
    )
    columns = {
        "graphs": shown(ranked.graphs, ".0f"),
        "mean rank": shown(ranked.mean_rank, ".1f"),
        "on shared graphs": shown(ranked.shared_rank, ".1f"),
        "score": shown(ranked.score, ".1f"),
        "constant": shown(ranked.constant, ".1f"),
        "gain (95%)": shown(ranked.gain, "+.1f") + interval.where(ranked.gain_low.notna(), ""),
        "p": shown(ranked.p_adjusted, ".2g"),
        "worst graph": shown(ranked.worst_gain, "+.1f"),
        "labels to match": shown(ranked.labels_to_match, ".1f").replace("inf", "more"),
        "calibration error": shown(ranked.calibration_error, ".1f"),
        "ms per query": shown(1000 * ranked.seconds_per_query, ".2f"),
        "hidden labels": shown(ranked.hidden_labels, ".0f"),
        "source labels": shown(ranked.source_labels, ".0f"),
    }
    return pd.DataFrame({(name,): values for name, values in columns.items()}).rename(title_of)


def detail_table(measured: pd.DataFrame, metric: str, title_of: Titles) -> pd.DataFrame:
    scores, seen = measured[metric].map("{:.1f}".format), measured.policy_labels > 0
    ranked = scores.astype(float).mask(seen)
    best = ranked == ranked.groupby([measured[axis] for axis in _CONTEST]).transform("max")
    entries = map(Entry, scores, np.where(seen, "*", "").tolist(), best)
    shown = measured.sort_values(["classifier", "budget"], kind="stable").assign(
        entry=pd.Series(list(entries), measured.index),
        budget=measured.budget.map("{:g} per class".format),
        **{axis: measured[axis].map(title_of) for axis in ("classifier", "dataset", "method")},
    )
    return pivot(shown, ["classifier", "budget", "method"], ["dataset"])
