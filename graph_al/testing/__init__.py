"""The contract that every strategy is held to, ours and yours. It needs pytest."""

import pytest

pytest.register_assert_rewrite("graph_al.testing.contract")

from graph_al.testing.contract import StrategyContract  # noqa: E402

__all__ = ["StrategyContract"]
