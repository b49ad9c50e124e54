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

NEEDS_LINK = "Open the link that you were sent, or ask for a new one."
_COOKIE_SECONDS = 90 * 24 * 3600
_TEMPLATES = load_templates("graph_al.web")
_TEMPLATES.filters |= {function.__name__: function for function in FILTERS}


@dataclass
class ServerState:
    """This state is shared by all requests to one project's server."""

    project: Project
    session: LabellingSession
    access: AccessPolicy

    @cached_property
    def cookie_prefix(self) -> str:
        """Return a prefix for this project's cookies, as a host's ports all share cookies."""
        folder = str(self.project.folder).encode(errors="replace")
        return f"graph_al_{hashlib.sha256(folder).hexdigest()[:8]}_"


class RequestContext:
    """A request context holds the project and the user of one request, and builds its response.

    Attributes:
        user: the annotator's name and rights, or None until they have been identified.
    """

    def __init__(self, request: Request) -> None:
        self.server: ServerState = request.app.state.server
        self.session, self._request = self.server.session, request
        self.project, self.review = self.server.project, self.session.review
        self.user: Invitation | None = None

    @property
    def annotator(self) -> str:
        """Return the name of the identified user."""
        assert self.user is not None
        return self.user.annotator

    @property
    def columns(self) -> list[str] | None:
        """Return the columns that the user chose to see, or None if they have not chosen.

        The cookie holds their indices, as their names could be too long for it.
        """
        if (chosen := self.cookie("columns")) is None:
            return None
        names = self.project.snapshot().columns
        return [name for number, name in enumerate(names) if str(number) in chosen.split(".")]

    def cookie(self, name: str) -> str | None:
        """Return the value of one of this project's cookies, or None if it is not set."""
        value = self._request.cookies.get(self.server.cookie_prefix + name)
        return None if value is None else unquote(value)

    def render(self, template: str, code: int = 200, /, **values: Any) -> HTMLResponse:
        """Render a template as a page with this status code."""
        values |= {"user": self.user, "server": self.server, "path": self._request.url.path}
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
    """Create the context, and attach it to the request so that an error page can use it."""
    request.state.context = RequestContext(request)
    return request.state.context


def _require_annotator(request: Request) -> RequestContext:
    """Identify the user by their cookie, or refuse. On a local server, everyone may review."""
    context = _create_context(request)
    if context.server.access.needs_secret:
        context.user = context.project.find_invitation(context.cookie("secret") or "")
        if context.user is None:
            raise HTTPException(401, NEEDS_LINK)
    elif name := context.cookie("name"):
        context.user = Invitation(parse_name(name), reviewer=True)
    elif request.method == "GET":
        raise HTTPException(303, headers={"Location": "/name"})
    else:
        raise HTTPException(401, "This browser has not given a name. Reload the page.")
    return context


def _require_reviewer(request: Request) -> RequestContext:
    """Identify the user, and refuse them unless they are a reviewer."""
    context = _require_annotator(request)
    if not (context.user and context.user.reviewer):
        raise HTTPException(403, "This page is for reviewers. Ask for a reviewer's link.")
    return context


AsAnyone = Annotated[RequestContext, Depends(_create_context)]
AsAnnotator = Annotated[RequestContext, Depends(_require_annotator)]
AsReviewer = Annotated[RequestContext, Depends(_require_reviewer)]
