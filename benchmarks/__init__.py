"""`make bench`: speed and memory, each beside its baseline."""
