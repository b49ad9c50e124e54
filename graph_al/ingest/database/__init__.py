"""Read a relational database as a graph: tables are kinds of node, and foreign keys relations.

`address` keeps passwords out of what is stored, `connection` reads rows, `schema` chooses the
tables and keys, and `reader` builds the node tables and edges.
"""
