"""Files with a line for a node and its neighbours: Cytoscape's SIF, and networkx's .adjlist."""

from pathlib import Path

import pandas as pd

from graph_al.data.relations import Relation
from graph_al.ingest import limits
from graph_al.ingest.graphs.links import NO_KINDS, EdgeFile, Ends, Links, by_type, number_ends
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import files
from graph_al.ingest.tables.names import named_ends, plain_name
from graph_al.ingest.tables.numbering import coded
from graph_al.ingest.tables.table import TEXT
from graph_al.utils.errors import UserError, reading


def read_neighbour_lists(path: Path, kinds: Ends | None, options: Sources) -> EdgeFile:
    """In SIF the relation stands second, and spaces separate only if the file has no tab."""
    with reading(path, "Check that it is text."):
        text = files.text(path, limits.DOCUMENT_BYTES, options.encoding)
    is_sif = files.kind(path) == ".sif"
    delimiter = options.delimiter or ("\t" if "\t" in text else None)
    firsts: list[str] = []
    edges = []
    for number, line in enumerate(text.splitlines(), 1):
        cells = [cell.strip() for cell in line.split(delimiter) if cell.strip()]
        if not cells or line.startswith("# " if is_sif else "#"):
            continue
        if is_sif and len(cells) == 2:
            raise UserError(f"{path}, row {number}: SIF needs a node, a relation and a node.")
        if not is_sif and "{" in line:
            raise UserError(f"{path}, row {number}: attributes do not belong in an adjacency list.")
        if is_sif and not firsts and named_ends(list(map(plain_name, cells))) == [0, 2]:
            continue
        firsts.append(cells[0])
        edges += [(cells[0], other, cells[1] * is_sif) for other in cells[1 + is_sif :]]
    if not firsts:
        raise UserError(f"{path} is empty. Check that it is the file that you meant.")

    ends = kinds or NO_KINDS
    starts, stops, types = map(coded, zip(*edges, strict=True) if edges else ((), (), ()))
    ids, pairs = number_ends(path, starts, stops, ends)
    ids[ends[0]] = ids[ends[0]].append(pd.Index(firsts, dtype=TEXT)).unique()
    relations = by_type(Relation(files.stem(path), pairs), types)
    return EdgeFile(path, ids, [Links(ends, relation) for relation in relations])
