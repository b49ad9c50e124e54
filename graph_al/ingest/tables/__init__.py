"""Reads a table from a text file, a workbook, a Parquet file or a pandas frame.

The entry points are in `reader`. They return a `Table`, or yield it in chunks if it may be too
large for memory. This package decodes text, finds the delimiter and the header, and offers helpers
for column names, numbers and ids. What the columns mean is decided in `graphs` and `columns`, which
it does not import.

Two arguments recur. `row_limit` is the `Limit` on the number of rows. `is_held` says that the whole
table will be held in memory, as a node table is and an edge list is not; tighter limits then apply.
"""
