"""Reproduces the papers' tables and figures, and makes users' comparisons.

An *experiment* (`conf/experiment/`) is a grid of *cells*: a method with a classifier on a dataset
at a budget. A cell's runs are split into *blocks*, each of which is one cached job.

`command` is the entry point. It uses `planning` to turn cells into jobs, `running` to launch the
missing ones, and `reports` to write the tables, with `figures` for the plots.
"""
