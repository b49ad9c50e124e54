"""The files in conf/experiment."""

import pytest

from graph_al.experiment.tracked import build_job
from graph_al.presets import build, names
from tests.support import composed

GROUPS, ALONE = ("all", "rivals", "leaderboards"), ("real_conditions", "sweep")
EXPERIMENTS = [name for name in names("experiment") if name not in GROUPS]


def experiment(name):
    return build("experiment", composed("reproduce", f"experiment={name}").experiment)


def test_no_experiment_is_left_out_of_the_groups():
    groups = [composed("reproduce", f"experiment={name}").experiment for name in GROUPS]
    assert sorted([*(name for group in groups for name in group.members), *ALONE]) == EXPERIMENTS


@pytest.mark.parametrize(
    "name", [name for name in EXPERIMENTS if name not in ("datasets", "sweep")]
)
def test_published_figures_and_claims_name_real_cells(name):
    each = experiment(name)
    grid = list(each.grid())
    places = {(method, dataset) for dataset, method, *_ in grid}
    assert {(method, name) for method, own in each.published.items() for name in own} <= places
    assert not each.targets
    assert {method for claim in each.claims for method in claim} <= set(each.methods)
    for *_, overrides in (grid[0], grid[-1]):
        assert build_job(composed("config", *overrides)).runs


@pytest.mark.parametrize("name", ["dag_table2", "dag_table4"])
def test_fifty_runs_are_spread_over_three_policies(name):
    assert experiment(name).seeds(0) == [range(17), range(17, 34), range(34, 50)]


@pytest.mark.parametrize(
    ("name", "epochs", "runs"),
    [
        ("dag_table2", 1, 50),
        ("dag_table4", 4, 50),
        ("anrmab_table3", 1, 20),
        ("leaderboard", 4, 20),
    ],
)
def test_the_built_in_tables_keep_their_own_protocol(name, epochs, runs):
    each = experiment(name)
    assert (each.common["trainer"]["epochs_per_query"], each.runs) == (epochs, runs)
