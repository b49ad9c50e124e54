"""Serves annotators one node at a time, while the model is refitted in the background."""
