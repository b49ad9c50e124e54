"""Searches the targets' ids and columns by words, in an SQLite FTS5 index that can be rebuilt."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graph_al.project.storage.details import read_details
from graph_al.project.storage.graph_version import GraphVersion
from graph_al.utils.files import atomic_write, load_or_build

MAX_MATCHES = 5000
_CHUNK_SIZE = 50_000  # rows
_POSITION_BITS = 32  # a row's id is the length of its text, followed by the node's position
# Unicode does not decompose these letters, but people type them plainly.
_PLAIN_LETTERS = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "ς": "σ"}
# These scripts put no spaces between words, so each character is indexed as one.
_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}])"


def search_nodes(version: GraphVersion, text: str) -> list[int]:
    """Return the positions of up to `MAX_MATCHES` targets that match a text, best first.

    The node with that id comes first, then those that have all its words, then those whose id
    starts with it, then those with words that start with its words. The words' order, case and
    accents do not matter. The first search of a graph version builds the index.
    """
    text = text.encode(errors="replace").decode().strip()
    by_id = version.index.find_by_prefix(text, MAX_MATCHES)
    exact = [node for node in by_id[:1] if version.index.key(node)[1] == text]
    # Only letters and digits are left, in quotes, so nothing can be read as query syntax.
    words = pa.array(dict.fromkeys(_fold(pa.array([text]))[0].as_py().split()), pa.string())
    phrases = [f'"{word}"' for word in _space_characters(words).to_pylist()]
    # A single letter starts so many words that it would be slow, and would narrow nothing.
    prefixes = [phrase + "*" * (len(phrase) > len('"a"')) for phrase in phrases]
    path = version.derived_prefix.with_name(f"{version.derived_prefix.name}-search.sqlite")
    path.parent.mkdir(exist_ok=True)
    by_words, by_prefixes = load_or_build(
        path, partial(_write_index, version), partial(_query_index, [phrases, prefixes])
    )
    return list(dict.fromkeys(exact + by_words + by_id + by_prefixes))[:MAX_MATCHES]


def _query_index(queries: Sequence[list[str]], path: Path) -> list[list[int]]:
    """Return for each list of phrases the positions of the nodes that have them all, by BM25.

    Scoring a million matches takes seconds, so only the shortest texts, which BM25 favours and the
    index holds first, are scored. The queries after one that finds `MAX_MATCHES` are not run.
    """
    query = (
        "SELECT rowid FROM (SELECT rowid, bm25(texts) AS score FROM texts WHERE texts MATCH ? "
        "ORDER BY rowid LIMIT ?) ORDER BY score, rowid"
    )
    matches: list[list[int]] = [[] for _ in queries]
    with closing(sqlite3.connect(path)) as connection:
        for phrases, positions in zip(queries, matches, strict=True):
            rows = connection.execute(query, (" ".join(phrases) or '""', MAX_MATCHES))
            positions += (row % 2**_POSITION_BITS for (row,) in rows)
            if len(positions) == MAX_MATCHES:
                break
    return matches


def _write_index(version: GraphVersion, path: Path) -> None:
    """Index each target's name and columns. The texts themselves are not stored again."""
    targets = version.graph.target_nodes
    columns = [column.take(targets) for column in read_details(version.folder).columns]
    cells = [pa.array(version.index.target_names()), *columns]
    texts = pc.binary_join_element_wise(
        *(column.cast(pa.large_string()) for column in cells),
        pa.scalar(" ", pa.large_string()),
        null_handling="replace",
    )
    rows = (np.asarray(pc.utf8_length(texts), np.int64) << _POSITION_BITS) + targets
    order = np.argsort(rows)
    with atomic_write(path) as temporary, closing(sqlite3.connect(temporary)) as connection:
        connection.execute("PRAGMA journal_mode = OFF")  # nobody reads the file until it is done
        connection.execute(
            "CREATE VIRTUAL TABLE texts USING fts5(text, content='', tokenize=ascii)"
        )
        for start in range(0, len(order), _CHUNK_SIZE):
            chunk = order[start : start + _CHUNK_SIZE]
            folded = _space_characters(_fold(texts.take(chunk))).to_pylist()
            connection.executemany(
                "INSERT INTO texts (rowid, text) VALUES (?, ?)",
                zip(rows[chunk].tolist(), folded, strict=True),
            )
        connection.commit()


def _fold(texts: pa.Array) -> pa.Array:
    """Reduce texts to words in lower case and without accents, separated by spaces."""
    texts = pc.utf8_lower(pc.utf8_normalize(texts, "NFKD"))
    texts = pc.replace_substring_regex(texts, r"[\p{Mn}\p{Cf}]+", "")
    for letter, plain in _PLAIN_LETTERS.items():
        texts = pc.replace_substring(texts, letter, plain)
    return pc.replace_substring_regex(texts, r"[^\p{L}\p{N}\p{M} ]+", " ")


def _space_characters(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, _UNSPACED, r" \1 ")
