"""Embed texts with a pretrained sentence model, and compare them with the classes' descriptions."""

from graph_al.ingest.sentences.embedding import embedded

__all__ = ["embedded"]
