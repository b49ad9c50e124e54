"""Labelling in the browser: a thin front over a project and its desk."""
