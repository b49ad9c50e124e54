"""Compare the default sentence model's speed with that of the model that it was quantised from."""

import time

import pandas as pd

from graph_al.data.download import MissingDataError, find_file
from graph_al.ingest.sentences.models import compute_cache_key, load_model, pin_model
from graph_al.utils.parallel import one_thread_per_worker

_MODELS = {"default": None, "unquantised": "sentence-transformers/all-MiniLM-L6-v2"}
_TITLES, _BATCH_SIZE = 768, 64


def main() -> None:
    """Print how many titles of `citeseer_m10` each model embeds in a second of processor time."""
    try:
        titles = pd.read_csv(find_file("citeseer_m10", "nodes.csv")).title.dropna()
        pinned = {name: pin_model(model) for name, model in _MODELS.items()}
        models = {name: load_model(pin, compute_cache_key(pin)) for name, pin in pinned.items()}
    except MissingDataError as error:
        print(f"The sentence models are left out. {error}\n")
        return
    # As in a project, a batch holds titles of about one length, which need little padding.
    ordered = sorted(titles, key=len)
    starts = range(_BATCH_SIZE, len(ordered) - _BATCH_SIZE, len(ordered) * _BATCH_SIZE // _TITLES)
    seconds = dict.fromkeys(models, 0.0)
    with one_thread_per_worker():
        for start in starts:
            for name, embed_texts in models.items():
                began = time.process_time()
                embed_texts(ordered[start : start + _BATCH_SIZE])
                seconds[name] += time.process_time() - began
    for name, spent in seconds.items():
        rate, ratio = len(starts) * _BATCH_SIZE / spent, seconds["unquantised"] / spent
        print(f"{name}: {rate:.0f} titles a second, {ratio:.1f}×")
    print()
