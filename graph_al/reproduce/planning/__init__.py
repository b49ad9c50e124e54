"""Checks a `graph-al reproduce` command, and turns its experiments into cached jobs."""
