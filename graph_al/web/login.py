"""Admit people by the secret in a link. The owner's link lets them choose a name."""

from typing import Annotated

from fastapi import APIRouter, Form, HTTPException
from fastapi.responses import Response

from graph_al.annotations.votes import MAX_NAME_LENGTH, parse_name
from graph_al.web.context import AsAnyone, AsOwner

router = APIRouter()


@router.get("/")
def home(context: AsAnyone) -> Response:
    """Redirect to the labelling page."""
    return context.redirect("/label")


@router.get("/join/{secret}")
def join(context: AsAnyone, secret: str) -> Response:
    """Check a link's secret and store it in a cookie. Then ask for a name, or start labelling."""
    if context.server.access.is_owner(secret):
        return context.redirect("/name", secret=secret, invited="")
    if context.project.find_invitation(secret) is None:
        raise HTTPException(
            401,
            "This link is wrong, was revoked, or was printed by a server that has since been "
            "restarted. Ask for a new one.",
        )
    return context.redirect("/label", secret=secret, invited="yes", mode="")


@router.get("/name")
def name_page(context: AsOwner) -> Response:
    """Show the form that asks for the annotator's name."""
    return context.render("name", name=context.cookie("name") or "", max_length=MAX_NAME_LENGTH)


@router.post("/name")
def set_name(context: AsOwner, name: Annotated[str, Form()] = "") -> Response:
    """Store the annotator's name in a cookie, and start labelling."""
    return context.redirect("/label", name=parse_name(name), mode="")
