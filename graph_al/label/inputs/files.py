"""A user's file as bytes or text, gzipped or not."""

import gzip
from pathlib import Path

import charset_normalizer

from graph_al.errors import UserError
from graph_al.label.limits import Limit

_BLOCK = 2**24
# In order of preference. Ids are not prose, so the likeliest language is a poor guide.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]


def kind(path: Path) -> str:
    """The suffix that tells the format, such as `.csv` for `Edges.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def content(path: Path, limit: Limit) -> bytes:
    limit.check(path.stat().st_size, path)
    if not is_gzipped(path):
        return path.read_bytes()
    with gzip.open(path) as file:
        # Measured first, so that too large a file is never held.
        while file.read(_BLOCK):
            limit.check(file.tell(), path)
        file.seek(0)
        return file.read()


def encoding(data: bytes, path: Path) -> str:
    matches = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=10)
    if not matches:
        raise UserError(f"{path} is not text in a known encoding. Save it as CSV in UTF-8.")
    return min((match.encoding for match in matches), key=_ENCODINGS.index)
