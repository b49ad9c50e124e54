"""Reads Cytoscape's SIF and networkx's .adjlist, in which a line has a node and its neighbours."""

from pathlib import Path

import pandas as pd

from graph_al.data.relations import Relation
from graph_al.ingest import limits
from graph_al.ingest.graphs.edge_file import (
    NO_KINDS,
    EdgeFile,
    EndKinds,
    FileRelation,
    index_ends,
    split_types,
)
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import files
from graph_al.ingest.tables.column_names import find_named_ends, normalise_name
from graph_al.ingest.tables.id_codes import dictionary_encode
from graph_al.ingest.tables.reader import empty_file_error
from graph_al.ingest.tables.table import TEXT
from graph_al.utils.errors import UserError, wrap_read_errors


def read_adjacency_list(path: Path, kinds: EndKinds | None, options: Sources) -> EdgeFile:
    """Read a SIF or .adjlist file. In SIF, the second cell of a line is the edge type.

    Cells are separated by the user's delimiter, else by tabs if the file has any, else by spaces.
    """
    with wrap_read_errors(path, "Check that it is text."):
        text = files.read_text(path, limits.DOCUMENT_BYTES, options.encoding)
    is_sif = files.suffix(path) == ".sif"
    delimiter = options.delimiter or ("\t" if "\t" in text else None)
    nodes: list[str] = []  # the first of each line, which may have no neighbours
    edges = []
    for number, line in enumerate(text.splitlines(), 1):
        cells = [cell.strip() for cell in line.split(delimiter) if cell.strip()]
        if not cells or line.startswith("# " if is_sif else "#"):
            continue
        if is_sif and len(cells) == 2:
            raise UserError(f"{path}, row {number}: SIF needs a node, a relation and a node.")
        if not is_sif and "{" in line:
            raise UserError(f"{path}, row {number}: attributes do not belong in an adjacency list.")
        if is_sif and not nodes and find_named_ends(list(map(normalise_name, cells))) == [0, 2]:
            continue  # a header
        nodes.append(cells[0])
        edges += [(cells[0], neighbour, cells[1] * is_sif) for neighbour in cells[1 + is_sif :]]
    if not nodes:
        raise empty_file_error(path)

    kinds = kinds or NO_KINDS
    starts, ends, types = map(dictionary_encode, zip(*edges, strict=True) if edges else [()] * 3)
    ids, pairs = index_ends(path, starts, ends, kinds)
    ids[kinds[0]] = ids[kinds[0]].append(pd.Index(nodes, dtype=TEXT)).unique()
    relations = split_types(Relation(files.stem(path), pairs), types)
    return EdgeFile(path, ids, [FileRelation(kinds, relation) for relation in relations])
