"""Provides the errors, atomic files, cache keys, workers and settings that all packages use."""
