"""Holds `LeastSure` to the contract that graph_al's own strategies keep."""

import pytest

from examples.least_sure import LeastSure
from graph_al.testing import StrategyContract


class TestLeastSure(StrategyContract):
    @pytest.fixture
    def strategy(self) -> LeastSure:
        return LeastSure()
