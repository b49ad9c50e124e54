"""Words the warnings that a user should read before relying on a status."""

from collections.abc import Iterator

from graph_al.project.reports.status import Status
from graph_al.utils.messages import format_count, format_names

_MAX_RELIABILITY_GAP = 0.2  # below the best annotator
_MIN_ANSWERS = 10  # before an annotator's reliability is compared


def find_warnings(status: Status) -> Iterator[str]:
    """Yield a message for each problem with the classes, the annotators or the graph."""
    yield from _class_warnings(status)
    yield from _annotator_warnings(status)
    if status.absent:
        yield (
            f"Answers for {format_count(status.absent, 'node')} that left the graph are kept, but "
            "not used."
        )


def _class_warnings(status: Status) -> Iterator[str]:
    """Warn of classes that have no label, are never predicted, or are in no audit."""
    labelled = [name for name, count in status.classes.items() if count.labels]
    if status.labelled and (unseen := [name for name in status.classes if name not in labelled]):
        yield f"No label yet for {format_names(unseen)}. If you know of an example, add it."
    if status.open and (missed := [c for c in labelled if not status.classes[c].predicted]):
        is_plain = status.goal == "accuracy"
        advice = "If it matters, set the `goal` to balanced, or" if is_plain else "To teach it,"
        yield (
            f"No open node is predicted to be {format_names(missed)}, though it has labels. "
            f"{advice} ask for more members with `find`."
        )
    scored = [audit for audit in status.audits if audit.scored and audit.current]
    unaudited = [c for c in labelled if not any(audit.classes[c].members for audit in scored)]
    if scored and unaudited:
        advice = " An audit with `stratify` draws from each predicted class."
        yield (
            f"No audit has met a node of {format_names(unaudited)}, so the accuracy says nothing "
            f"about it.{advice * (not scored[-1].stratified)}"
        )


def _annotator_warnings(status: Status) -> Iterator[str]:
    """Warn of unreliable people, of programs that nobody has checked, and of disputes."""
    reliabilities = {
        name: annotator.reliability
        for name, annotator in status.annotators.items()
        if annotator.reliability is not None and annotator.answers >= _MIN_ANSWERS
        if not annotator.model
    }
    for name, rate in reliabilities.items():
        if rate < max(reliabilities.values()) - _MAX_RELIABILITY_GAP:
            yield f"About {1 - rate:.0%} of the answers of {name!r} seem wrong. They count less."
    programs = {name: a for name, a in status.annotators.items() if a.model and a.answers}
    if unchecked := [name for name, program in programs.items() if not program.checked]:
        yield (
            f"The accuracy of {format_names(unchecked)} is unknown until people label some of the "
            "same nodes. Ask for a `recheck`, or for an `audit`."
        )
    if status.disputed:
        disputed = format_count(status.disputed, "node")
        yield f"The answers differ for {disputed}. Ask for a `recheck`."
