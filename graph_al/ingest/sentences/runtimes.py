"""Run a sentence model: a quantised one by ONNX Runtime, any other by sentence-transformers."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from graph_al.data.chunked import map_chunks
from graph_al.data.task import Floats

EmbedTexts = Callable[[Sequence[str]], Floats]  # gives a vector of unit length for each text
QUANTISED_FILES = ("config.json", "tokenizer.json", "onnx/model_quantized.onnx")
_MAX_TOKENS = 256  # as in the sentence-transformers model that the default was exported from


def is_quantised(folder: Path) -> bool:
    """Return whether a folder holds a quantised ONNX model, and no weights for torch."""
    has_torch_weights = any(folder.glob("*.safetensors")) or any(folder.glob("*.bin"))
    return all((folder / file).is_file() for file in QUANTISED_FILES) and not has_torch_weights


def load_quantised(folder: Path, prefix: str | None) -> EmbedTexts:
    """Load a quantised ONNX model. A text's vector is the mean of its tokens' vectors."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # left alone, ONNX Runtime reports usage
    import onnxruntime
    from tokenizers import Tokenizer

    _, tokenizer_file, model_file = (str(folder / file) for file in QUANTISED_FILES)
    tokenizer = Tokenizer.from_file(tokenizer_file)
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model_file, options, ["CPUExecutionProvider"])
    input_names = [argument.name for argument in session.get_inputs()]

    def embed_text(text: str) -> Floats:
        ids = np.array([tokenizer.encode((prefix or "") + text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        vector = session.run(None, {name: inputs[name] for name in input_names})[0][0].mean(axis=0)
        return vector / np.linalg.norm(vector)

    def embed_texts(texts: Sequence[str]) -> Floats:
        # The model scales its activations by their range over the whole batch. So each text runs
        # alone, or its vector would depend on the others.
        chunks = [slice(row, row + 1) for row in range(len(texts))]
        return np.array(list(map_chunks(lambda chunk: embed_text(*texts[chunk]), chunks)))

    return embed_texts


def load_transformer(
    name: str, revision: str | None, download: bool, prefix: str | None
) -> EmbedTexts:
    """Load a model with sentence-transformers, without running any code that comes with it."""
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()
    model = SentenceTransformer(
        name, revision=revision, local_files_only=not download, trust_remote_code=False
    )
    return lambda texts: np.asarray(
        model.encode(
            list(texts),
            prompt=prefix,
            batch_size=len(texts),
            normalize_embeddings=True,
            show_progress_bar=False,
        )
    )
