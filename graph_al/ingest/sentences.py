"""Texts as vectors, by a pretrained sentence model. Each text is embedded once, and cached."""

import hashlib
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from graph_al.bayes.hints import hints_from
from graph_al.data.blocks import Block
from graph_al.data.download import MissingDataError
from graph_al.data.graph import Graph
from graph_al.data.task import Floats
from graph_al.ingest.tables.numbers import is_missing
from graph_al.ingest.tables.table import Table
from graph_al.utils.array_cache import digest
from graph_al.utils.errors import UserError
from graph_al.utils.files import cache_folder, is_offline
from graph_al.utils.parallel import progress

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_SUFFIX = " (embedded)"
_BATCH = 64
_LONGEST = 10_000  # characters; no model reads so far, and the rest would only slow its tokenizer
_PATIENCE = 60  # seconds to wait for another command that writes the cache


def embedded_block(table: Table, column: int, model: str | None) -> Block:
    """For the rows that have a text. A note goes to the table."""
    cells, name = table.text(column).str.strip(), table.names[column]
    rows = np.flatnonzero(~is_missing(cells).to_numpy(bool))
    if not len(rows):
        raise UserError(f"The column {name!r} of {table.path} has no text to `embed`.")
    vectors = embedded(cells.iloc[rows].tolist(), model)
    table.notes.append(f"Embedded by {model or DEFAULT_MODEL}: {name!r}")
    return Block(name + _SUFFIX, "embedding", vectors, None if len(rows) == len(cells) else rows)


def class_hints(graph: Graph, texts: Sequence[str], model: str | None) -> Floats:
    """(N, C): how like each class's text the nodes' embedded columns are. "" is like none."""
    vectors = embedded(texts, model) * np.array([[bool(text)] for text in texts])
    blocks = [own for own in graph.blocks if own.name.endswith(_SUFFIX)]
    if any(block.width != vectors.shape[1] for block in blocks):
        raise UserError(f"The model {model} is not the one that embedded the nodes' texts.")
    return hints_from(graph, blocks, vectors)


def embedded(texts: Sequence[str], model: str | None = None) -> Floats:
    """Return a vector of unit length for each text.

    Args:
        texts: in any language that the model knows. It reads only the start of a long one.
        model: its name on the Hugging Face hub, or its folder; by default `DEFAULT_MODEL`.

    Raises:
        UserError: if a text is not in the cache, and the model cannot be had.
    """
    model = model or DEFAULT_MODEL
    keys = {text: hashlib.sha256(text.encode(errors="replace")).digest() for text in texts}
    path = cache_folder("sentences") / f"{_model_key(model)}.sqlite"
    try:
        with closing(sqlite3.connect(path, _PATIENCE)) as cache:
            known = _filled(cache, keys, model)
    except sqlite3.DatabaseError as error:
        raise UserError(f"Cannot use the cache {path}: {error}. It may be deleted.") from error
    return np.array([np.frombuffer(known[text], np.float32) for text in texts])


def _filled(cache: sqlite3.Connection, keys: dict[str, bytes], model: str) -> dict[str, bytes]:
    """Each batch is saved as it is done, so an interrupted run goes on where it stopped."""
    cache.execute("CREATE TABLE IF NOT EXISTS vectors (text BLOB PRIMARY KEY, vector BLOB)")
    query = "SELECT vector FROM vectors WHERE text = ?"
    known = {text: own for text, key in keys.items() for (own,) in cache.execute(query, [key])}
    if not (missing := sorted(keys.keys() - known.keys(), key=lambda text: (len(text), text))):
        return known
    encoder = _encoder(model, _model_key(model))
    starts = range(0, len(missing), _BATCH)
    for start in progress(starts, f"embedding {len(missing):,} texts", unit="batch"):
        batch = missing[start : start + _BATCH]
        vectors = encoder.encode(
            [text[:_LONGEST] for text in batch],
            batch_size=_BATCH,
            normalize_embeddings=True,
            show_progress_bar=False,
        )
        known.update(zip(batch, (own.tobytes() for own in vectors.astype(np.float32)), strict=True))
        with cache:
            rows = ((keys[text], known[text]) for text in batch)
            cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
    return known


def _model_key(model: str) -> str:
    """A folder's model may be replaced under the same name."""
    files = sorted(Path(model).rglob("*")) if Path(model).is_dir() else []
    return digest(model, [(own.name, own.stat().st_size, own.stat().st_mtime_ns) for own in files])


@lru_cache(1)
def _encoder(model: str, key: str) -> Any:
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        return SentenceTransformer(model, local_files_only=is_offline())
    except Exception as error:  # the hub, the file formats and torch each have errors of their own
        cause = "GRAPH_AL_OFFLINE is set" if is_offline() else str(error).partition("\n")[0]
        raise MissingDataError(
            f"Cannot load the sentence model {model!r}: {cause.rstrip('.')}. Check the name and "
            "the network, or give a model's folder as `embed_model`."
        ) from error
