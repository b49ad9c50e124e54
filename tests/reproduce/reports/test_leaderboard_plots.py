from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.text import Text

from graph_al.reproduce.figures.leaderboard_plots import plot_gain_against_cost, plot_gain_intervals


def make_standings(gains, unranked=()):
    rows = pd.DataFrame({"classifier": "gcn", "method": gains.keys(), "gain": gains.values()})
    return rows.assign(
        gain_low=rows.gain - 1,
        gain_high=rows.gain + 1,
        mean_rank=np.where(rows.method.isin(unranked), np.nan, 1),
        seconds_per_query=0.001,
    ).set_index(["classifier", "method"])


def test_a_policy_that_read_labels_of_all_its_graphs_is_not_plotted_among_the_ranked_methods():
    standings = make_standings({"random": 0, "mine": 2, "dag_single": 7}, unranked=["dag_single"])
    (axes,) = plot_gain_intervals(standings, "micro_f1", [], str).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["random", "mine"]


def test_the_names_of_methods_with_equal_gains_do_not_overlap():
    standings = make_standings({"low": -10, "high": 10} | {f"method {i}": 0 for i in range(8)})
    figure = plot_gain_against_cost(standings, "micro_f1", [], str)
    figure.draw_without_rendering()
    # An annotation's own extent includes its line.
    boxes = [Text.get_window_extent(text) for text in figure.axes[0].texts]
    assert len(boxes) == 10
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
