"""Opens a user's file, compressed or not, as bytes or as text."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from graph_al.ingest import limits
from graph_al.ingest.tables.formats import identify_format
from graph_al.utils.errors import UserError, wrap_read_errors
from graph_al.utils.messages import format_names

CHUNK_BYTES = 2**24
_HEAD_BYTES = 2**14
# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_BYTE_ORDER_MARKS = {
    "utf-8-sig": (codecs.BOM_UTF8,),
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}


def _open_zip(path: Path) -> Any:
    """Open the only file in a zip archive, not counting what macOS adds."""
    with wrap_read_errors(path, "Check that it is whole."), zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
        names = [name for name in names if not Path(name).name.startswith(".")]
        if len(names) != 1:
            raise UserError(
                f"{path} is a zip archive of {format_names(names) or 'nothing'}. "
                "Unpack it, and name each file."
            )
        return archive.open(names[0])


_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _open_zip}


def is_compressed(path: Path) -> bool:
    """Return whether the file's name ends in `.gz`, `.bz2`, `.xz` or `.zip`."""
    return path.suffix.lower() in _OPENERS


def open_binary(path: Path) -> Any:
    """Open a file for reading bytes, and decompress them if it is compressed."""
    return _OPENERS[path.suffix.lower()](path) if is_compressed(path) else path.open("rb")


def suffix(path: Path) -> str:
    """Return the lower-case suffix of the unpacked file, such as `.csv` for `Edges.CSV.gz`."""
    if path.suffix.lower() == ".zip":
        with _open_zip(path) as member:
            return Path(member.name).suffix.lower()
    return Path(path.stem if is_compressed(path) else path).suffix.lower()


def stem(path: Path) -> str:
    """Return the file's name without the suffixes of its format and its compression."""
    return Path(path.stem if is_compressed(path) else path).stem


def detect_format(path: Path) -> str:
    """Identify a file's format from its first bytes and its name, and return its usual suffix.

    Raises:
        UserError: if the format is not supported, or the file cannot be read.
    """
    with wrap_read_errors(path, "Check that it is whole."), open_binary(path) as file:
        return identify_format(path, suffix(path), file.read(_HEAD_BYTES))


def read_bytes(path: Path, limit: limits.Limit) -> bytes:
    """Return the whole file, decompressed, after checking its size against `limit`."""
    _check_size(path, limit)
    with open_binary(path) as file:
        return file.read()


def read_chunks(path: Path, limit: limits.Limit) -> Iterator[bytes]:
    """Yield the decompressed file `CHUNK_BYTES` at a time, checking the total against `limit`."""
    limit.check(path.stat().st_size, path)
    with open_binary(path) as file:
        while chunk := file.read(CHUNK_BYTES):
            limit.check(file.tell(), path)
            yield chunk


def make_seekable(path: Path) -> Any:
    """Return the path itself, or a buffer with the decompressed bytes if the file is compressed."""
    return io.BytesIO(read_bytes(path, limits.TEXT_BYTES)) if is_compressed(path) else path


def read_text(path: Path, limit: limits.Limit, encoding: str | None) -> str:
    """Return the whole file as `decode_chunks` decodes it, with "\\n" for every line end."""
    _check_size(path, limit)
    return "".join(decode_chunks(path, encoding, newline=None))


def decode_chunks(path: Path, encoding: str | None, newline: str | None = "") -> Iterator[str]:
    """Yield text in chunks of whole lines, decoded by its byte-order mark, `encoding` or UTF-8.

    Raises:
        UserError: if the file is not text in that encoding.
    """
    with open_binary(path) as file:
        start = file.read(4)
    marked = (name for name, marks in _BYTE_ORDER_MARKS.items() if start.startswith(marks))
    encoding = next(marked, encoding or "UTF-8")
    try:
        with io.TextIOWrapper(open_binary(path), encoding, newline=newline) as text:
            while chunk := text.read(CHUNK_BYTES) + text.readline():
                if 4 * chunk.count("\0") > len(chunk):  # UTF-16 without a mark is valid UTF-8
                    raise UnicodeError
                yield chunk
    except UnicodeError:
        raise UserError(
            f"{path} is not text in {encoding.removesuffix('-sig').upper()}. Name its `encoding`: "
            "Excel on Windows usually writes cp1252 (cp1250 in Central Europe, cp1251 for "
            'Cyrillic). Or save it as "CSV UTF-8".'
        ) from None


def _check_size(path: Path, limit: limits.Limit) -> None:
    """Check the unpacked size, without ever holding too large a file in memory."""
    limit.check(path.stat().st_size, path)
    if is_compressed(path):
        deque(read_chunks(path, limit), 0)
