"""Runs simulated jobs, summarises their results, and tracks them in MLflow.

A *run* is one simulation with one seed. A *job* is several runs of one strategy on one dataset.
"""
