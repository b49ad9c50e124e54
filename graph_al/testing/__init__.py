"""Test a strategy against the contract that the built-in ones meet. This needs pytest."""

import pytest

pytest.register_assert_rewrite("graph_al.testing.contract")

from graph_al.testing.contract import StrategyContract  # noqa: E402

__all__ = ["StrategyContract"]
