"""Graphs, their labels, and where they come from."""
