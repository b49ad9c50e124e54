"""`status`: where a project stands, and whether to go on."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tabulate import tabulate

from graph_al.errors import UserError
from graph_al.label.audit import audits, interval
from graph_al.label.classes import written
from graph_al.label.details import load_details
from graph_al.label.durable import check_output
from graph_al.label.history import History
from graph_al.label.prepared import stored_channels
from graph_al.label.store import Store
from graph_al.label.wording import counted, listed

if TYPE_CHECKING:
    from graph_al.label.progress import Progress

_STEPS_LISTED, _STEPS_DRAWN, _DOUBTS = 5, 30, 5
_ABOUT_WIDTH = 50


class Section(NamedTuple):
    """A sentence, and perhaps a table whose first row is its header."""

    text: str
    table: list[list[str]] | None = None


def status(store: Store, html: Path | None) -> None:
    history = History.of(store)
    is_started = bool(history.labels and history.classes.names)
    if html:
        check_output(html, (".html",))
        if not is_started:
            raise UserError("There is nothing to draw yet. Add labels first, or leave out --html.")
    sections = list(_counts(store, history))
    if not is_started:
        _show([*sections, Section("Run next for the first nodes to label.")])
        return

    from graph_al.label.model import Model
    from graph_al.label.progress import Progress

    model = Model(stored_channels(store.folder, len(history.classes.names)), history.classes)
    progress = Progress(model, history)
    steps = progress.steps(_STEPS_DRAWN if html else _STEPS_LISTED)
    moves = [
        [step.source, f"{step.labels:,}", "" if step.moved is None else f"{step.moved:.1%}"]
        for step in steps[-_STEPS_LISTED:]
    ]
    sections += [
        Section(
            "The last batches:", [["added from", "labels in all", "predictions moved"], *moves]
        ),
        Section(_outlook(progress, history)),
        Section(_accuracy(history, len(progress.witnesses) > 0)),
        *_doubts(store, progress),
    ]
    _show(sections)
    if html:
        from graph_al.label.page import write_page

        write_page(html, store, history, model, progress, steps, sections)
        print(f"\nWrote {html}.")


def _counts(store: Store, history: History) -> Iterator[Section]:
    labelled, answered = len(history.labels), len(history.answers)
    counts = Counter(name for answer in history.labels.values() for name in answer)
    rows = [[name, f"{counts[name]:,}"] for name in history.classes.names]
    yield Section(
        f"{counted(store.size, 'node')}: {labelled:,} labelled, "
        f"{answered - labelled:,} skipped, {store.size - answered:,} open.",
        [["class", "labels"], *rows] if rows else None,
    )
    if labelled and (unseen := [name for name in history.classes.names if not counts[name]]):
        yield Section(f"No label yet for {listed(unseen)}. If you know of an example, add it.")


def _outlook(progress: "Progress", history: History) -> str:
    from graph_al.label.progress import fewest_labels

    if not len(progress.witnesses):
        return "No node is left to label."
    fewest = fewest_labels(len(history.classes.names))
    return {
        "early": f"It is too early to judge whether more labels will pay. Label at least {fewest}.",
        "likely": "More labels are likely to pay: twice as many should gain a point or more.",
        "unlikely": "More labels are unlikely to pay: twice as many should gain under a point.",
    }[progress.outlook()]


def _accuracy(history: History, can_audit: bool) -> str:
    found, lines = audits(history), []
    if scored := [audit for audit in found if audit.scores]:
        audit = scored[-1]
        mean, low, high = interval(audit.scores)
        measure = "Mean F1 of a node" if history.classes.multilabel else "Accuracy"
        skipped = f", leaving out {audit.skipped} skipped" if audit.skipped else ""
        lines.append(
            f"{measure}: {mean:.0%} (95% interval {low:.0%} to {high:.0%}), from an audit of "
            f"{counted(len(audit.scores), 'random node')}{skipped}, for the predictions as they "
            f"stood at {counted(audit.labels, 'label')}."
        )
    else:
        lines.append("Accuracy is unknown: the chosen nodes are a biased sample.")
    if found and found[-1].waiting:
        unused = found[-1].unused
        rest = f", and the {unused} answered below the first gap do not count yet" if unused else ""
        lines.append(f"The last audit lacks {counted(found[-1].waiting, 'answer')}{rest}.")
    elif not scored and can_audit:
        lines.append("To measure it, label a random batch: next --audit -n 50.")
    return " ".join(lines)


def _doubts(store: Store, progress: "Progress") -> Iterator[Section]:
    doubts = progress.doubts(_DOUBTS)
    _, details = load_details(store.folder, [doubt.node for doubt in doubts])
    rows = [
        [store.id_of(node), written(given), written(expected), f"{support:.0%}", _about(own)]
        for (node, given, expected, support), own in zip(doubts, details, strict=True)
    ]
    if rows:
        header = ["node", "given", "model expects", "support", "about"]
        yield Section("The answers that the model doubts most, and its support:", [header, *rows])


def _about(cells: list[str]) -> str:
    text = " ".join(", ".join(filter(None, cells)).split())
    return text if len(text) <= _ABOUT_WIDTH else f"{text[: _ABOUT_WIDTH - 3]}..."


def _show(sections: list[Section]) -> None:
    blocks = []
    for text, table in sections:
        rows = [[own if own.isprintable() else repr(own) for own in row] for row in table or []]
        blocks.append(f"{text}\n{tabulate(rows, 'firstrow', disable_numparse=True)}".rstrip())
    print(*blocks, sep="\n\n")
