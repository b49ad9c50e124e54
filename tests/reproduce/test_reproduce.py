"""Tests `python -m graph_al.reproduce` from end to end, on generated graphs."""

import json
import os
import re
import subprocess
import sys
import time
from unittest.mock import patch

import pandas as pd
import pytest
from joblib.externals.loky import get_reusable_executor
from omegaconf import OmegaConf

from graph_al.data.readers.sbm import SBM
from graph_al.experiment.mlflow_store import connect
from graph_al.presets import list_presets
from graph_al.strategies.random import Random
from tests.support import command, run_command, run_in_process, write_ppi

MODULE = "graph_al.reproduce"
SMALL = ["experiment=dag_table2", "experiment.datasets=[sbm]", "+dataset.nodes=120", "quick=true"]


class Crashing(Random):
    def select(self, view, count):
        raise RuntimeError("<b>broken</b>")


class Dying(Random):
    def select(self, view, count):
        os._exit(1)


def read_table(folder):
    return pd.read_csv(folder / "table.csv").query("metric == 'micro_f1' and method != 'constant'")


def picks(folder):
    files = sorted(folder.glob("dag_table2/*.json"))
    assert files
    return [[run["queried"] for run in json.loads(file.read_text())["runs"]] for file in files]


def variant(name, strategy):
    target = f"tests.reproduce.test_reproduce.{strategy.__name__}"
    return f"+experiment.variants.{name}=['strategy=random','strategy._target_={target}']"


@pytest.mark.parametrize(
    ("arguments", "rows"),
    [
        (["experiment=dag_table3", "experiment.datasets=[ppi_15_19]"], 9),
        (["experiment=dag_table3", "experiment.methods=[random]"], 4),
        (["experiment=dag_figure2", "experiment.methods=[dag_distill]"], 4),
    ],
)
@pytest.mark.slow
def test_the_ppi_experiments_run_on_files_of_the_true_layout(reproduce, tmp_path, arguments, rows):
    (tmp_path / "ppi").mkdir()
    write_ppi(tmp_path / "ppi/ppi.zip", nodes=170)
    assert reproduce(*arguments, "quick=true") is None
    table = read_table(tmp_path / "out").query("dataset != 'pubmed'")
    assert table.status.tolist() == ["ok"] * rows
    assert table["mean"].between(0, 100).all()
    assert (table.labels == 10 * table.budget).all()
    assert "Quick mode" in (tmp_path / "out/report.html").read_text()


def test_the_dataset_statistics_measure_ppi_and_name_what_is_missing(reproduce, tmp_path):
    (tmp_path / "ppi").mkdir()
    write_ppi(tmp_path / "ppi/ppi.zip")
    assert reproduce("experiment=datasets") is None
    rows = pd.read_csv(tmp_path / "out/datasets.csv").set_index(["dataset", "statistic"])
    assert rows.ours["ppi"][["graphs", "nodes", "classes"]].tolist() == [20, 70.5, 121]
    assert set(rows.status["cora"]) == {"unavailable"}


def test_another_archive_does_not_pass_for_ppi(reproduce, tmp_path):
    archive = write_ppi(tmp_path / "=mine.zip")
    part = ["experiment.datasets=[ppi_0_4]", "experiment.methods=[random]", "runs=1"]
    assert reproduce("experiment=dag_table3", f"dataset.path='{archive}'", *part) is None
    (row,) = read_table(tmp_path / "out").itertuples()
    assert row.dataset == "_mine_0_4"
    assert pd.isna(row.paper_mean)


def test_missing_data_is_unavailable_and_no_failure(reproduce, tmp_path):
    assert (
        reproduce(*SMALL, "experiment.datasets=[cora,sbm]", "experiment.methods=[random]") is None
    )
    cora, sbm = read_table(tmp_path / "out").itertuples()
    assert (cora.status, cora.paper_mean, sbm.status) == ("unavailable", 66.5, "ok")
    assert pd.isna(cora.mean)
    assert f"put it in {tmp_path / 'cora'}" in cora.reason


def test_a_crash_fails_its_cell_and_no_other(reproduce, tmp_path):
    methods = "experiment.methods=[bad,degree]"
    assert "1 of the cells failed" in reproduce(*SMALL, methods, variant("bad", Crashing))
    assert read_table(tmp_path / "out").status.tolist() == ["failed", "ok"]
    assert "RuntimeError: &lt;b&gt;broken" in (tmp_path / "out/report.html").read_text()


@pytest.mark.slow
def test_only_what_a_change_affects_runs_again(reproduce, tmp_path, new_cache, capsys):
    jobs = new_cache() / "jobs"

    def to_run(*changes):
        assert reproduce(*SMALL, "experiment.methods=[random,age]", *changes) is None
        return int(re.search(r"(\d+) jobs to run", capsys.readouterr().err)[1])

    assert [to_run(), to_run(), to_run("+strategy.basef=0.5")] == [3, 0, 1]
    for results in jobs.glob("*/results.json"):
        results.write_text("{")
    assert to_run() == 3


@pytest.mark.slow
def test_a_worker_loads_a_dataset_once_in_each_sweep(reproduce, new_cache):
    def loads(methods):
        new_cache()
        with patch.object(SBM, "load", autospec=True, side_effect=SBM.load) as load:
            assert reproduce(*SMALL, f"experiment.methods=[{methods}]") is None
        return load.call_count

    assert loads("random") == loads("random,degree,pagerank") == 2  # once to plan, once to run


def test_the_report_links_to_runs_that_the_store_holds(reproduce, tmp_path):
    def linked_run():
        reproduce(*SMALL, "experiment.methods=[entropy]")
        page = (tmp_path / "out/report.html").read_text()
        assert not re.search(r'src="(?!data:)|<link', page)
        return client.get_run(re.search(r"/runs/(\w+)", page)[1])

    client, _ = connect()
    client.delete_run(linked_run().info.run_id)
    run = linked_run()
    assert run.info.lifecycle_stage == "active"
    assert re.fullmatch(r"entropy \w+ gcn labels=\d+ seed=0", run.info.run_name)
    assert run.data.tags["sweep"] != "single jobs"
    mean = read_table(tmp_path / "out")["mean"].item()
    assert 100 * run.data.metrics["micro_f1"] == pytest.approx(mean, abs=1e-3)


@pytest.mark.parametrize("name", ["dag_figure3", "anrmab_figure2", "anrmab_figure3"])
@pytest.mark.slow
def test_figures_are_drawn_and_embedded(reproduce, tmp_path, name):
    graph = ["experiment.datasets=[sbm]", "+dataset.nodes=150", "+dataset.classes=2"]
    assert reproduce(f"experiment={name}", *graph, "experiment.methods=[age]", "quick=true") is None
    assert (tmp_path / f"out/{name}.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / f"out/{name}.pdf").read_bytes().startswith(b"%PDF")
    assert "data:image/png;base64,iVBOR" in (tmp_path / "out/report.html").read_text()


@pytest.mark.slow
def test_a_killed_sweep_resumes_under_another_launcher(reproduce, tmp_path, new_cache, capsys):
    sweep = [*SMALL, "experiment.methods=[dag_single,age]", "strategy.episodes=60"]
    new_cache()
    reproduce(*sweep)
    jobs, resumed = new_cache() / "jobs", f"output_dir={tmp_path}/resumed"
    with subprocess.Popen(command(MODULE, *sweep, resumed, "hydra/launcher=basic")) as killed:
        while killed.poll() is None and len(list(jobs.glob("*/progress.log"))) < 2:
            time.sleep(0.002)
        killed.kill()
    assert run_in_process(MODULE, *sweep, resumed, "hydra/launcher=submitit_local") is None
    assert "2 jobs to run, 1 done before" in capsys.readouterr().err
    assert picks(tmp_path / "resumed") == picks(tmp_path / "out")


@pytest.mark.slow
def test_a_joblib_worker_that_dies_fails_its_cell_and_no_other(reproduce, tmp_path, new_cache):
    reproduce(*SMALL, "experiment.methods=[anrmab]")
    new_cache()
    get_reusable_executor(reuse=True).shutdown()  # an earlier test's workers have the old cache
    sweep = [*SMALL, "experiment.methods=[bad,anrmab]", variant("bad", Dying)]
    options = ["hydra.launcher.n_jobs=2", f"output_dir={tmp_path}/joblib"]
    assert "1 of the cells failed" in run_in_process(MODULE, *sweep, *options)
    assert read_table(tmp_path / "joblib").status.tolist() == ["failed", "ok"]
    assert picks(tmp_path / "joblib") == picks(tmp_path / "out")


def test_help_lists_the_experiments():
    listed = re.findall(r"^  (\w+)  ", run_command(MODULE, "--help").stdout, re.MULTILINE)
    assert listed == list_presets("experiment")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Choose one with experiment=NAME"),
        (["experiment=dag_tabel2"], "Did you mean 'dag_table2'"),
        ([*SMALL, "experiment.methods=[agee]"], "Did you mean 'age'"),
        ([*SMALL, "trainer.final_epoch=3"], "Did you mean 'trainer.final_epochs'"),
        ([*SMALL, "+trainer.epochs=3"], "No cell of this experiment has the setting"),
        ([*SMALL, "oracle.error_rate=0.3"], "Choose an oracle too"),
        ([*SMALL, "oracle=nosy"], "Did you mean 'noisy'"),
        ([*SMALL, "strategy=age"], "Write experiment.methods="),
        (["experiment=mine"], "only with --config-dir"),
        ([*SMALL, "strategy.episodes=-1"], "episodes=-1"),
        ([*SMALL, "experiment.common.budget.total=9"], "write +experiment.common.budget.total"),
        ([*SMALL, "runs=0"], "runs=0"),
        ([*SMALL, "dry_run=no"], "dry_run must be true or false"),
        ([*SMALL, "+trainer.centre_features=2"], "centre_features=2: it must be true or false"),
        ([*SMALL, "strategy.episodes='12'"], "episodes='12': it must be a number"),
        ([*SMALL, "experiment.ours=agee"], "Did you mean 'age'"),
        (["experiment=sweep"], "needs a value for folder"),
        (["experiment=sweep", "experiment.folder=nowhere"], "holds no finished job"),
        (["experiment=leaderboard", "+budget.total=30"], "experiment.per_class"),
        (["experiment=dag_figure2", "+budget.per_class=3"], "experiment.budgets"),
    ],
)
def test_a_mistake_stops_the_sweep_before_it_starts(reproduce, tmp_path, arguments, message):
    assert message in reproduce(*arguments)
    assert not (tmp_path / "out/table.csv").exists()


def test_a_mistyped_value_is_refused_before_the_slow_imports(tmp_path):
    mistakes = ["runs=two", "threads=0", "strategy.episodes=many", "+trainer.final_epochs=x"]
    mistakes += ["experiment.blocks=x", "experiment.methods=[agee]", "experiment.datasets=[kora]"]
    script = (
        "import sys; from graph_al.cli.main import main\n"
        "for word in sys.argv[1:]:\n"
        "    try: main(['reproduce', 'experiment=dag_table2', word])\n"
        "    except SystemExit as stop: print(stop.code)\n"
        "print({'torch', 'dgl', 'numba', 'mlflow', 'pandas', 'matplotlib'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, *mistakes], cwd=tmp_path)
    *errors, imported = printed.decode().splitlines()
    named = ["runs='two'", "threads=0", "'many'", "final_epochs='x'", "blocks", "'age'", "'cora'"]
    assert all(name in error for name, error in zip(named, errors, strict=True))
    assert imported == "set()"


@pytest.mark.slow
def test_the_leaderboard_reads_every_budget_off_one_run(reproduce, tmp_path):
    grid = ["experiment.datasets=[sbm,cora]", "experiment.methods=[random,featprop,lookahead]"]
    sizes = ["experiment.per_class=[1,2]", "+dataset.nodes=120", "quick=true"]
    assert reproduce("experiment=leaderboard", *grid, *sizes) is None
    table = read_table(tmp_path / "out").query("status == 'ok'")
    assert len(table) == 2 * 3 * 2
    assert table.groupby("budget").labels.nunique().tolist() == [1, 1]
    assert len(list(tmp_path.glob("out/leaderboard/*.json"))) == 2 * (1 + 2 + 1) + 1
    standings = pd.read_csv(tmp_path / "out/leaderboard.csv")
    assert standings.groupby("classifier").mean_rank.sum().tolist() == pytest.approx([6, 6])
    assert (tmp_path / "out/report.html").read_text().count("<img") == 6
    macro = pd.read_csv(tmp_path / "out/leaderboard_macro_f1.csv").query("classifier == 'gcn'")
    cells = pd.read_csv(tmp_path / "out/table.csv").query("classifier != 'diffusion'")
    means = cells.query("metric == 'macro_f1'").groupby("method")["mean"].mean()
    assert macro.score.tolist() == pytest.approx(means[macro.method].tolist(), abs=1e-3)
    assert macro.constant.tolist() == pytest.approx([means.constant] * 4, abs=1e-3)


@pytest.mark.slow
def test_the_table_by_batch_size_is_reported_from_a_partial_run(reproduce, tmp_path, new_cache):
    cache = new_cache()
    board = ["experiment=leaderboard_batch", "experiment.datasets=[sbm]", "+dataset.nodes=200"]
    board += ["experiment.classifiers=[gcn_1,gcn_5,gcn_20]", "experiment.per_class=[4]", "runs=1"]
    assert reproduce(*board, "experiment.methods=[random]") is None
    assert reproduce(*board, "experiment.methods=[random,margin]", "report_only=true") is None
    statuses = read_table(tmp_path / "out").groupby("method").status.unique().map(list).to_dict()
    assert statuses == {"random": ["ok"], "margin": ["unavailable"]}
    batches = [OmegaConf.load(file).budget.batch for file in cache.glob("jobs/*/config.yaml")]
    assert sorted(batches) == [1, 1, 5, 20]  # with the constant prediction's
    overview = (tmp_path / "out/leaderboard_batch_overview.md").read_text()
    assert "GCN, batch 20" in overview
    assert "A partial report: 3 of 7 cells" in (tmp_path / "out/report.html").read_text()


@pytest.mark.slow
def test_the_plan_counts_each_shared_policy_and_embedding_as_the_cache_holds_them(
    reproduce, tmp_path, new_cache, capsys
):
    def left_to_do():
        assert reproduce(*sweep, "dry_run=true") is None
        total = capsys.readouterr().out.splitlines()[-1].split()
        return dict(zip(["jobs", "runs", "embeddings", "trainings"], total[3:], strict=False))

    cache = new_cache()
    sweep = [*SMALL, "experiment.methods=[dag_single,validated,dag_single_no_history]", "runs=1"]
    sweep += ["+experiment.variants.validated=['strategy=dag_single','protocol.score_on=open']"]
    sweep += ["+dataset.roles.test=[3]"]
    assert left_to_do() == {"jobs": "4", "runs": "4", "embeddings": "1", "trainings": "2"}
    assert not (tmp_path / "out/table.csv").exists()
    assert reproduce(*sweep) is None
    assert [len(list(cache.glob(f"{kind}/*.npz"))) for kind in ("struc2vec", "policies")] == [1, 2]
    assert set(left_to_do().values()) == {"0"}
    assert not list(cache.glob("sweeps/*"))
