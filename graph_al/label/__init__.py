"""This package provides `python -m graph_al.label`. The commands are in `graph_al.cli`."""
