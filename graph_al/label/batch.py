"""`next`: which nodes to label, as a sheet."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from graph_al.errors import UserError
from graph_al.label import limits, prepared
from graph_al.label.classes import NO_CLASS, SEPARATOR, SKIP, written
from graph_al.label.details import load_details
from graph_al.label.durable import check_output
from graph_al.label.history import History
from graph_al.label.sheet import check_replaceable
from graph_al.label.store import Batch, Question, Store
from graph_al.label.wording import counted, listed
from graph_al.label.writing import Cell, write_csv, write_workbook


def next_batch(store: Store, count: int, out: Path, audit: bool) -> None:
    limits.BATCH.check(count, f"-n {count}")
    check_output(out, (".csv", ".xlsx"))
    check_replaceable(out, store)
    history = History.of(store)
    left = store.size - len(history.answers)
    if not left:
        raise UserError("Every node has an answer or was skipped. Run predict to write them all.")
    if audit and not history.labels:
        raise UserError("An audit measures predictions, and there are none yet. Add labels first.")

    ranked = _unfinished_audit(history)[:count] if audit else []
    if not ranked:
        ranked = list(enumerate(_questions(store, history, min(count, left), audit), 1))
    rows = _rows(store, ranked, audit)
    check_replaceable(out, store)  # again, as it may have been saved while the model worked
    if out.suffix.lower() == ".xlsx":
        write_workbook(out, rows, history.classes)
    else:
        write_csv(out, rows)

    chosen = "drawn at random for an audit" if audit else "to label"
    fewer = " No more are open." * (len(ranked) < count)
    print(f"Wrote {counted(len(ranked), 'node')} {chosen} to {out}.{fewer}")
    choices = listed(history.classes.names, 20) or "classes of your own"
    if history.classes.multilabel:
        choices += f", joined by {SEPARATOR} ({NO_CLASS} for no class)"
    print(f"Fill in the label column with {choices}, or {SKIP} to skip a node. Then run add.")


def _unfinished_audit(history: History) -> list[tuple[int, Question]]:
    """The open rows of the last audit, unless other nodes have been answered since."""
    audit = next((batch for batch in reversed(history.batches) if batch.audit), None)
    if audit is None:
        return []
    since = history.answers.keys() - history.answers_at(audit.addition).keys()
    if not since or not since <= {question.node for question in audit.questions}:
        return []
    return [row for row in enumerate(audit.questions, 1) if row[1].node not in since]


def _questions(store: Store, history: History, count: int, audit: bool) -> list[Question]:
    """Those asked since the last addition come first, so asking again repeats them."""
    now = history.additions[-1].id
    earlier = (own.questions for own in history.batches if own[:2] == (now, audit))
    asked: list[Question] = max(earlier, key=len, default=[])
    if count > len(asked):
        asked = asked + _draw(store, history, count, [own.node for own in asked], audit)
        with store.transaction(writing=True):
            store.add_batch(Batch(now, audit, asked))
    return asked[:count]


def _draw(
    store: Store, history: History, count: int, asked: Sequence[int], audit: bool
) -> list[Question]:
    from graph_al.label.model import Model

    channels = prepared.stored_channels(store.folder, len(history.classes.names))
    model = Model(channels, history.classes)
    is_open = np.ones(store.size, bool)
    is_open[list(history.answers)] = False
    pool = np.flatnonzero(is_open)
    rng = np.random.default_rng([store.seed, len(history.answers), audit])
    if audit:
        picks = rng.permutation(pool)[:count].tolist()
    else:
        picks = model.learner(history.labels, int(rng.integers(2**32)), pool).ask(count)
    taken = set(asked)
    nodes = [node for node in picks if node not in taken][: count - len(asked)]
    if not history.labels or not history.classes.names:
        return [Question(node, None, None) for node in nodes]
    predicted = model.predict(history.labels).take(nodes)
    return list(map(Question, nodes, predicted.answers(), predicted.confidence.tolist()))


def _rows(store: Store, ranked: Sequence[tuple[int, Question]], audit: bool) -> list[list[Cell]]:
    names, details = load_details(store.folder, [question.node for _, question in ranked])
    rows: list[list[Cell]] = [["node", "label", "rank", "suggested", "confidence", *names]]
    for (rank, (node, suggested, confidence)), own in zip(ranked, details, strict=True):
        # An audit hides the suggestion, which would draw the answer towards it.
        guess: list[Cell] = ["", None]
        if not audit and confidence is not None:
            guess = [written(suggested), round(confidence, 3)]
        rows.append([store.id_of(node), "", rank, *guess, *own])
    return rows
