"""Words the warnings that a user should read before relying on a status."""

from collections.abc import Iterator, Mapping

from graph_al.project.reports.status import Status
from graph_al.utils.messages import format_count, format_names

_MAX_RELIABILITY_GAP = 0.2  # below the best annotator
_MIN_ANSWERS = 10  # before an annotator's reliability is compared
# The remedy for each problem that has one, in terms of the options of `Project`.
_REMEDIES = {
    "no_label": "If you know of an example, add it.",
    "never_predicted": "If it matters, set the `goal` to balanced, or ask for more members with "
    "`find`.",
    "never_predicted_balanced": "To teach it, ask for more members with `find`.",
    "unaudited": "An audit with `stratify` draws from each predicted class.",
    "unchecked": "Ask for a `recheck`, or for an `audit`.",
    "disputed": "Ask for a `recheck`.",
}


def find_warnings(status: Status, remedies: Mapping[str, str] = _REMEDIES) -> Iterator[str]:
    """Yield a message for each problem with the classes, the annotators or the graph.

    Args:
        remedies: the sentence to add to each kind of problem, in an interface's own terms.
    """
    for kind, problem in (*_class_problems(status), *_annotator_problems(status)):
        yield f"{problem} {remedies.get(kind, '')}".rstrip()
    if status.absent:
        yield (
            f"Answers for {format_count(status.absent, 'node')} that left the graph are kept, but "
            "not used."
        )


def _class_problems(status: Status) -> Iterator[tuple[str, str]]:
    """Warn of classes that have no label, are never predicted, or are in no audit."""
    labelled = [name for name, count in status.classes.items() if count.labels]
    if status.labelled and (unseen := [name for name in status.classes if name not in labelled]):
        yield "no_label", f"No label yet for {format_names(unseen)}."
    if status.open and (missed := [c for c in labelled if not status.classes[c].predicted]):
        kind = "never_predicted" if status.goal == "accuracy" else "never_predicted_balanced"
        yield kind, f"No open node is predicted to be {format_names(missed)}, though it has labels."
    scored = [audit for audit in status.audits if audit.scored and audit.current]
    unaudited = [c for c in labelled if not any(audit.classes[c].members for audit in scored)]
    if scored and unaudited:
        yield (
            "unaudited_stratified" if scored[-1].stratified else "unaudited",
            f"No audit has met a node of {format_names(unaudited)}, so the accuracy says nothing "
            "about it.",
        )


def _annotator_problems(status: Status) -> Iterator[tuple[str, str]]:
    """Warn of unreliable people, of programs that nobody has checked, and of disputes."""
    reliabilities = {
        name: annotator.reliability
        for name, annotator in status.annotators.items()
        if annotator.reliability is not None and annotator.answers >= _MIN_ANSWERS
        if not annotator.model
    }
    for name, rate in reliabilities.items():
        if rate < max(reliabilities.values()) - _MAX_RELIABILITY_GAP:
            wrong = f"About {1 - rate:.0%} of the answers of {name!r} seem wrong."
            yield "unreliable", f"{wrong} They count less."
    programs = {name: a for name, a in status.annotators.items() if a.model and a.answers}
    if unchecked := [name for name, program in programs.items() if not program.checked]:
        yield (
            "unchecked",
            f"The accuracy of {format_names(unchecked)} is unknown until people label some of the "
            "same nodes.",
        )
    if status.disputed:
        yield "disputed", f"The answers differ for {format_count(status.disputed, 'node')}."
