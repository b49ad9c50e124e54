"""Measure speed and memory, each beside a baseline. `make bench` runs these."""
