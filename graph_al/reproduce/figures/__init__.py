"""Draws the figures of a report. The files in `conf/experiment` name the plotters."""
