"""A text file of any length, as blocks of whole rows."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from graph_al.ingest import files, limits
from graph_al.ingest.layout import SAMPLE_ROWS, SPACES, Dialect

_QUOTE = ord('"')
_ANY_DELIMITER = ",;\t| "
_UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def count_rows(path: Path, most_rows: limits.Limit, most_bytes: limits.Limit) -> int:
    """Without parsing, only as far as a limit, and less the rows that could be a title."""
    most_bytes.check(path.stat().st_size, path)
    rows, is_quoted = -SAMPLE_ROWS, False
    for block in files.blocks(path, most_bytes):
        is_end = np.frombuffer(block, np.uint8) == ord("\n" if b"\n" in block else "\r")
        if is_quoted or b'"' in block:
            bounds = _quoted_cells(block, _ANY_DELIMITER, is_quoted)
            is_quoted = bool(len(bounds) % 2)
            is_end = np.searchsorted(bounds, np.flatnonzero(is_end)) % 2 == 0
        most_rows.check(rows := rows + int(np.count_nonzero(is_end)), path)
    return max(rows, 0)


def encoding_of(path: Path) -> str:
    """UTF-8 if all of it could be, else as the first block suggests that could not."""
    decode = codecs.getincrementaldecoder("utf_8")().decode
    for block in chain(files.blocks(path), [b""]):
        try:
            decode(block, final=not block)
        except UnicodeDecodeError as error:
            is_wide = block.startswith(_UTF_16_MARKS)
            return "utf_16" if is_wide else files.encoding(error.object, path)
    return "utf_8"


def utf8_lines(path: Path, encoding: str) -> Iterator[bytes]:
    """Blocks that end where a line does."""
    blocks = files.blocks(path)
    if codecs.lookup(encoding).name == "utf-16":
        is_marked = next(files.blocks(path), b"").startswith(_UTF_16_MARKS)
        encoding = "utf_16" if is_marked else "utf_16_le"
    if encoding != "utf_8":
        blocks = map(str.encode, codecs.iterdecode(blocks, encoding))
    lines = _whole_lines(blocks)
    yield next(lines, b"").removeprefix(codecs.BOM_UTF8)
    yield from lines


def whole_rows(blocks: Iterable[bytes], dialect: Dialect) -> Iterator[bytes]:
    """Blocks of lines, joined where a quoted cell runs from one into the next."""
    held: list[bytes] = []
    for block in blocks:
        is_open = ends_in_quotes(block, dialect, starts_quoted=bool(held))
        held.append(block)
        if not is_open:
            yield b"".join(held)
            held = []
    if held:
        yield b"".join(held)


def ends_in_quotes(block: bytes, dialect: Dialect, starts_quoted: bool = False) -> bool:
    if b'"' not in block:
        return starts_quoted
    delimiters = " \t" if dialect.delimiter == SPACES else dialect.delimiter
    return bool(len(_quoted_cells(block, delimiters, starts_quoted, dialect.padded)) % 2)


def _whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    held: list[bytes] = []
    for block in blocks:
        if held and (cut := held[-1].rfind(b"\n") + 1 or held[-1].rfind(b"\r", 0, -1) + 1):
            yield b"".join([*held[:-1], memoryview(held[-1])[:cut]])
            held = [held[-1][cut:]]
        held.append(block)
    if held:
        yield b"".join(held)


def _quoted_cells(
    block: bytes, delimiters: str, starts_quoted: bool, padded: bool = False
) -> NDArray[np.intp]:
    """Where quotes open and close, in turns. One within a cell, as in 5" disk, does neither."""
    text = b'\n"' * starts_quoted + block + b"\n"  # the last byte also stands before the first
    before = f"{delimiters}\r\n".encode()
    codes = np.frombuffer(text, np.uint8)
    bounds = np.flatnonzero(codes == _QUOTE)
    openings = bounds[::2]
    is_doubled = np.diff(bounds, prepend=-2)[::2] == 1
    if not (np.isin(codes[openings - 1], list(before)) | is_doubled).all():
        cell = rb'(?<![^%s])%s(")(?:[^"]++|"")*+(")?' % (re.escape(before), b" *" * padded)
        places = [own.start(quote) for own in re.finditer(cell, text) for quote in (1, 2)]
        bounds = np.array([place for place in places if place >= 0], np.intp)
    return bounds - 2 * starts_quoted
