"""The application: its routes, and what it says when something goes wrong."""

import sqlite3

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from graph_al.project.session.review import Review
from graph_al.project.session.session import LabellingSession
from graph_al.utils.errors import UserError
from graph_al.web import entering, labelling, progress, reviewing
from graph_al.web.guard import AccessPolicy, Guard
from graph_al.web.visits import RequestContext, Site


def application(desk: LabellingSession, reach: AccessPolicy) -> FastAPI:
    app = FastAPI(openapi_url=None)  # its pages of documentation would fetch scripts from elsewhere
    app.state.site = Site(desk, Review(desk), reach)
    app.add_middleware(Guard, reach)
    for module in (entering, labelling, progress, reviewing):
        app.include_router(module.routes)
    app.mount("/static", StaticFiles(packages=[("graph_al.web", "static")]))
    for error in (HTTPException, RequestValidationError, UserError, OSError, sqlite3.Error):
        app.add_exception_handler(error, _error_page)
    return app


def _error_page(request: Request, error: Exception) -> Response:
    visit = getattr(request.state, "visit", None) or RequestContext(request)
    status, message = 400, progress.FRONT.options(str(error))
    if isinstance(error, HTTPException):
        if error.status_code == 303 and error.headers:
            return visit.go_to(error.headers["Location"])
        status = error.status_code
        message = "There is no such page." if status == 404 else error.detail
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        message = f"{str(first['loc'][-1]).replace('_', ' ').capitalize()}: {first['msg']}."
    elif not isinstance(error, UserError):
        cause = getattr(error, "strerror", None) or error
        status, message = 503, f"The project cannot be used: {cause}. Is the server's disk full?"
    return visit.page("error", status, message=message)
