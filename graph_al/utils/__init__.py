"""Errors, atomic files, cache keys, workers and checked settings, used by every other package."""
