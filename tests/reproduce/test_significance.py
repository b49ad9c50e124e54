import numpy as np
import pandas as pd
import pytest
from scipy import stats

from graph_al.reproduce.significance import AcrossGraphsTest, friedman_test, holm_adjust


def test_holm_steps_down_keeps_the_order_and_skips_what_was_not_tested():
    adjusted = holm_adjust(pd.Series([0.04, np.nan, 0.01, 0.03, 0.6, 0.7]))
    assert adjusted.tolist() == pytest.approx([0.12, np.nan, 0.05, 0.12, 1, 1], nan_ok=True)


def test_the_interval_across_graphs_is_students():
    gains = pd.Series([3.0, -1, 2, 5, 0, 4])
    test = AcrossGraphsTest.from_gains(gains)
    assert (test.graphs, test.wins, test.losses) == (6, 4, 1)
    assert (test.low, test.high) == pytest.approx(stats.ttest_1samp(gains, 0).confidence_interval())


def test_the_critical_difference_of_four_methods_on_fourteen_graphs():
    scores = pd.DataFrame(np.random.default_rng(0).random((14, 4)))
    assert friedman_test(scores)[1] == pytest.approx(2.569 * (4 * 5 / (6 * 14)) ** 0.5, abs=1e-3)
