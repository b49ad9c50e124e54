"""Checks that a table or a figure shows what its labels say, under any settings."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from matplotlib.figure import Figure
from omegaconf import OmegaConf
from scipy import sparse

from graph_al.data.readers import ppi
from graph_al.policy.network import initial_weights
from graph_al.policy.policy import RING_WIDTH, Policy
from graph_al.policy.state import StateFeatures
from graph_al.reproduce.overrides import format_override
from graph_al.reproduce.reports.markup import as_html, as_latex, as_markdown
from graph_al.reproduce.reports.tables import pivot
from graph_al.utils.files import file_digest
from tests.support import run_in_process, write_ppi, write_sparse_npz

GRAPH = ["experiment.datasets=[sbm]", "+dataset.nodes=120", "+dataset.classes=2", "quick=true"]
TABLE = ["experiment=dag_table2", *GRAPH]
BOARD = [
    "experiment=leaderboard",
    *GRAPH,
    "experiment.classifiers=[gcn]",
    "experiment.curves=false",
]
ODD_TEXT = r"[a] 95% & b_c #1 $x {y} ~^\ <|> ± −"

STRATEGY = """
from graph_al import Strategy
from mine_helper import SIGN

class Mine(Strategy):
    def select(self, view, count):
        return view.best(SIGN * view.graph.degrees[view.pool], count)
"""


def scores(folder):
    return pd.read_csv(folder / "out/table.csv").query("metric == 'micro_f1'").set_index("method")


@pytest.mark.slow
def test_an_edit_to_a_module_that_an_outside_strategy_imports_is_noticed(
    reproduce, tmp_path, monkeypatch
):
    def score(sign):
        (tmp_path / "mine_helper.py").write_text(f"SIGN = {sign}\n")
        for module in ("mine", "mine_helper"):
            sys.modules.pop(module, None)
        variant = "+experiment.variants.mine=['strategy=random','strategy._target_=mine.Mine']"
        assert reproduce(*TABLE, "experiment.methods=[mine,degree]", variant) is None
        return scores(tmp_path)["mean"]

    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "mine.py").write_text(STRATEGY)
    leaves, hubs = score(-1), score(1)
    assert leaves.mine != hubs.mine == hubs.degree


@pytest.mark.slow
def test_a_new_policy_at_the_same_path_is_noticed(reproduce, tmp_path, capsys):
    def runs_again(seed):
        state = StateFeatures(heuristic="computed", structure="rings", history="computed")
        weights = initial_weights(RING_WIDTH, 4, np.random.default_rng(seed))
        Policy(state, weights, {}).save(tmp_path / "policy.npz")
        words = ["experiment.methods=[dag_joint]", f"+strategy.policy={tmp_path}/policy.npz"]
        assert reproduce(*TABLE, *words) is None
        return "0 jobs to run" not in capsys.readouterr().err

    assert [runs_again(0), runs_again(0), runs_again(1)] == [True, False, True]


@pytest.mark.slow
def test_in_batches_every_method_is_scored_at_the_stated_budget(reproduce, tmp_path):
    methods = "experiment.methods=[pagerank,featprop]"
    assert reproduce(*BOARD, methods, "experiment.per_class=[2,5,15]", "+budget.batch=20") is None
    table = scores(tmp_path)
    assert table.labels.tolist() == (2 * table.budget).tolist() == [4, 10, 30] * 3
    assert reproduce(*BOARD, methods, "experiment.per_class=[5]", "+budget.batch=20") is None
    assert scores(tmp_path)["mean"].pagerank == table.query("budget == 5")["mean"].pagerank


def test_a_budget_below_the_initial_labels_has_no_score(reproduce, tmp_path):
    words = ["experiment.methods=[random]", "experiment.per_class=[2,5]"]
    assert "cells failed" in reproduce(*BOARD, *words, "+protocol.initial_per_class=4")
    assert scores(tmp_path).status.random.tolist() == ["failed", "ok"]


def test_a_total_budget_is_named_by_its_own_size(reproduce, tmp_path):
    assert reproduce(*TABLE, "experiment.methods=[random]", "+budget.total=15") is None
    assert scores(tmp_path).loc["random", ["budget", "labels"]].tolist() == [7.5, 15]


def test_the_standings_count_the_labels_of_early_stopping(reproduce, tmp_path):
    words = ["experiment.methods=[random,degree]", "experiment.per_class=[2]"]
    assert reproduce(*BOARD, *words, "+protocol.early_stopping=[2,4]") is None
    standings = pd.read_csv(tmp_path / "out/leaderboard.csv").set_index("method")
    assert standings.hidden_labels.degree == scores(tmp_path).hidden_labels.degree == 24
    assert standings.mean_rank.sum() == 3
    assert pd.isna(standings.mean_rank.constant) and standings.gain.constant < 0


@pytest.mark.slow
def test_several_budgets_and_classifiers_each_get_their_place(reproduce, tmp_path, monkeypatch):
    drawn = []
    monkeypatch.setattr(
        Figure, "savefig", lambda figure, path, **_: drawn.append(figure) or path.touch()
    )
    grid = ["experiment.methods=[random]", "experiment.classifiers=[gcn,diffusion]"]
    budgets = "+experiment.budgets.sbm=[8,5]"
    assert reproduce("experiment=anrmab_figure2", *GRAPH, *grid, budgets) is None
    assert [axes.lines[0].get_xdata().tolist() for axes in drawn[-1].axes] == [[10, 16]] * 4
    table = (tmp_path / "out/anrmab_figure2.md").read_text()
    entries = [f"{row.mean:.1f} ± {row.std:.1f}" for row in scores(tmp_path).itertuples()]
    assert len(entries) == 6 and all(entry in table for entry in entries)


def test_a_quick_report_gives_no_verdict(reproduce, tmp_path):
    assert reproduce(*TABLE, "experiment.methods=[random,degree]", "runs=8") is None
    tests = pd.read_csv(tmp_path / "out/tests.csv")
    assert set(tests.rival) == {"random", "constant"}
    assert set(tests.verdict) == {"not tested"}


def test_the_rebuilt_archive_stands_in_for_ppi_under_its_own_name(reproduce, tmp_path, monkeypatch):
    (tmp_path / "ppi_rebuilt").mkdir()
    archive = write_ppi(tmp_path / "ppi_rebuilt/ppi_rebuilt.zip")
    monkeypatch.setattr(ppi, "_REBUILT_SHA256", file_digest(archive))
    part = ["experiment.datasets=[ppi_5_9]", "experiment.methods=[random]", "runs=1"]
    assert reproduce("experiment=dag_table3", *part) is None
    table = scores(tmp_path)
    assert (set(table.dataset), set(table.labels)) == ({"ppi_rebuilt_5_9"}, {20})
    assert table.paper_mean.isna().all()
    for file in ("report.html", "dag_table3.md", "dag_table3.tex"):
        assert "lacks 714 of the 56,944 nodes" in (tmp_path / "out" / file).read_text()


def odd_table():
    rows = pd.DataFrame({"down": ["*first", ODD_TEXT], "across": ODD_TEXT, "entry": ODD_TEXT})
    return pivot(rows, ["down"], ["across"])


def test_text_is_escaped_in_cells_headers_and_captions():
    escaped = (
        r"{[}a{]} 95\% \& b\_c \#1 \$x \{y\} \textasciitilde{}\textasciicircum{}\textbackslash{} "
        r"$<$$|$$>$ $\pm$ $-$"
    )
    latex = as_latex(odd_table(), ODD_TEXT)
    assert latex.count(escaped) == 5
    assert "('" not in latex
    assert as_markdown(odd_table()).count(r"\<\|>") == 4
    assert as_html(odd_table()).count("&lt;|&gt;") == 4


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no pdflatex")
def test_latex_compiles_the_tables(reproduce, tmp_path):
    assert reproduce(*BOARD, "experiment.methods=[random]", "experiment.per_class=[2]") is None
    tables = [file.read_text() for file in tmp_path.glob("out/*.tex")]
    assert len(tables) == 4
    body = "".join([*tables, as_latex(odd_table(), ODD_TEXT)])
    page = (
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    (tmp_path / "all.tex").write_text(page)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    compiled = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert compiled.returncode == 0, compiled.stdout


def test_a_saved_job_records_every_change_that_the_command_made(reproduce, tmp_path):
    changes = ["oracle=noisy", "oracle.error_rate=0.3", "strategy.basef=0.5", "seed=4"]
    assert reproduce(*TABLE, "experiment.methods=[age]", *changes) is None
    (path,) = (tmp_path / "out/dag_table2").glob("*-age-*.json")
    results = json.loads(path.read_text())
    assert results["oracle"] == {"name": "noisy", "error_rate": 0.3}
    assert OmegaConf.load(path.with_suffix(".yaml")).strategy.basef == 0.5

    assert run_in_process("graph_al", *results["overrides"], f"output_dir={tmp_path}/again") is None
    assert json.loads((tmp_path / "again/results.json").read_text())["runs"] == results["runs"]


def test_choosing_an_oracle_keeps_the_experiment_s_settings_for_it(reproduce, tmp_path):
    common = "+experiment.common.oracle={error_rate:0.4}"
    assert reproduce(*TABLE, "experiment.methods=[random]", common, "oracle=noisy") is None
    (path,) = (tmp_path / "out/dag_table2").glob("*-random-*.json")
    assert json.loads(path.read_text())["oracle"] == {"name": "noisy", "error_rate": 0.4}


@pytest.mark.parametrize(
    "value",
    [
        "noisy",
        "é ü/图.npz",
        "C:\\data\\",
        "it's",
        "12",
        "Null",
        "",
        ["a,b", None, 1e-05, True],
        [{"name": "é"}],
        float("inf"),
    ],
)
def test_a_recorded_override_parses_back_to_its_value(value):
    (parsed,) = OverridesParser.create().parse_overrides([format_override("key", value)])
    assert parsed.value() == value


def test_a_caption_names_the_datasets_that_a_protocol_applies_to(reproduce, tmp_path):
    nodes = np.arange(60)
    split = {"train_idx": nodes[:40], "val_idx": nodes[40:50], "test_idx": nodes[50:]}
    ring = sparse.eye(60, k=1, format="csr")
    write_sparse_npz(tmp_path / "split.npz", ring, ring, nodes % 2, **split)
    public = f"['dataset=npz','dataset.path={tmp_path}/split.npz','protocol.split=public']"
    grid = ["experiment.datasets=[sbm,mine]", f"+experiment.variants.mine={public}"]
    assert (
        reproduce(*TABLE, *grid, "experiment.methods=[random]", "protocol.initial_per_class=2")
        is None
    )
    caption = (tmp_path / "out/dag_table2.md").read_text()
    assert "mine: The validation and test nodes are those of the public split." in caption
    assert ". The budget includes 2 initial labels per class." in caption
