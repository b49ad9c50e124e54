"""The guesses from the classes' names, kept so that the sentence model is rarely loaded."""

import logging
from pathlib import Path
from typing import Any

from graph_al.data.download import MissingDataError
from graph_al.data.graph import Graph
from graph_al.data.task import Floats
from graph_al.ingest.class_texts import class_texts
from graph_al.ingest.classes import Classes
from graph_al.utils.array_cache import digest, load_arrays, save_arrays
from graph_al.utils.files import load_if_sound

log = logging.getLogger(__name__)


def stored_hints(
    prefix: Path, graph: Graph, classes: Classes, options: dict[str, Any]
) -> Floats | None:
    """None if no column was embedded, no class has a telling name, or the model is gone."""
    texts = class_texts(classes, options.get("describe", ()))
    if not options.get("embed") or len(texts) < 2 or not any(texts):
        return None
    path = prefix.with_name(f"{prefix.name}-hints-{digest(texts)}.npz")
    if (found := load_if_sound(path, lambda own: load_arrays(own)["hints"])) is not None:
        return found
    from graph_al.ingest.sentences import class_hints

    try:
        hints = class_hints(graph, texts, options.get("embed_model"))
    except MissingDataError as error:
        log.warning("The classes' names are left unused. %s", str(error).partition(" Check")[0])
        return None
    for outdated in path.parent.glob(f"{prefix.name}-hints-*"):
        outdated.unlink(missing_ok=True)
    path.parent.mkdir(exist_ok=True)
    save_arrays(path, {"hints": hints})
    return hints
