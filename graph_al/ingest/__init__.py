"""Read users' files and frames into a graph, its known labels, and a report of how they were read.

`Sources` holds the options. `tables/` parses tabular files, `graphs/` reads edges, and `columns/`
turns node tables and feature files into blocks of features with fitted encoders. `database/` reads
a relational database in place of the files, and `sentences/` embeds texts.

Messages name an option in backquotes, as in `id_column`. Each front end rewrites that in its
syntax, such as `--id-column` or `dataset.id_column`.
"""
