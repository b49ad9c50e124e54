"""Who is asking, what they have chosen to see, and how a page is sent to them."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any
from urllib.parse import quote, unquote, urlencode

from fastapi import Depends, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from graph_al.display.drawing import templates
from graph_al.project.history import Invitation
from graph_al.project.session.review import Review
from graph_al.project.session.session import LabellingSession
from graph_al.project.team.invitations import checked_name, invitation_for
from graph_al.web import filters
from graph_al.web.guard import AccessPolicy

_COOKIE_LASTS = 90 * 24 * 3600  # seconds
_TEMPLATES = templates("graph_al.web")
_TEMPLATES.filters |= filters.ALL


@dataclass
class Site:
    """One project's server."""

    desk: LabellingSession
    review: Review
    reach: AccessPolicy

    @cached_property
    def prefix(self) -> str:
        """Of its cookies, which a browser shares among all ports of a host."""
        folder = str(self.desk.project.folder).encode(errors="replace")
        return f"graph_al_{hashlib.sha256(folder).hexdigest()[:8]}_"


class RequestContext:
    """One request."""

    def __init__(self, request: Request) -> None:
        self.site: Site = request.app.state.site
        self.desk, self._request = self.site.desk, request
        self.who: Invitation | None = None

    @property
    def annotator(self) -> str:
        assert self.who is not None
        return self.who.annotator

    @property
    def columns(self) -> list[str] | None:
        """The cookie holds their numbers, as their names could be too long for it."""
        if (chosen := self.cookie("columns")) is None:
            return None
        names = self.desk.project.store.state().version.description["columns"]
        return [name for number, name in enumerate(names) if str(number) in chosen.split(".")]

    def cookie(self, name: str) -> str | None:
        value = self._request.cookies.get(self.site.prefix + name)
        return None if value is None else unquote(value)

    def page(self, template: str, code: int = 200, /, **values: Any) -> HTMLResponse:
        values |= {"who": self.who, "site": self.site, "path": self._request.url.path}
        text = _TEMPLATES.get_template(f"{template}.html.jinja").render(values)
        return HTMLResponse(text.encode(errors="replace"), code)

    def go_to(self, path: str, query: dict[str, str] | None = None, **cookies: str) -> Response:
        response = RedirectResponse(f"{path}?{urlencode(query)}" if query else path, 303)
        for name, value in cookies.items():
            response.set_cookie(
                self.site.prefix + name,
                quote(value, safe=""),
                max_age=_COOKIE_LASTS,
                httponly=True,
                samesite="lax",
                secure=(self.site.reach.origin or "").startswith("https:"),
            )
        return response


def _anyone(request: Request) -> RequestContext:
    request.state.visit = RequestContext(request)
    return request.state.visit


def _annotator(request: Request) -> RequestContext:
    """On one's own machine, everyone may review."""
    visit = _anyone(request)
    if visit.site.reach.needs_secret:
        visit.who = invitation_for(visit.desk.project.store, visit.cookie("secret") or "")
        if visit.who is None:
            raise HTTPException(401, "Open the link that you were sent, or ask for a new one.")
    elif name := visit.cookie("name"):
        visit.who = Invitation(checked_name(name), reviewer=True)
    elif request.method == "GET":
        raise HTTPException(303, headers={"Location": "/name"})
    else:
        raise HTTPException(401, "This browser has not given a name. Reload the page.")
    return visit


def _reviewer(request: Request) -> RequestContext:
    visit = _annotator(request)
    if not (visit.who and visit.who.reviewer):
        raise HTTPException(403, "This page is for reviewers. Ask for a reviewer's link.")
    return visit


Anyone = Annotated[RequestContext, Depends(_anyone)]
Annotator = Annotated[RequestContext, Depends(_annotator)]
Reviewer = Annotated[RequestContext, Depends(_reviewer)]
