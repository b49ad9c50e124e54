"""Reads a user's file, gzipped or not, as bytes or text, and detects its format and encoding."""

import gzip
import io
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import charset_normalizer

from graph_al.ingest import limits
from graph_al.utils.errors import UserError, wrap_read_errors

CHUNK_BYTES = 2**24
_SIGNATURE_BYTES = 2**12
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
_UNSUPPORTED = {
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Run git lfs pull",
    rb"<!doctype html|<html": "a web page, not the data. Download the raw file",
    rb"(strict\s+)?(di)?graph(\s+\S+)?\s*\{": "a Graphviz drawing. Convert it with gv2gml",
    rb"nodedef>|dl\s+n\s*=|(c\b.*\s+)*p (edge|col|sp) \d": "in a format that is not read here "
    "(GDF, DL or DIMACS). Export it as GraphML, or as a table of edges",
}


def suffix(path: Path) -> str:
    """Return the lower-case suffix before any `.gz`, such as `.csv` for `Edges.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem(path: Path) -> str:
    """Return the file's name without its suffix and any `.gz`."""
    return Path(re.sub(r"(?i)\.gz$", "", path.name)).stem


def detect_format(path: Path) -> str:
    """Return the usual suffix of the format that the first bytes show, else the file's suffix.

    Raises:
        UserError: if the file is damaged, or is recognised as something that cannot be read.
    """
    if suffix(path) == ".tgf":  # its content looks like any table
        raise UserError(f"{path} is in a format that is not read here. Export it as GraphML.")
    with open_binary(path) as file, wrap_read_errors(path, "Check that it is whole."):
        head = file.read(_SIGNATURE_BYTES).replace(b"\0", b"")
    head = head.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")  # byte-order marks and white space
    for pattern, description in _UNSUPPORTED.items():
        if re.match(pattern, head, re.IGNORECASE):
            raise UserError(f"{path} is {description}.")
    matches = (name for name, start in _SIGNATURES.items() if re.match(start, head, re.IGNORECASE))
    return next(matches, suffix(path))


def is_gzipped(path: Path) -> bool:
    """Return whether the file's name ends in `.gz`."""
    return path.suffix.lower() == ".gz"


def read_bytes(path: Path, limit: limits.Limit) -> bytes:
    """Return the whole file, decompressed, after checking its size against `limit`."""
    limit.check(path.stat().st_size, path)
    if is_gzipped(path):
        deque(read_chunks(path, limit), 0)  # a dry run, so that too large a file is never in memory
    with open_binary(path) as file:
        return file.read()


def read_chunks(path: Path, limit: limits.Limit | None = None) -> Iterator[bytes]:
    """Yield the decompressed file `CHUNK_BYTES` at a time, checking the total against `limit`."""
    with open_binary(path) as file:
        while chunk := file.read(CHUNK_BYTES):
            if limit:
                limit.check(file.tell(), path)
            yield chunk


def open_binary(path: Path) -> Any:
    """Open a file for reading bytes, decompressing it if it is gzipped."""
    return gzip.open(path) if is_gzipped(path) else path.open("rb")


def make_seekable(path: Path) -> Any:
    """Return the path itself, or a buffer with the decompressed bytes if the file is gzipped."""
    return io.BytesIO(read_bytes(path, limits.TEXT_BYTES)) if is_gzipped(path) else path


def guess_encoding(data: bytes, path: Path) -> str:
    """Return the first of `_ENCODINGS` that fits `data`, or raise a UserError that names `path`."""
    matches = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=10)
    if not matches:
        raise UserError(f"{path} is not text in a known encoding. Name its `encoding`.")
    return min((match.encoding for match in matches), key=_ENCODINGS.index)


def read_text(path: Path, limit: limits.Limit, encoding: str | None) -> str:
    """Return the whole file decoded, without a byte-order mark. A missing encoding is guessed."""
    data = read_bytes(path, limit)
    with io.TextIOWrapper(io.BytesIO(data), encoding or guess_encoding(data, path)) as file:
        return file.read().removeprefix("\ufeff")
