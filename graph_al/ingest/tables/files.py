"""A user's file as bytes or text, gzipped or not, and the format that it states."""

import gzip
import io
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import charset_normalizer

from graph_al.ingest.limits import Limit
from graph_al.utils.errors import UserError, reading

BLOCK, _OPENING = 2**24, 2**12
# In order of preference. Ids are not prose, so the likeliest language is a poor guide.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]
_SIGNATURES = {
    ".mtx": rb"%+\s?MatrixMarket",
    ".pajek": rb"([%#/].*\s+)*\*(vertices|network)\s",
    ".gml": rb"((#|creator\s|version\s).*\s+)*graph\s*\[",
    ".json": rb'(\[\s*)?\{\s*"',
    ".graphml": rb"<(?s:.*)<graphml|<graphml",
    ".gexf": rb"<(?s:.*)<gexf|<gexf",
}
_NOT_DATA = {
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Run git lfs pull",
    rb"<!doctype html|<html": "a web page, not the data. Download the raw file",
    rb"(strict\s+)?(di)?graph(\s+\S+)?\s*\{": "a Graphviz drawing. Convert it with gv2gml",
    rb"nodedef>|dl\s+n\s*=|(c\b.*\s+)*p (edge|col|sp) \d": "in a format that is not read here "
    "(GDF, DL or DIMACS). Export it as GraphML, or as a table of edges",
}


def kind(path: Path) -> str:
    """The suffix that tells the format, such as `.csv` for `Edges.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem(path: Path) -> str:
    return Path(re.sub(r"(?i)\.gz$", "", path.name)).stem


def stated_kind(path: Path) -> str:
    """The usual suffix of the format that the file's first lines state, else its own."""
    if kind(path) == ".tgf":  # no line of it tells it from a table
        raise UserError(f"{path} is in a format that is not read here. Export it as GraphML.")
    with opened(path) as file, reading(path, "Check that it is whole."):
        opening = file.read(_OPENING).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    for pattern, what in _NOT_DATA.items():
        if re.match(pattern, opening, re.IGNORECASE):
            raise UserError(f"{path} is {what}.")
    stated = (own for own, start in _SIGNATURES.items() if re.match(start, opening, re.IGNORECASE))
    return next(stated, kind(path))


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def content(path: Path, limit: Limit) -> bytes:
    limit.check(path.stat().st_size, path)
    if is_gzipped(path):
        deque(blocks(path, limit), 0)  # measured first, so that too large a file is never held
    with opened(path) as file:
        return file.read()


def blocks(path: Path, limit: Limit | None = None) -> Iterator[bytes]:
    """Its unpacked bytes, piece by piece."""
    with opened(path) as file:
        while block := file.read(BLOCK):
            if limit:
                limit.check(file.tell(), path)
            yield block


def opened(path: Path) -> Any:
    return gzip.open(path) if is_gzipped(path) else path.open("rb")


def encoding(data: bytes, path: Path) -> str:
    matches = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=10)
    if not matches:
        raise UserError(f"{path} is not text in a known encoding. Name its `encoding`.")
    return min((match.encoding for match in matches), key=_ENCODINGS.index)


def text(path: Path, limit: Limit, chosen: str | None) -> str:
    data = content(path, limit)
    with io.TextIOWrapper(io.BytesIO(data), chosen or encoding(data, path)) as file:
        return file.read().removeprefix("\ufeff")
