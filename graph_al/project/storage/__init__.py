"""Reads and writes the files of a project: its journal, its graphs and what is derived."""
