"""The home of `python -m graph_al.label`. The commands are in `graph_al.cli`."""
