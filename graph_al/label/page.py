"""The status as one HTML page that needs no other file and runs no script."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from numpy.typing import NDArray
from sklearn.manifold import TSNE

from graph_al.label.audit import audits, interval
from graph_al.label.classes import written
from graph_al.label.durable import written_whole
from graph_al.label.history import History
from graph_al.label.model import Model
from graph_al.label.prepared import load_adjacency
from graph_al.label.progress import Progress, Step
from graph_al.label.store import Store

_OPEN_NODES, _LABELLED_NODES, _EDGES = 1_200, 300, 3_000
_GOLDEN_ANGLE = 137.5  # hues this far apart stay distinct for many classes


def write_page(
    path: Path,
    store: Store,
    history: History,
    model: Model,
    progress: Progress,
    steps: Sequence[Step],
    sections: Sequence[Any],
) -> None:
    colours = {
        name: f"hsl({(210 + place * _GOLDEN_ANGLE) % 360:.0f} 65% 45%)"
        for place, name in enumerate(history.classes.names)
    }
    template = Path(__file__).with_name("page.html.jinja").read_text("utf-8")
    engine = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    page = engine.from_string(template).render(
        name=store.folder.resolve().name,
        size=store.size,
        sections=sections,
        colours=colours,
        most=max(len(history.labels), *(step.labels for step in steps)),
        moves=[step for step in steps if step.moved is not None],
        audits=[(own.labels, *interval(own.scores)) for own in audits(history) if own.scores],
        **_map(store, history, model, progress, colours),
    )
    with written_whole(path) as scratch:
        scratch.write_text(page, "utf-8", errors="replace")


def _map(
    store: Store, history: History, model: Model, progress: Progress, colours: dict[str, str]
) -> dict[str, Any]:
    shown = progress.witnesses[:_OPEN_NODES].tolist()
    answers = progress.predictions.take(np.arange(len(shown))).answers()
    given = list(history.labels)[-_LABELLED_NODES:]
    nodes, answers = np.array(shown + given), answers + [history.labels[node] for node in given]
    places = _places(model.channels.vectors[:, nodes].T).round(1).tolist()
    dots = [
        {
            "place": place,
            "colour": colours[answer[0]] if answer else "grey",
            "given": node in history.labels,
            "title": f"{store.id_of(node)}: {written(answer)}",
        }
        for node, answer, place in zip(nodes.tolist(), answers, places, strict=True)
    ]
    links = np.column_stack(load_adjacency(store.folder)[nodes][:, nodes].nonzero())
    links = np.random.default_rng(0).permutation(links[links[:, 0] < links[:, 1]])[:_EDGES]
    return {"dots": dots, "lines": [places[start] + places[end] for start, end in links]}


def _places(vectors: NDArray[Any]) -> NDArray[np.float64]:
    """(n, 2), from 0 to 100."""
    if len(vectors) < 2:
        return np.full((len(vectors), 2), 50.0)
    layout = TSNE(perplexity=min(30, len(vectors) / 3), init="random", max_iter=400, random_state=0)
    places = layout.fit_transform(vectors).astype(np.float64)
    return 100 * (places - places.min(axis=0)) / (np.ptp(places, axis=0) + 1e-9)
