"""`add`: a sheet's answers into the history, all or none."""

from collections.abc import Sequence
from pathlib import Path

from graph_al.errors import UserError
from graph_al.label import limits
from graph_al.label.classes import Answer, Classes, written
from graph_al.label.sheet import Sheet
from graph_al.label.store import Store
from graph_al.label.wording import counted, listed

_MOST_LINES = 20


def add(store: Store, path: Path, new_classes: Sequence[str]) -> None:
    sheet = Sheet.read(path)
    if sheet.predicted:
        raise UserError(
            f"{path} holds predictions, which would pass for answers. "
            "Keep the rows that you checked, and delete the column source."
        )
    with store.transaction(writing=True):
        classes, fresh = _extended(store, new_classes)
        try:
            answers, notes = sheet.answers(store, classes)
        except UserError as error:
            raise UserError(f"{error}\nNothing was added.") from None
        if not answers and not fresh:
            raise UserError(f"{path} has no answers. Fill in its label column, and save it.")
        earlier = {node: own[-1] for node in answers if (own := store.answers_for(node))}
        news = {node: own for node, own in answers.items() if earlier.get(node, False) != own}
        if news or fresh:
            store.add(repr(path.name)[1:-1], fresh, news)
        changes = [
            f"Changed {store.id_of(node)!r} from {written(earlier[node])!r} to {written(own)!r}"
            for node, own in news.items()
            if node in earlier
        ]
    print(_summary(news, len(changes), len(answers) - len(news), len(sheet.labels) - len(answers)))
    if fresh:
        print(f"New classes: {listed(fresh, _MOST_LINES)}")
    for lines in (changes, notes):
        for line in lines[:_MOST_LINES]:
            print(line)
        if len(lines) > _MOST_LINES:
            print(f"... and {len(lines) - _MOST_LINES:,} more")


def _extended(store: Store, names: Sequence[str]) -> tuple[Classes, list[str]]:
    old = store.classes()
    fresh = [name for name in dict.fromkeys(map(str.strip, names)) if name not in old.names]
    limits.check_classes(len(old.names) + len(fresh), store.size)
    return Classes([*old.names, *fresh], old.multilabel), fresh


def _summary(news: dict[int, Answer], changed: int, known: int, blank: int) -> str:
    skipped = sum(answer is None for answer in news.values())
    others = {
        "changed": changed,
        "skipped as unanswerable": skipped,
        "known already": known,
        "blank or repeated": blank,
    }
    details = ", ".join(f"{count:,} {what}" for what, count in others.items() if count)
    return f"Added {counted(len(news) - skipped, 'label')}" + (f" ({details})." if details else ".")
