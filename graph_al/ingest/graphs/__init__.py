"""Reads the edges of a graph from an edge list, an adjacency list, a matrix or a graph file.

The entry point is `read_edges`. It picks the reader for a file's format and returns an `EdgeFile`,
whose edges refer to the ids of that file alone. They are matched with node tables later.

Every reader takes `kinds`, the kinds of node at the two ends of the edges if the user named them,
and `options`, the user's other settings.
"""
