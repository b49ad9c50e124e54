"""Serve the progress page, from which an audit or a search for a class is started."""

from typing import Annotated

from fastapi import APIRouter, Form
from fastapi.responses import Response

from graph_al.display.answers import answer_questions
from graph_al.display.status import describe_counts, describe_details
from graph_al.project import AUDIT_SIZE, choose_next_step, find_warnings
from graph_al.web.context import AsAnnotator
from graph_al.web.labelling import AUDIT

_FIND = "To teach it, use “Look for a class” below."
_REMEDIES = {
    "no_label": _FIND,
    "never_predicted": _FIND,
    "never_predicted_balanced": _FIND,
    "unaudited": "Under “Start an audit of your choice”, you can draw from each predicted class.",
    "unchecked": "An audit measures it.",
    "disputed": "A reviewer can settle that on the Review page.",
}

router = APIRouter()


@router.get("/progress")
def progress_page(context: AsAnnotator) -> Response:
    """Render the Progress page: the accuracy, the weakest class and this user's next step."""
    status, reviewer = context.review.status(), bool(context.user and context.user.reviewer)
    step = choose_next_step(status, context.annotator, reviewer)
    # An earlier audit is not worth finishing, so a new one is offered in its place.
    can_resume = step.reason == "unfinished" and context.session.count_audit_left(context.annotator)
    return context.render(
        "progress",
        status=status,
        step=step,
        counts=describe_counts(status),
        answers=answer_questions(status, step, reviewer),
        warnings=[*find_warnings(status, _REMEDIES)],
        details=describe_details(status),
        audit_size=AUDIT_SIZE,
        can_end_audit=context.session.has_unfinished_audit(context.annotator),
        can_resume=can_resume,
    )


@router.post("/audit")
def start_audit(
    context: AsAnnotator,
    count: Annotated[int | None, Form()] = None,
    stratify: Annotated[bool, Form()] = False,
) -> Response:
    """Start an audit of `count` random nodes or, without a count, resume the last one."""
    if count is not None:
        context.project.ask(count, annotator=context.annotator, audit=True, stratify=stratify)
    return context.redirect("/label", mode=AUDIT)


@router.post("/audit/end")
def end_audit(context: AsAnnotator) -> Response:
    """End the annotator's unfinished audits. A second click changes nothing."""
    if context.session.has_unfinished_audit(context.annotator):
        context.project.end_audit(context.annotator)
    return context.redirect("/progress", mode="")
