"""Pin a sentence model to one revision, and load that revision.

A pinned model is written `NAME@REVISION`. The revision is a commit on the Hugging Face hub, or a
checksum of a folder's files. Projects store this form, so that all their vectors are comparable.
"""

import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from graph_al.data.download import MissingDataError
from graph_al.ingest.sentences.runtimes import (
    QUANTISED_FILES,
    EmbedTexts,
    is_quantised,
    load_quantised,
    load_transformer,
)
from graph_al.utils.array_cache import digest
from graph_al.utils.files import file_digest, is_offline

_QUANTISED_MINILM = "Xenova/all-MiniLM-L6-v2"  # an export to ONNX, with 8-bit weights
DEFAULT_MODEL = f"{_QUANTISED_MINILM}@751bff37182d3f1213fa05d7196b954e230abad9"
_UNRECORDED_MODEL = "sentence-transformers/all-MiniLM-L6-v2"  # of projects that recorded none
_UNPINNED = "unpinned"  # the revision in projects that recorded none; their texts had no prefix
_PINNED = re.compile(f"(.+)@([0-9a-f]{{40}}|{_UNPINNED})")
# E5 models are trained with a prefix, which their files do not state. This one suits similarity.
_E5, _E5_PREFIX = re.compile(r"\be5-(small|base|large)(?!.*instruct)", re.IGNORECASE), "query: "


def pin_model(model: str | None, previous: str | None = None) -> str:
    """Return `NAME@REVISION` for a model. The hub is asked only if the model is not on the disk.

    Args:
        model: a folder, or a name on the hub with an optional `@` and a branch, tag or commit. By
            default it is `DEFAULT_MODEL`.
        previous: a pinned model, which is returned if `model` is its name on the hub.

    Raises:
        MissingDataError: if the model is not on the disk, and cannot be downloaded.
    """
    model = model or DEFAULT_MODEL
    if Path(model).is_dir():
        return f"{model}@{_hash_folder(model, _stamp_files(model))}"
    if _PINNED.fullmatch(model):
        return model
    if previous and previous.rpartition("@")[0] == model:
        return previous
    name, _, revision = model.partition("@")
    if not (commit := _find_commit(name, revision)):
        _open_model(name, revision or None, download=True)
        commit = _find_commit(name, revision)
    if not commit:
        raise _cannot_load(name, "its revision is unknown")
    return f"{name}@{commit}"


def get_stored_model(options: Mapping[str, Any]) -> str:
    """Return the pinned model of a project that embeds texts, from its stored options."""
    model = options.get("embed_model") or _UNRECORDED_MODEL
    return model if _PINNED.fullmatch(model) else f"{model}@{_UNPINNED}"


def compute_cache_key(pinned: str) -> str:
    """Return the key under which a pinned model's vectors are cached."""
    name, _, revision = pinned.rpartition("@")
    return digest(name, _stamp_files(name) if revision == _UNPINNED else revision)


@lru_cache(1)
def load_model(pinned: str, cache_key: str) -> EmbedTexts:
    """Load a pinned model, as a function that embeds texts after adding any prefix they need.

    `cache_key` makes `lru_cache` reload an unpinned folder whose files have changed.

    Raises:
        MissingDataError: if that revision of the model cannot be had.
    """
    name, _, revision = pinned.rpartition("@")
    is_folder = Path(name).is_dir()
    if is_folder and revision != _UNPINNED and pin_model(name) != pinned:
        raise _cannot_load(name, "its files have changed since it embedded the nodes' texts")
    commit = None if is_folder or revision == _UNPINNED else revision
    prefix = _E5_PREFIX if revision != _UNPINNED and _is_e5(name) else None
    if not is_folder and _find_commit(name, commit):
        with suppress(MissingDataError):  # an interrupted download is completed below
            return _open_model(name, commit, download=False, prefix=prefix)
    return _open_model(name, commit, download=not is_folder, prefix=prefix)


def _open_model(
    name: str, revision: str | None, download: bool, prefix: str | None = None
) -> EmbedTexts:
    """Load the model with the library that suits it."""
    if Path(name).is_absolute() and not Path(name).is_dir():
        raise _cannot_load(name, "there is no such folder")
    is_forbidden = download and is_offline()
    download = download and not is_forbidden
    try:
        if is_quantised(Path(name)):
            return load_quantised(Path(name), prefix)
        if name == _QUANTISED_MINILM:
            return load_quantised(_fetch_quantised(name, revision, download), prefix)
        return load_transformer(name, revision, download, prefix)
    except Exception as error:  # the hub, the file formats and torch each raise different types
        cause = "GRAPH_AL_OFFLINE is set" if is_forbidden else str(error).partition("\n")[0]
        raise _cannot_load(name, cause) from error


def _fetch_quantised(name: str, revision: str | None, download: bool) -> Path:
    """Return the folder in the hub's local cache that holds a quantised model's files."""
    from huggingface_hub import hf_hub_download

    paths = [
        hf_hub_download(name, file, revision=revision, local_files_only=not download)
        for file in QUANTISED_FILES
    ]
    return Path(paths[0]).parent


def _cannot_load(name: str, cause: str) -> MissingDataError:
    return MissingDataError(
        f"Cannot load the sentence model {name!r}: {cause.rstrip('.')}. Check the name and the "
        "network, or give a model's folder as `embed_model`."
    )


def _find_commit(name: str, revision: str | None) -> str | None:
    """Return the commit that the hub's local cache holds for a model's revision, if any.

    Without `modules.json` a model would load with the wrong pooling. So that file must be there,
    or be known not to exist. The quantised model does without it.
    """
    from huggingface_hub import try_to_load_from_cache

    needs_modules = not is_offline() and name != _QUANTISED_MINILM
    for repository in [name] if "/" in name else [f"sentence-transformers/{name}", name]:
        with suppress(ValueError):  # the hub has no such names
            modules, config = (
                try_to_load_from_cache(repository, file, revision=revision or None)
                for file in ("modules.json", "config.json")
            )
            for path in (modules, config):
                if isinstance(path, str) and (modules is not None or not needs_modules):
                    return Path(path).parent.name
    return None


def _is_e5(name: str) -> bool:
    """Return whether the model's name, or the title of a folder's model card, is an E5 model's."""
    card = Path(name) / "README.md"
    titles = re.findall("(?m)^# .*", card.read_text("utf-8", "replace")) if card.is_file() else []
    return any(map(_E5.search, [Path(name).name, *titles[:1]]))


def _stamp_files(folder: str) -> tuple[tuple[str, int, int], ...]:
    """Return the name, size and time of change of everything in a folder."""
    files = sorted(Path(folder).rglob("*")) if Path(folder).is_dir() else []
    return tuple((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files)


@lru_cache(1)
def _hash_folder(folder: str, stamps: object) -> str:
    """Return a checksum of the files' contents, but for hidden ones. `stamps` renews the cache."""
    files = (path.relative_to(folder) for path in Path(folder).rglob("*") if path.is_file())
    visible = [file for file in files if not any(part.startswith(".") for part in file.parts)]
    checksums = sorted(f"{file.as_posix()} {file_digest(folder / file)}" for file in visible)
    return hashlib.sha256(repr(checksums).encode()).hexdigest()[:40]
