"""Users' files and frames as a graph, its labels, and a report of what was understood.

Messages name an option as `id_column`, in backquotes, and each front spells that its own way.
"""
