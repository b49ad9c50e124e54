"""Recognises a file's format, and refuses by name the formats that are not read."""

import re
from pathlib import Path

from graph_al.utils.errors import UserError

_COMMENTS = rb"(?:(?:[%#/]|c\s|creator\s|version\s)[^\r\n]*+\s*+)*+"
_XML = rb"(?:<[?!][^>]*+>[^<]*+)*+<"  # down to the name of the root element
_SIGNATURES = {
    ".mtx": rb"%++\s?MatrixMarket",
    ".pajek": _COMMENTS + rb"\*(vertices|network)\s",
    ".gml": _COMMENTS + rb"graph\s*+\[",
    ".jsonl": rb'\{\s*+"[^\r\n]*+(?<=\})\s++\{',
    ".json": rb'(\[\s*+)?\{\s*+"',
    ".graphml": _XML + b"graphml",
    ".gexf": _XML + b"gexf",
}
_AS_GRAPH = "Export it as GraphML, or as a table of edges"
_AS_TABLE = "Export it as CSV or Parquet"
_AS_TRIPLES = "Export a table with the columns subject, predicate and object"
_AS_MATRIX = "Save the matrix as Matrix Market or .npy"
# Each has a name, what to do instead, its suffixes, and a pattern for its first bytes.
_UNSUPPORTED = [
    ("a Git LFS pointer", "Run git lfs pull", "", rb"version https://git-lfs"),
    ("a web page", "Download the raw file", "", rb"<!doctype html|<html"),
    ("an archive", "Unpack it", ".tar .tgz .7z .rar .zst", b""),
    ("Graphviz", "Convert it with gv2gml", "", rb"(strict )?(di)?graph(\s++[^\s{]++)?\s*+\{(?!')"),
    ("GDF", _AS_GRAPH, "", rb"nodedef>"),
    ("UCINET's DL", _AS_GRAPH, ".dl", rb"dl[\s,]++n\w?\s*+="),
    ("DIMACS", _AS_GRAPH, "", _COMMENTS + rb"p (edge|col|sp|max) \d"),
    ("TGF", _AS_GRAPH, ".tgf", b""),
    ("XGMML", _AS_GRAPH, ".xgmml", _XML + rb"graph\s"),
    ("METIS, LGL, LEDA or graph6", _AS_GRAPH, ".metis .lgl .gw .g6 .s6", rb"leda\.graph"),
    ("Cytoscape's CX or session", _AS_GRAPH, ".cx .cx2 .cys", b""),
    ("RDF", _AS_TRIPLES, ".nt .nq .ttl .n3 .rdf .owl .jsonld", _XML + b"rdf:|@prefix "),
    ("RDF", _AS_TRIPLES, "", _COMMENTS + rb"<\w++:[^>\s]*+> <[^\r\n]*+(?<= \.)"),
    (
        "a dump of Neo4j's APOC, with nodes and edges in one file",
        "Export it with apoc.export.graphml.all",
        "",
        rb'"?_id"?,"?_labels\b[^\r\n]*?\b_start\b|\{"type": ?"node", ?"id"',
    ),
    ("a MATLAB file", _AS_MATRIX, ".mat", rb"MATLAB \d\.\d MAT"),
    ("HDF5", _AS_MATRIX, "", rb"\x89HDF"),
    ("a pickle", _AS_TABLE, ".pkl .pickle .gpickle .pt .pth", b""),
    ("a file of R, Stata or SPSS", _AS_TABLE, ".rds .rda .rdata .dta .sav", b""),
    ("Feather, Avro or ORC", _AS_TABLE, ".feather .arrow .avro .orc", b""),
    ("a document", _AS_TABLE, ".pdf .docx .numbers", rb"%PDF-"),
    ("an SQL script", "Load it into a database, and give that as `database`", ".sql", b""),
    ("an SQLite database", "Give it as `database`", "", rb"SQLite format 3"),
    ("XML other than GraphML or GEXF", _AS_GRAPH, "", rb"(?!%sg(raphml|exf))<\?xml" % _XML),
]


def identify_format(path: Path, suffix: str, head: bytes) -> str:
    """Return the usual suffix of the format that a file's first bytes show, else its `suffix`.

    Raises:
        UserError: if the format is not supported.
    """
    head = head.replace(b"\0", b"")  # so that UTF-16 matches too
    head = head.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")  # byte-order marks and white space
    if suffix in (".graphml", ".gexf") and head.startswith(b"<?xml"):
        return suffix
    for name, remedy, suffixes, start in _UNSUPPORTED:
        if suffix in suffixes.split() or (start and re.match(start, head, re.IGNORECASE)):
            raise UserError(f"{path} is {name}, which is not read here. {remedy}.")
    if suffix in (".jsonl", ".ndjson"):  # one array of objects is often misnamed so
        return ".json" if re.match(rb"\[\s*+\{", head) else ".jsonl"
    matches = (name for name, start in _SIGNATURES.items() if re.match(start, head, re.IGNORECASE))
    return next(matches, suffix)
