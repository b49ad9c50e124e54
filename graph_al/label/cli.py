"""The labelling commands, for programs that call them from here."""

from graph_al.cli.label import main

__all__ = ["main"]
