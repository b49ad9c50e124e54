"""Simulated jobs: their runs, their results and their tracking."""
