"""Reads lists of neighbours, such as Cytoscape's SIF and networkx's .adjlist: a row for a node."""

import re
from pathlib import Path

import pandas as pd

from graph_al.ingest import limits
from graph_al.ingest.graphs.edge_attributes import EdgeAttributes
from graph_al.ingest.graphs.edge_file import NO_KINDS, EdgeFile, EndKinds
from graph_al.ingest.graphs.edge_lists import collect_edges
from graph_al.ingest.report import RowCounts
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import delimited, files
from graph_al.ingest.tables.column_names import find_named_ends, normalise_name
from graph_al.ingest.tables.reader import empty_file_error, quote_tuples
from graph_al.ingest.tables.table import TEXT, Table
from graph_al.utils.errors import UserError, wrap_read_errors


def read_adjacency_list(path: Path, kinds: EndKinds | None, options: Sources) -> EdgeFile:
    """Read rows that hold a node and its neighbours. In SIF, the second cell is the edge type."""
    is_sif = files.suffix(path) == ".sif"
    with wrap_read_errors(path, "Check that it is text."):
        rows = _read_rows(path, options, comment=b"# " if is_sif else b"#")
    counts, edges = RowCounts(path.name, len(rows)), []
    for number, row in enumerate(rows, 1):
        cells = [cell.strip() for cell in row if cell.strip()]
        is_first = not counts.data and not counts.header and options.header is not False
        if cells in ([], [delimited.COMMENT_ROW]):
            counts.add_set_aside([number], "comment" if cells else "blank")
        elif is_first and (options.header or find_named_ends(list(map(normalise_name, cells)))):
            counts.header = 1
        elif is_sif and len(cells) == 2:
            raise UserError(f"{path}, row {number}: SIF needs a node, a relation and a node.")
        elif not is_sif and any(cell.startswith("{") for cell in cells):
            raise UserError(f"{path}, row {number}: attributes do not belong in an adjacency list.")
        else:
            counts.data += 1
            neighbours, relation = cells[1 + is_sif :], "".join(cells[1 : 1 + is_sif])
            edges += [(cells[0], end, relation) for end in neighbours or [""]]
    if not edges:
        raise empty_file_error(path)
    table = Table(path, pd.DataFrame(edges, dtype=TEXT), ["source", "target", "type"], rows=counts)
    attributes = EdgeAttributes(table, [0, 1], Sources(), files.stem(path))
    file, _ = collect_edges(table, [table], [0, 1], kinds or NO_KINDS, attributes, has_blanks=True)
    return file


def _read_rows(path: Path, options: Sources, comment: bytes) -> list[list[str]]:
    """Split at the user's delimiter, else at tabs, else at spaces between words, else at commas."""
    text = quote_tuples(files.read_text(path, limits.DOCUMENT_BYTES, options.encoding).encode())
    bare = re.sub(rb'(?m)"[^"\n]*+"|^%s.*+' % comment, b"x", text)
    is_spaced = options.edge_format != "neighbours" and re.search(rb"[^,;\s] ++[^,;\s]", bare)
    marks = (mark for mark in ("\t " if is_spaced else "\t;,|") if mark.encode() in bare)
    delimiter = options.delimiter or next(marks, delimited.SPACES)
    dialect = delimited.Dialect(delimiter, delimiter != "\t", comment)
    return delimited.split_rows(text, dialect, path)
