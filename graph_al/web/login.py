"""Identify annotators, by a typed name on a local server and by an invitation link otherwise."""

from typing import Annotated

from fastapi import APIRouter, Form, HTTPException
from fastapi.responses import Response

from graph_al.annotations.votes import MAX_NAME_LENGTH, parse_name
from graph_al.web.context import NEEDS_LINK, AsAnyone, RequestContext

router = APIRouter()


@router.get("/")
def home(context: AsAnyone) -> Response:
    """Redirect to the labelling page."""
    return context.redirect("/label")


@router.get("/name")
def name_page(context: AsAnyone) -> Response:
    """Show the form that asks for the annotator's name."""
    _check_names_allowed(context)
    return context.render("name", name=context.cookie("name") or "", max_length=MAX_NAME_LENGTH)


@router.post("/name")
def set_name(context: AsAnyone, name: Annotated[str, Form()] = "") -> Response:
    """Store the annotator's name in a cookie, and start labelling."""
    _check_names_allowed(context)
    return context.redirect("/label", name=parse_name(name), mode="")


@router.get("/join/{secret}")
def join(context: AsAnyone, secret: str) -> Response:
    """Check the secret of an invitation link, store it in a cookie, and start labelling."""
    if (invitation := context.project.find_invitation(secret)) is None:
        raise HTTPException(401, "This link is wrong or was revoked. Ask for a new one.")
    return context.redirect("/label", secret=secret, name=invitation.annotator, mode="")


def _check_names_allowed(context: RequestContext) -> None:
    if context.server.access.needs_secret:
        raise HTTPException(401, NEEDS_LINK)
