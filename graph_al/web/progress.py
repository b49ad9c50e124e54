"""The page of progress, from which an audit or a search starts."""

from typing import Annotated

from fastapi import APIRouter, Form
from fastapi.responses import Response

from graph_al.display.status import Front, sections
from graph_al.project.asking import unfinished_audit
from graph_al.web.labelling import AUDIT
from graph_al.web.visits import Annotator

FRONT = Front(
    options=lambda message: message.replace("`", ""),
    first_step="No node has an answer yet.",
    audit_step="To measure it, start an audit.",
)

routes = APIRouter()


@routes.get("/progress")
def progress(visit: Annotator) -> Response:
    status, state = visit.site.review.status(), visit.desk.project.store.state()
    return visit.page(
        "progress",
        status=status,
        sections=list(sections(status, FRONT)),
        can_predict=state.can_predict,
        audit_left=len(unfinished_audit(state, visit.annotator)[1]),
    )


@routes.get("/progress/map.svg")
def picture(visit: Annotator) -> Response:
    page = visit.page("map", sketch=visit.site.review.sketch(), names=visit.desk.project.classes)
    return Response(page.body, media_type="image/svg+xml")


@routes.post("/audit")
def audit(
    visit: Annotator,
    count: Annotated[int | None, Form()] = None,
    stratify: Annotated[bool, Form()] = False,
) -> Response:
    """Without a count, it goes on with the last one."""
    if count is not None:
        visit.desk.project.ask(count, annotator=visit.annotator, audit=True, stratify=stratify)
    return visit.go_to("/label", mode=AUDIT)
