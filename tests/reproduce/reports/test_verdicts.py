import json
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from graph_al.presets import build_component
from graph_al.reproduce.cell import Cell, JobFolder
from graph_al.reproduce.reports.markup import as_markdown, write_table
from graph_al.reproduce.reports.tables import format_legend, format_scores
from graph_al.reproduce.reports.verdicts import run_paired_tests, tabulate_scores
from tests.support import composed

NOISE = np.tile([-2.0, -1, 0, 1, 2], 2)


def experiment(name="dag_table2", **changes):
    built = build_component("experiment", composed("reproduce", f"experiment={name}").experiment)
    return replace(built, targets={"dag_single": {"cora": 73.2}, "mine": {"cora": 60}}, **changes)


@pytest.fixture
def cell(tmp_path):
    """Make a cell on Cora from each block's final scores in percent. Curves start 20 lower."""

    def make(method, *blocks, is_ours=False):
        hidden = 9 * (method == "dag_single")
        jobs = [JobFolder(tmp_path / f"{method}{number}") for number in range(len(blocks))]
        for block, (job, scores) in enumerate(zip(jobs, blocks, strict=True)):
            curves = [[(score - 20) / 100, score / 100] for score in scores]
            results = {
                "format": 1,
                "scored_on": "test",
                "curve": [{"labels": 7}, {"labels": 35}],
                "labels_used": {
                    "initial": 7,
                    "queried": 28,
                    "validation": 0,
                    "policy_training": hidden,
                },
                "source_labels_used": {"cora": 9},
                "mlflow": {"run_id": "id"},
                "runs": [
                    {"graph": "cora", "seed": seed, "curve": {"micro_f1": curve, "macro_f1": curve}}
                    for seed, curve in enumerate(curves, 100 * block)
                ],
            }
            job.path.mkdir()
            job.results_file.write_text(json.dumps(results))
        return Cell(
            "cora", method, "constant" if method == "constant" else "gcn", 5, jobs, is_ours=is_ours
        )

    return make


def micro_row(cell, name="dag_table2", as_published=True):
    return tabulate_scores(name, experiment(name), [cell], as_published).iloc[0]


@pytest.mark.parametrize(
    ("mean", "verdict", "target"),
    [
        (73.5, "agrees", "met"),
        (73, "agrees", "missed"),
        (70, "below", "missed"),
        (76, "above", "met"),
    ],
)
def test_a_cell_is_compared_with_the_paper_and_the_target(cell, mean, verdict, target):
    row = micro_row(cell("dag_single", mean + NOISE, mean + NOISE))
    assert (row["mean"], row["std"], row.runs) == (pytest.approx(mean), pytest.approx(2**0.5), 20)
    assert (row.paper_mean, row.paper_std, row.labels, row.hidden_labels) == (73.2, 2.2, 35, 9)
    assert (row.verdict, row.target_verdict) == (verdict, target)


def test_policies_that_disagree_widen_the_margin(cell):
    assert micro_row(cell("dag_single", 72 + NOISE, 80 + NOISE)).verdict == "agrees"


def test_changed_settings_get_no_verdict(cell):
    row = micro_row(cell("dag_single", 80 + NOISE), as_published=False)
    assert row.verdict == "not comparable"
    assert pd.isna(row.target_verdict)


def test_anrmab_is_scored_by_the_mean_of_its_curve(cell):
    assert micro_row(cell("anrmab", 80 + NOISE), "anrmab_table3")["mean"] == pytest.approx(70)


def test_a_cell_is_never_reported_from_a_part_of_its_runs(cell):
    partial = cell("age", 70 + NOISE, 70 + NOISE)
    partial.jobs[1].results_file.unlink()
    row = micro_row(partial)
    assert (row.status, row.runs) == ("failed", 0)
    assert pd.isna(row["mean"])


@pytest.mark.parametrize(
    ("gains", "verdict"), [((1, 2), "better"), ((-1, -2), "worse"), ((9, -0.1), "inconclusive")]
)
def test_a_claim_needs_significance_and_every_block(cell, gains, verdict):
    rival = [70 + 3 * NOISE] * 2
    ours = [block + gain + NOISE / 9 for block, gain in zip(rival, gains, strict=True)]
    cells = [cell("dag_single", *ours), cell("age", *rival)]
    test = run_paired_tests("dag_table2", experiment(), cells).iloc[0]
    assert (test.method, test.rival, test.verdict) == ("dag_single", "age", verdict)
    assert test.p == pytest.approx(stats.ttest_rel(np.ravel(ours), np.ravel(rival)).pvalue)
    assert test.p < 0.05


def test_tables_are_laid_out_like_the_papers(cell, tmp_path):
    absent = Cell("pubmed", "random", "gcn", 5, [], ("unavailable", "No file."))
    cells = [cell("random", 60 + NOISE), cell("my_method", 70 + NOISE), absent]
    table = format_scores(experiment(), tabulate_scores("dag_table2", experiment(), cells, True))
    header, _, first, _ = (
        [text.strip() for text in line.split("|")[1:-1]] for line in as_markdown(table).splitlines()
    )
    assert header == [
        "method",
        "Cora Micro-F1",
        "Cora Macro-F1",
        "Pubmed Micro-F1",
        "Pubmed Macro-F1",
    ]
    assert first[:4] == ["Random", "60.0 ± 1.4 (66.5)", "60.0 ± 1.4 (58.2)", "unavailable (68.1)"]
    write_table(table, "A caption", tmp_path / "table")
    latex = (tmp_path / "table.tex").read_text()
    assert r"\multicolumn{2}{c}{Cora}" in latex
    assert r"my\_method & \textbf{70.0 $\pm$ 1.4}" in latex


def test_a_target_needs_no_published_figure(cell):
    assert micro_row(cell("mine", 70 + NOISE)).target_verdict == "met"


def marked(cells, **changes):
    """Return the Micro-F1 entries by method, the tests of that metric, and the legend."""
    comparison = experiment(published={}, claims=[], metrics=["micro_f1"], **changes)
    rows, tests = (
        tabulate_scores("x", comparison, cells, True),
        run_paired_tests("x", comparison, cells),
    )
    lines = as_markdown(format_scores(comparison, rows, tests)).splitlines()[2:]
    entries = dict([text.strip() for text in line.split("|")[1:-1]] for line in lines)
    return entries, tests, format_legend(comparison, rows, tests)


def test_our_method_is_highlighted_and_each_rival_is_marked_against_it(cell):
    cells = [
        cell("random", 60 - NOISE),
        cell("age", 70.2 - NOISE),
        cell("dag_single", 80 - NOISE),
        cell("mine", 70 + NOISE, is_ours=True),
        cell("constant", 30 - NOISE),
    ]
    entries, _, legend = marked(cells)
    assert entries == {
        "Random": "60.0 ± 1.4•",
        "AGE": "70.2 ± 1.4",
        "DAG-Single": "**80.0 ± 1.4**◦†",
        "**mine (ours)**": "70.0 ± 1.4",
        "Constant": "30.0 ± 1.4•",
    }
    assert all(words in legend for words in ("worse than mine", "10 runs", "5 labels", "†"))


@pytest.mark.parametrize(("constant", "best"), [(30, {"Random", "AGE"}), (70, {"Constant"})])
def test_a_tie_is_bold_twice_and_the_constant_prediction_can_be_best(cell, constant, best):
    scores = {"random": 60.01, "age": 59.98, "constant": constant}
    entries, *_ = marked([cell(method, score + NOISE) for method, score in scores.items()])
    assert {method for method, entry in entries.items() if "**" in entry} == best


def test_a_narrow_win_among_several_tests_does_not_survive_the_correction(cell):
    rivals = {"random": 67.6, "age": 70, "entropy": 70}
    cells = [cell(method, score - NOISE) for method, score in rivals.items()]
    cells.append(cell("mine", 70 + NOISE, is_ours=True))
    entries, tests, _ = marked(cells, correction="holm")
    narrow = tests.iloc[0]
    assert narrow.p < 0.05 < narrow.p_adjusted == pytest.approx(3 * narrow.p)
    assert (entries["Random"], narrow.verdict) == ("67.6 ± 1.4", "inconclusive")
    assert marked(cells, correction="none")[0]["Random"] == "67.6 ± 1.4•"


def test_two_of_our_methods_meet_in_one_test_not_two(cell):
    cells = [cell("mine", 70 + NOISE, is_ours=True), cell("ablated", 69 - NOISE, is_ours=True)]
    tests = run_paired_tests("x", experiment(metrics=["micro_f1"]), cells)
    assert tests.method.tolist() == ["mine", "ablated"]
    assert tests.p_adjusted.tolist() == pytest.approx(tests.p.tolist()) and tests.p.max() < 0.5


def test_the_constant_prediction_ends_each_classifiers_rows(cell):
    gcn, constant = cell("random", 60 + NOISE), cell("constant", 30 + NOISE)
    cells = [gcn, replace(gcn, classifier="diffusion"), constant]
    table = format_scores(experiment(), tabulate_scores("x", experiment(), cells, True))
    assert list(table.index) == list(product(["GCN", "Diffusion"], ["Random", "Constant"]))
