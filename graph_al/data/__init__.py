"""Defines graphs, tasks and splits, and loads the benchmark datasets."""
