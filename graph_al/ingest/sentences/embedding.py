"""Embed texts with a pretrained sentence model. Each text is embedded once, and cached on disk."""

import hashlib
import sqlite3
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from graph_al.data.task import Floats
from graph_al.ingest.sentences.models import compute_cache_key, load_model, pin_model
from graph_al.utils.errors import UserError
from graph_al.utils.files import cache_folder
from graph_al.utils.progress import show_progress

_BATCH_SIZE = 64
_MAX_CHARACTERS = 10_000  # no model reads further, and the rest would only slow its tokeniser
_TIMEOUT_SECONDS = 60  # to wait for another command that writes the cache


def embedded(texts: Sequence[str], model: str | None = None) -> Floats:
    """Return a vector of unit length for each text.

    Args:
        texts: in any language that the model knows. It reads only the start of a long text.
        model: its folder, or its name on the Hugging Face hub with an optional `@REVISION`; by
            default a quantised all-MiniLM-L6-v2.

    Returns:
        A float32 matrix with a row for each text.

    Raises:
        UserError: if a text is not in the cache, and the model cannot be loaded.
    """
    model = pin_model(model)
    keys = {text: hashlib.sha256(text.encode(errors="replace")).digest() for text in texts}
    path = cache_folder("sentences") / f"{compute_cache_key(model)}.sqlite"
    try:
        with closing(sqlite3.connect(path, _TIMEOUT_SECONDS)) as cache:
            known = _embed_with_cache(cache, keys, model)
    except sqlite3.DatabaseError as error:
        raise UserError(f"Cannot use the cache {path}: {error}. It may be deleted.") from error
    return np.array([np.frombuffer(known[text], np.float32) for text in texts])


def _embed_with_cache(
    cache: sqlite3.Connection, keys: dict[str, bytes], model: str
) -> dict[str, bytes]:
    """Return each text's vector as bytes, embedding those whose key is not in the cache.

    Each batch is committed when it is done, so an interrupted run resumes where it stopped.
    """
    cache.execute("CREATE TABLE IF NOT EXISTS vectors (text BLOB PRIMARY KEY, vector BLOB)")
    query = "SELECT vector FROM vectors WHERE text = ?"
    known = {text: blob for text, key in keys.items() for (blob,) in cache.execute(query, [key])}
    if not (missing := sorted(keys.keys() - known.keys(), key=lambda text: (len(text), text))):
        return known
    embed_texts = load_model(model, compute_cache_key(model))
    starts = range(0, len(missing), _BATCH_SIZE)
    for start in show_progress(starts, f"embedding {len(missing):,} texts", unit="batch"):
        batch = missing[start : start + _BATCH_SIZE]
        vectors = embed_texts([text[:_MAX_CHARACTERS] for text in batch])
        known.update(zip(batch, (row.tobytes() for row in vectors.astype(np.float32)), strict=True))
        with cache:
            rows = ((keys[text], known[text]) for text in batch)
            cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
    return known
