"""Give each route its request's context: the user, their cookies, and ways to respond."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any
from urllib.parse import quote, unquote, urlencode

from fastapi import Depends, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from graph_al.annotations.votes import parse_name
from graph_al.display.rendering import load_templates
from graph_al.project import Invitation, LabellingSession, Project
from graph_al.web.filters import FILTERS
from graph_al.web.guard import AccessPolicy
from graph_al.web.pictures import Pictures

_COOKIE_SECONDS = 90 * 24 * 3600
_TEMPLATES = load_templates("graph_al.web")
_TEMPLATES.filters |= {function.__name__: function for function in FILTERS}


@dataclass
class ServerState:
    """This state is shared by all requests to one project's server."""

    project: Project
    session: LabellingSession
    access: AccessPolicy
    pictures: Pictures

    @cached_property
    def project_id(self) -> str:
        """Return a short text that tells this project from others on the same host or port."""
        identity = self.project.folder.resolve(), self.project.snapshot().creation_checksum
        return hashlib.sha256(ascii(identity).encode()).hexdigest()[:12]

    @property
    def cookie_prefix(self) -> str:
        """Return a prefix for this project's cookies, as a host's ports all share cookies."""
        return f"graph_al_{self.project_id}_"


class RequestContext:
    """A request context holds the project and the user of one request, and builds its response.

    Attributes:
        user: the annotator's name and rights, or None until they have been identified.
        is_owner: whether the browser came by the link that the server printed.
    """

    def __init__(self, request: Request) -> None:
        self.server: ServerState = request.app.state.server
        self.session, self._request = self.server.session, request
        self.project, self.review = self.server.project, self.session.review
        self.user: Invitation | None = None
        self.is_owner = self.server.access.is_owner(self.cookie("secret") or "")

    @property
    def stamp(self) -> dict[str, str]:
        """Return the query parameters by which a form says for which project and user it is.

        Cookies cannot say that: all tabs share them, and they change under a page that stays open.
        """
        stamp = {"project": self.server.project_id}
        return stamp | {"annotator": self.annotator} if self.user else stamp

    @property
    def annotator(self) -> str:
        """Return the name of the identified user."""
        assert self.user is not None
        return self.user.annotator

    @property
    def columns(self) -> list[str]:
        """Return the node table's columns that the user chose to see.

        The default is the columns that a sheet shows, and those with pictures. The cookie holds
        indices, as the names could be too long for it.
        """
        snapshot = self.project.snapshot()
        if (chosen := self.cookie("columns")) is None:
            return [*snapshot.shown_columns, *self.server.pictures.columns]
        return [name for i, name in enumerate(snapshot.columns) if str(i) in chosen.split(".")]

    def cookie(self, name: str) -> str | None:
        """Return the value of one of this project's cookies, or None if it is not set."""
        value = self._request.cookies.get(self.server.cookie_prefix + name)
        return None if value is None else unquote(value)

    def render(self, template: str, code: int = 200, /, **values: Any) -> HTMLResponse:
        """Render a template as a page with this status code."""
        values |= {"user": self.user, "server": self.server, "path": self._request.url.path}
        values |= {"is_owner": self.is_owner, "stamp": self.stamp}
        is_admitted = self.user or self.is_owner
        values["project_name"] = self.project.folder.name if is_admitted else "graph_al"
        text = _TEMPLATES.get_template(f"{template}.html.jinja").render(values)
        return HTMLResponse(text.encode(errors="replace"), code)

    def redirect(self, path: str, query: dict[str, str] | None = None, **cookies: str) -> Response:
        """Redirect the browser to a path, and set these cookies."""
        response = RedirectResponse(f"{path}?{urlencode(query)}" if query else path, 303)
        for name, value in cookies.items():
            response.set_cookie(
                self.server.cookie_prefix + name,
                quote(value, safe=""),
                max_age=_COOKIE_SECONDS,
                httponly=True,
                samesite="lax",
                secure=(self.server.access.origin or "").startswith("https:"),
            )
        return response


def _create_context(request: Request) -> RequestContext:
    """Create the context, and refuse a request from another project's page.

    The context is attached to the request, so that an error page can use it.
    """
    context = request.state.context = RequestContext(request)
    if request.query_params.get("project") not in (None, context.server.project_id):
        raise HTTPException(
            409, "This page is from another project than the one that is served here now."
        )
    return context


def _require_owner(request: Request) -> RequestContext:
    """Refuse the request unless the browser came by the link that the server printed."""
    context = _create_context(request)
    if not context.is_owner:
        _admit_invited(context)
        raise HTTPException(403, "Your link fixes your name.")
    return context


def _require_annotator(request: Request) -> RequestContext:
    """Identify the user by their cookies. Refuse a stranger, and a page of another user."""
    context = _create_context(request)
    if not context.is_owner:
        _admit_invited(context)
    elif name := context.cookie("name"):
        context.user = Invitation(parse_name(name), reviewer=True)
    elif request.method == "GET":
        raise HTTPException(303, headers={"Location": "/name"})
    else:
        raise HTTPException(401, "This browser has not given a name. Reload the page.")
    if (shown := request.query_params.get("annotator")) not in (None, context.annotator):
        raise HTTPException(
            409,
            f"This page is for {shown}, but this browser is now labelling as {context.annotator}. "
            "Reload the page, and check the name.",
        )
    return context


def _admit_invited(context: RequestContext) -> None:
    """Identify the user by the invitation in their cookie, or say why they have none."""
    secret = context.cookie("secret") or ""
    context.user = context.project.find_invitation(secret)
    if context.user:
        return
    if context.cookie("invited"):
        raise HTTPException(401, "Your link was revoked or replaced. Ask for a new one.")
    if secret:
        raise HTTPException(401, "The server was restarted. Open the new link that it printed.")
    raise HTTPException(
        401, "Open the link that the server printed, or the one that you were sent."
    )


def _require_reviewer(request: Request) -> RequestContext:
    """Identify the user, and refuse them unless they are a reviewer."""
    context = _require_annotator(request)
    if not (context.user and context.user.reviewer):
        raise HTTPException(403, "This page is for reviewers. Ask for a reviewer's link.")
    return context


AsAnyone = Annotated[RequestContext, Depends(_create_context)]
AsOwner = Annotated[RequestContext, Depends(_require_owner)]
AsAnnotator = Annotated[RequestContext, Depends(_require_annotator)]
AsReviewer = Annotated[RequestContext, Depends(_require_reviewer)]
