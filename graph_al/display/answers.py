"""Word the answers to the three questions of a status, for any interface."""

from typing import NamedTuple

from graph_al.display.status import describe_changes, find_confusion
from graph_al.project import NextStep, Status
from graph_al.utils.messages import format_count

_FEW_NODES = 20  # in an audit, or of one class in it
# The sentence and the note for each of `NextStep.reason`.
_STEPS = {
    "unfinished": ("Finish the audit: it lacks {answers}.", "You can also end it early."),
    "disputed": (
        "Review the disputes: the answers differ for {nodes}.",
        "A reviewer's ruling settles a label.",
    ),
    "complete": ("{stop}: every node has an answer.", ""),
    "unchecked_program": (
        "Audit {random_nodes}, as no person has checked the program's answers.",
        "The audit's answers count as labels too.",
    ),
    "first": ("Label the first nodes.", "The model chooses the nodes that teach it most."),
    "all_the_same": (
        "Label more: all chosen labels are the same so far.",
        "If you know a node of another class, label it.",
    ),
    "early": (
        "Label more: it takes {more_labels} to judge the progress.",
        "The model chooses the nodes that teach it most.",
    ),
    "few_labels": (
        "Look for {name}: it has {labels}.",
        "A search asks for the nodes that most probably have that class.",
    ),
    "never_predicted": (
        "Look for {name}: no open node is predicted to have it.",
        "A search asks for the nodes that most probably have that class.",
    ),
    "improving": (
        "Label more: the predictions are still improving.",
        "Twice as many labels should gain a percentage point of {score} or more.",
    ),
    "settled": (
        "{stop}: more labels are unlikely to help.",
        "Twice as many labels should gain less than a percentage point of {score}.",
    ),
    "few_left": (
        "Label the remaining {nodes}.",
        "That is little more work than judging the predictions.",
    ),
    "others_audit": (
        "Label more while another annotator finishes an audit.",
        "Its result will show whether the predictions are good enough to stop.",
    ),
    "unmeasured": (
        "Audit {random_nodes}, to see whether the predictions are good enough to stop.",
        "More labels are unlikely to help.",
    ),
    "remeasure": (
        "Audit {random_nodes}, to see whether the predictions are good enough to stop.",
        "More labels are unlikely to help, and the last audit is too small or too old to go by.",
    ),
}


class Finding(NamedTuple):
    """Answers a question in one sentence. The note says what that rests on, and may be empty."""

    question: str
    sentence: str
    note: str


class Findings(NamedTuple):
    """Holds the answers to the three questions, in reading order."""

    accuracy: Finding
    weakest: Finding
    next_step: Finding


def answer_questions(status: Status, step: NextStep, reviewer: bool = True) -> Findings:
    """Word the three answers.

    Args:
        status: from `Project.status`.
        step: the next step for the reader.
        reviewer: whether the reader may download the predictions.
    """
    return Findings(
        Finding("How good are the predictions?", *_describe_accuracy(status)),
        Finding("Which class is weakest?", *_describe_weakest(status)),
        Finding("What should I do next?", *_describe_step(status, step, reviewer)),
    )


def _describe_accuracy(status: Status) -> tuple[str, str]:
    if not status.open and not status.skipped:
        return "Every node has a label, so nothing is left to predict.", ""
    if audit := status.audit:
        span = f"probably between {audit.low:.0%} and {audit.high:.0%}"
        sentence = f"About {audit.accuracy:.0%} of the predictions are right, {span}."
        if status.multilabel:
            sentence = f"The predictions match the true classes by {audit.accuracy:.0%}, {span}."
        measure = "this mean F1 of a node" if status.multilabel else "this"
        notes = [
            f"An audit of {format_count(audit.scored, 'random node')} measured {measure} when "
            f"the project had {format_count(audit.labels, 'label')}. The range is its 95% interval."
        ]
        if audit.answers_since:
            since = format_count(audit.answers_since, "more answer")
            notes.append(f"The model has since learned from those nodes and {since}.")
        if audit.waiting or audit.scored < _FEW_NODES:
            notes.append("It is not finished." if audit.waiting else "So few nodes say little.")
        return sentence, " ".join(notes)
    if not status.open:
        return "That cannot be measured: only skipped nodes are left to predict.", ""
    if not status.has_predictions:
        return "There are no predictions yet.", "They come with the first label."
    note = "An audit checks the predictions on random nodes."
    if status.labelled:
        note += " The labels so far cannot tell, as the model chooses hard nodes."
    if any(audit.waiting and audit.current for audit in status.audits):
        return "That is unknown until the audit that was started has answers.", note
    if earlier := [audit for audit in status.audits if audit.scored]:
        return f"That is unknown, as {describe_changes(earlier[-1])} after the last audit.", note
    return "That is unknown until an audit measures it.", note


def _describe_weakest(status: Status) -> tuple[str, str]:
    names, basis = status.ranking.names, status.ranking.basis
    if basis is None:
        if not status.labelled:
            return "That is unknown until people have labelled some nodes.", ""
        return "It is too early to say: there are too few labels to score the classes.", ""
    name, row = names[0], status.classes[names[0]]
    if basis == "labels":
        tied = sum(other.labels == row.labels for other in status.classes.values()) - 1
        others = f", like {format_count(tied, 'other class')}" * bool(tied)
        sentence = f"{name!r} is the weakest so far: it has {_count_labels(row.labels)}{others}."
        if tied == len(names) - 1 > 0:
            sentence = f"It is too early to say: each class has {_count_labels(row.labels)}."
        return sentence, "A class needs a few labels before its quality can be estimated."

    quality = row.audited if basis == "audit" else row.estimated
    assert quality is not None
    if basis == "audit":
        note = "The audit measured this."
        if quality.nodes < _FEW_NODES:
            nodes = format_count(quality.nodes, "node")
            note = f"The audit measured this on only {nodes}, so the order may be chance."
        estimates = {
            n: other.estimated.f1 for n, other in status.classes.items() if other.estimated
        }
        if estimates and min(estimates.values()) < estimates.get(name, 0):
            note += f" By the estimate, {min(estimates, key=estimates.__getitem__)!r} is weakest."
    else:
        note = (
            "This is an estimate from the chosen labels, each predicted from all the others. "
            "Chosen nodes are the hard ones, so it tends to be too low."
        )
        note += " It does not score the program's answers." * bool(status.model_labelled)
    if quality.f1 == 1:
        return "None stands out: no mistake was found in any class that could be scored.", note
    other = find_confusion(status, name)
    confused = f", and is most often confused with {other!r}" * (other is not None)
    kind = "a measured" if basis == "audit" else "an estimated"
    return f"{name!r} is the weakest, with {kind} quality of {quality.f1:.0%}{confused}.", note


def _describe_step(status: Status, step: NextStep, reviewer: bool) -> tuple[str, str]:
    sentence, note = _STEPS[step.reason]
    if step.action == "stop" and not reviewer:
        note += " A reviewer can download the result."
    score = "mean F1" if status.multilabel else "accuracy"
    values = {
        "name": repr(step.name),
        "nodes": format_count(step.count, "node"),
        "random_nodes": format_count(step.count, "random node"),
        "answers": format_count(step.count, "answer"),
        "labels": _count_labels(step.count),
        "more_labels": format_count(step.count, "more label"),
        "stop": "Stop and download the result" if reviewer and status.has_predictions else "Stop",
        "score": "macro-F1" if status.goal == "balanced" else score,
    }
    return sentence.format_map(values), note.format_map(values).strip()


def _count_labels(count: int) -> str:
    return f"only {format_count(count, 'label')}" if count else "no label"
