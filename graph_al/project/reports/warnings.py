"""What a user should know before believing a status."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from graph_al.utils.messages import counted, listed

if TYPE_CHECKING:
    from graph_al.project.reports.status import Status

_UNRELIABLE = 0.2  # below the best annotator
_FEWEST_JUDGED = 10  # answers


def warnings_of(status: "Status") -> Iterator[str]:
    yield from _of_classes(status)
    yield from _of_annotators(status)
    if status.absent:
        yield (
            f"Answers for {counted(status.absent, 'node')} that left the graph are kept, but "
            "not used."
        )


def _of_classes(status: "Status") -> Iterator[str]:
    labelled = [name for name, own in status.classes.items() if own.labels]
    if status.labelled and (unseen := [name for name in status.classes if name not in labelled]):
        yield f"No label yet for {listed(unseen)}. If you know of an example, add it."
    if status.open and (unmet := [own for own in labelled if not status.classes[own].predicted]):
        is_plain = status.goal == "accuracy"
        advice = "If it matters, set the `goal` to balanced, or" if is_plain else "To teach it,"
        yield (
            f"No open node is predicted to be {listed(unmet)}, though it has labels. {advice} ask "
            "for more members with `find`."
        )
    scored = [audit for audit in status.audits if audit.scored]
    unchecked = [own for own in labelled if not any(a.classes[own].members for a in scored)]
    if scored and unchecked:
        advice = " An audit with `stratify` draws from each predicted class."
        yield (
            f"No audit has met a node of {listed(unchecked)}, so the accuracy says nothing about "
            f"it.{advice * (not scored[-1].stratified)}"
        )


def _of_annotators(status: "Status") -> Iterator[str]:
    judged = {
        name: own.reliability
        for name, own in status.annotators.items()
        if own.reliability is not None and own.answers >= _FEWEST_JUDGED
    }
    for name, own in judged.items():
        if own < max(judged.values()) - _UNRELIABLE:
            yield f"About {1 - own:.0%} of the answers of {name!r} seem wrong. They count for less."
    if 2 * status.model_labelled > status.labelled:
        yield (
            "Most labels are model-labelled, so a program's reliability shows only that it agrees "
            "with itself. Have a person `recheck` them."
        )
    if status.disputed:
        yield f"The answers differ for {counted(status.disputed, 'node')}. Ask for a `recheck`."
