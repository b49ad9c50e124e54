"""Streams a text file of any length as chunks of whole lines or rows, and counts its rows."""

import codecs
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import lru_cache, wraps
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from graph_al.ingest import limits
from graph_al.ingest.tables import files
from graph_al.ingest.tables.sniffing import SAMPLE_ROWS, SPACES, Dialect

T = TypeVar("T")

_QUOTE = ord('"')
_ANY_DELIMITER = ",;\t| "
_UTF_16_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def _cache_per_file(scan: Callable[..., T]) -> Callable[..., T]:
    """Cache `scan(path, ...)` for files of several chunks, until their size or mtime changes."""
    cached = lru_cache(lambda _, *args: scan(*args))

    @wraps(scan)
    def wrapper(path: Path, *args: Hashable) -> T:
        if (stat := path.stat()).st_size <= files.CHUNK_BYTES:
            return scan(path, *args)
        return cached((path.resolve(), stat.st_size, stat.st_mtime_ns), path, *args)

    return wrapper


@_cache_per_file
def estimate_rows(path: Path, row_limit: limits.Limit, byte_limit: limits.Limit) -> int:
    """Count rows without parsing them, less `SAMPLE_ROWS` that could be a title.

    Raises:
        UserError: as soon as either limit is passed.
    """
    byte_limit.check(path.stat().st_size, path)
    rows, in_quotes = -SAMPLE_ROWS, False
    for chunk in files.read_chunks(path, byte_limit):
        count, in_quotes = _count_row_ends(chunk, in_quotes)
        row_limit.check(rows := rows + count, path)
    return max(rows, 0)


@_cache_per_file
def detect_encoding(path: Path) -> str:
    """Return UTF-8 if the whole file is valid in it, else a guess from the first invalid chunk."""
    decode = codecs.getincrementaldecoder("utf_8")().decode
    for chunk in chain(files.read_chunks(path), [b""]):
        try:
            decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            has_bom = chunk.startswith(_UTF_16_BOMS)
            return "utf_16" if has_bom else files.guess_encoding(error.object, path)
    return "utf_8"


def read_utf8(path: Path, encoding: str) -> Iterator[bytes]:
    """Yield the file as one or more UTF-8 chunks of whole lines, without a byte-order mark."""
    chunks = files.read_chunks(path)
    if codecs.lookup(encoding).name == "utf-16":
        has_bom = next(files.read_chunks(path), b"").startswith(_UTF_16_BOMS)
        encoding = "utf_16" if has_bom else "utf_16_le"
    if encoding != "utf_8":
        chunks = map(str.encode, codecs.iterdecode(chunks, encoding))
    chunks = _align_to_lines(chunks)
    yield next(chunks, b"").removeprefix(codecs.BOM_UTF8)
    yield from chunks


def align_to_rows(chunks: Iterable[bytes], dialect: Dialect) -> Iterator[bytes]:
    """Join chunks of whole lines wherever a quoted cell runs from one into the next."""
    pending: list[bytes] = []
    for chunk in chunks:
        in_quotes = ends_in_quotes(chunk, dialect, starts_quoted=bool(pending))
        pending.append(chunk)
        if not in_quotes:
            yield b"".join(pending)
            pending = []
    if pending:
        yield b"".join(pending)


def ends_in_quotes(chunk: bytes, dialect: Dialect, starts_quoted: bool = False) -> bool:
    """Return whether a chunk ends inside a quoted cell, given whether it starts inside one."""
    if b'"' not in chunk:
        return starts_quoted
    delimiters = " \t" if dialect.delimiter == SPACES else dialect.delimiter
    return bool(len(_find_quotes(chunk, delimiters, starts_quoted, dialect.padded)) % 2)


def _count_row_ends(chunk: bytes, starts_quoted: bool) -> tuple[int, bool]:
    """Return how many rows end in a chunk that is cut anywhere, and whether it ends in quotes."""
    codes = np.frombuffer(chunk, np.uint8)
    is_break = codes == ord("\n" if b"\n" in chunk else "\r")
    if b'"' not in chunk:
        return 0 if starts_quoted else int(np.count_nonzero(is_break)), starts_quoted
    breaks = np.flatnonzero(is_break)
    has_odd_quotes = np.logical_xor.reduceat(
        np.append(starts_quoted, codes == _QUOTE), np.append(0, breaks + 1)
    )
    if not has_odd_quotes[:-1].any():  # the fast path: every line closes its quotes
        return len(breaks), bool(has_odd_quotes[-1])
    quotes = _find_quotes(chunk, _ANY_DELIMITER, starts_quoted)
    return int(np.count_nonzero(np.searchsorted(quotes, breaks) % 2 == 0)), bool(len(quotes) % 2)


def _align_to_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Cut chunks anew, so that all but the last end with a line break."""
    pending: list[bytes] = []
    for chunk in chunks:
        if pending and (cut := pending[-1].rfind(b"\n") + 1 or pending[-1].rfind(b"\r", 0, -1) + 1):
            yield b"".join([*pending[:-1], memoryview(pending[-1])[:cut]])
            pending = [pending[-1][cut:]]
        pending.append(chunk)
    if pending:
        yield b"".join(pending)


def _find_quotes(
    chunk: bytes, delimiters: str, starts_quoted: bool, padded: bool = False
) -> NDArray[np.intp]:
    """Return the offsets at which quoted cells open and close, alternately.

    A quote inside an unquoted cell, as in 5" disk, does neither. If the chunk starts inside
    quotes, the first offset is -1.
    """
    # The final line break is also what index -1 finds before a quote at offset 0.
    text = b'\n"' * starts_quoted + chunk + b"\n"
    separators = f"{delimiters}\r\n".encode()
    codes = np.frombuffer(text, np.uint8)
    quotes = np.flatnonzero(codes == _QUOTE)
    may_precede_opening = np.isin(np.arange(256), list(separators + b'"'))
    if not may_precede_opening[codes[quotes[::2] - 1]].all():
        cell = rb'(?<![^%s])%s(")(?:[^"]++|"")*+(")?' % (re.escape(separators), b" *" * padded)
        offsets = [match.start(group) for match in re.finditer(cell, text) for group in (1, 2)]
        quotes = np.array([offset for offset in offsets if offset >= 0], np.intp)
    return quotes - 2 * starts_quoted
