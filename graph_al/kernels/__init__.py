"""Compiled building blocks that the engine, the policy and the strategies share."""
