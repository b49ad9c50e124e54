"""Each file in conf/strategy is held to the contract."""

import numpy as np
import pytest

from graph_al import Strategy
from graph_al.presets import list_presets
from graph_al.testing import StrategyContract
from tests.support import ready


class TestOurStrategies(StrategyContract):
    @pytest.fixture(params=list_presets("strategy"))
    def strategy(self, request):
        return ready(request.param)


def test_all_but_scikit_activemls_serve_multi_label_tasks():
    refusing = [name for name in list_presets("strategy") if not ready(name).supports_multilabel]
    assert refusing == ["activeml", "badge"]


def test_the_contract_catches_a_strategy_that_ignores_the_seed():
    class Unseeded(Strategy):
        def select(self, view, count):
            return np.random.default_rng().choice(view.pool, count, replace=False)

    with pytest.raises(AssertionError):
        StrategyContract().test_the_seed_alone_decides_the_picks(Unseeded())
