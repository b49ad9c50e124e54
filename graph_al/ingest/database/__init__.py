"""Read a relational database as a graph: tables are kinds of node, and foreign keys relations.

`connection` reads rows, `schema` chooses the tables and keys, and `reader` builds the node tables
and edges.
"""
