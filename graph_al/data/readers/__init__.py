"""Reads the benchmark datasets that `conf/dataset` names, with one module per file format."""
