"""Serve the progress page, from which an audit or a search for a class is started."""

from typing import Annotated

from fastapi import APIRouter, Form
from fastapi.responses import Response

from graph_al.display.status import Wording, describe_status
from graph_al.web.context import AsAnnotator
from graph_al.web.labelling import AUDIT

BROWSER_WORDING = Wording(
    format_options=lambda message: message.replace("`", ""),
    no_answers_advice="No person has answered a node yet.",
    audit_advice="To measure it, start an audit.",
    end_audit_advice="Its nodes' predictions stay hidden until it is finished or ended.",
)

router = APIRouter()


@router.get("/progress")
def progress_page(context: AsAnnotator) -> Response:
    """Show the project's status, with its curve and its map."""
    status = context.review.status()
    return context.render(
        "progress",
        status=status,
        paragraphs=list(describe_status(status, BROWSER_WORDING)),
        can_predict=context.project.snapshot().can_predict,
        can_end_audit=context.session.has_unfinished_audit(context.annotator),
        audit_left=context.session.count_audit_left(context.annotator) or 0,
    )


@router.get("/progress/map.svg")
def map_image(context: AsAnnotator) -> Response:
    """Draw the map of the nodes as an SVG image."""
    page = context.render("map", sketch=context.review.sketch(), names=context.project.classes)
    return Response(page.body, media_type="image/svg+xml")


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
