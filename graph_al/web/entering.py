"""The way in: by a name on one's own machine, and by a link elsewhere."""

from typing import Annotated

from fastapi import APIRouter, Form, HTTPException
from fastapi.responses import Response

from graph_al.project.team.invitations import LONGEST_NAME, checked_name, invitation_for
from graph_al.web.visits import Anyone, RequestContext

routes = APIRouter()


@routes.get("/")
def start(visit: Anyone) -> Response:
    return visit.go_to("/label")


@routes.get("/name")
def name_page(visit: Anyone) -> Response:
    _check_names_suffice(visit)
    return visit.page("name", name=visit.cookie("name") or "", longest=LONGEST_NAME)


@routes.post("/name")
def give_name(visit: Anyone, name: Annotated[str, Form()] = "") -> Response:
    _check_names_suffice(visit)
    return visit.go_to("/label", name=checked_name(name), mode="")


@routes.get("/join/{secret}")
def join(visit: Anyone, secret: str) -> Response:
    if (invited := invitation_for(visit.desk.project.store, secret)) is None:
        raise HTTPException(401, "This link is wrong or was revoked. Ask for a new one.")
    return visit.go_to("/label", secret=secret, name=invited.annotator, mode="")


def _check_names_suffice(visit: RequestContext) -> None:
    if visit.site.reach.needs_secret:
        raise HTTPException(401, "Open the link that you were sent, or ask for a new one.")
