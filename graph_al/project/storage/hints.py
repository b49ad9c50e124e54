"""Caches the hints (zero-shot scores from class names), so the sentence model is rarely loaded."""

import logging

from graph_al.data.download import MissingDataError
from graph_al.data.task import Floats
from graph_al.ingest.classes import Classes
from graph_al.ingest.sentences.class_texts import describe_classes
from graph_al.ingest.sentences.models import get_stored_model
from graph_al.project.storage.graph_version import GraphVersion
from graph_al.utils.array_cache import digest, load_arrays, save_arrays
from graph_al.utils.files import load_if_valid

log = logging.getLogger(__name__)


def load_hints(version: GraphVersion, classes: Classes) -> Floats | None:
    """Load the hints for these classes, computing and storing them first if need be.

    Returns None if no column was embedded, there are fewer than two classes, no class has a
    meaningful name or description, or the sentence model is unavailable.
    """
    prefix, options = version.derived_prefix, version.description["options"] or {}
    texts = describe_classes(classes, options.get("describe", ()))
    if not options.get("embed") or len(texts) < 2 or not any(texts):
        return None
    path = prefix.with_name(f"{prefix.name}-hints-{digest(texts)}.npz")
    if (cached := load_if_valid(path, lambda file: load_arrays(file)["hints"])) is not None:
        return cached
    from graph_al.ingest.sentences.zero_shot import compute_class_hints

    try:
        hints = compute_class_hints(
            version.graph, texts, get_stored_model(options), version.description["from_tables"]
        )
    except MissingDataError as error:
        log.warning("The classes' names are left unused. %s", str(error).partition(" Check")[0])
        return None
    for outdated in path.parent.glob(f"{prefix.name}-hints-*"):
        outdated.unlink(missing_ok=True)
    path.parent.mkdir(exist_ok=True)
    save_arrays(path, {"hints": hints})
    return hints
