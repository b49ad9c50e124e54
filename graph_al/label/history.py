"""All that a project has been asked and told, as of one moment."""

from dataclasses import dataclass
from functools import cached_property
from random import Random

from graph_al.label.classes import Answer, Classes
from graph_al.label.store import Addition, Batch, Store

Labels = dict[int, tuple[str, ...]]


@dataclass
class History:
    classes: Classes
    additions: list[Addition]
    batches: list[Batch]

    @classmethod
    def of(cls, store: Store) -> "History":
        with store.transaction(writing=False):
            additions = store.additions()
            standing = {addition.id for addition in additions}
            batches = [batch for batch in store.batches() if batch.addition in standing]
            return cls(store.classes(), additions, batches)

    @cached_property
    def answers(self) -> dict[int, Answer]:
        """Each node's latest answer, skips included."""
        return self.answers_at(self.additions[-1].id)

    @cached_property
    def labels(self) -> Labels:
        return without_skips(self.answers)

    def answers_at(self, last_addition: int) -> dict[int, Answer]:
        """Oldest first. Each addition is shuffled, as a file is often sorted by class."""
        answers: dict[int, Answer] = {}
        for addition in self.additions:
            if addition.id <= last_addition:
                rows = sorted(addition.answers.items())
                Random(0).shuffle(rows)
                answers.update(rows)
        return answers


def without_skips(answers: dict[int, Answer]) -> Labels:
    return {node: answer for node, answer in answers.items() if answer is not None}
