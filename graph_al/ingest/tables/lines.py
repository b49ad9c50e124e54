"""A text file of any length, as blocks of whole rows."""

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
from graph_al.ingest.tables.layout import SAMPLE_ROWS, SPACES, Dialect

Found = TypeVar("Found")

_QUOTE = ord('"')
_ANY_DELIMITER = ",;\t| "
_UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def _remembered(look: Callable[..., Found]) -> Callable[..., Found]:
    """A long file is gone through once for each question, as long as it does not change."""
    earlier = lru_cache(lambda _, *arguments: look(*arguments))

    @wraps(look)
    def recall(path: Path, *arguments: Hashable) -> Found:
        if (state := path.stat()).st_size <= files.BLOCK:
            return look(path, *arguments)
        return earlier((path.resolve(), state.st_size, state.st_mtime_ns), path, *arguments)

    return recall


@_remembered
def count_rows(path: Path, most_rows: limits.Limit, most_bytes: limits.Limit) -> int:
    """Without parsing, only as far as a limit, and less the rows that could be a title."""
    most_bytes.check(path.stat().st_size, path)
    rows, is_quoted = -SAMPLE_ROWS, False
    for block in files.blocks(path, most_bytes):
        ends, is_quoted = _row_ends(block, is_quoted)
        most_rows.check(rows := rows + ends, path)
    return max(rows, 0)


@_remembered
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


def _row_ends(block: bytes, starts_quoted: bool) -> tuple[int, bool]:
    """How many rows end in a block that is cut anywhere, and whether it ends in quotes."""
    codes = np.frombuffer(block, np.uint8)
    is_break = codes == ord("\n" if b"\n" in block else "\r")
    if b'"' not in block:
        return 0 if starts_quoted else int(np.count_nonzero(is_break)), starts_quoted
    breaks = np.flatnonzero(is_break)
    is_odd = np.logical_xor.reduceat(
        np.append(starts_quoted, codes == _QUOTE), np.append(0, breaks + 1)
    )
    if not is_odd[:-1].any():  # each line closes its quotes, which is quickly seen
        return len(breaks), bool(is_odd[-1])
    bounds = _quoted_cells(block, _ANY_DELIMITER, starts_quoted)
    return int(np.count_nonzero(np.searchsorted(bounds, breaks) % 2 == 0)), bool(len(bounds) % 2)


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
    may_open = np.isin(np.arange(256), list(before + b'"'))
    if not may_open[codes[bounds[::2] - 1]].all():
        cell = rb'(?<![^%s])%s(")(?:[^"]++|"")*+(")?' % (re.escape(before), b" *" * padded)
        places = [own.start(quote) for own in re.finditer(cell, text) for quote in (1, 2)]
        bounds = np.array([place for place in places if place >= 0], np.intp)
    return bounds - 2 * starts_quoted
