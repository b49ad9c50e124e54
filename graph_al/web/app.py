"""Assemble the FastAPI application from its routes, middleware and error page."""

import sqlite3

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from graph_al.project import LabellingSession, Project, RulingConflict
from graph_al.utils.errors import UserError
from graph_al.web import labelling, login, progress, reviewing
from graph_al.web.context import RequestContext, ServerState
from graph_al.web.guard import AccessPolicy, GuardMiddleware
from graph_al.web.pictures import Pictures

ROUTERS = (login.router, labelling.router, progress.router, reviewing.router)


def create_app(
    project: Project, session: LabellingSession, access: AccessPolicy, pictures: Pictures
) -> FastAPI:
    """Build the application that serves one labelling session.

    Args:
        project: the project to label.
        session: its session, which supplies the questions and records the answers.
        access: which requests to accept, and the owner's secret.
        pictures: which columns to show as pictures.

    Returns:
        An ASGI application.
    """
    app = FastAPI(openapi_url=None)  # its API documentation would fetch scripts from elsewhere
    app.state.server = ServerState(project, session, access, pictures)
    app.add_middleware(GuardMiddleware, access, pictures.fetch)
    for router in ROUTERS:
        app.include_router(router)
    folders = [("graph_al.web", "static"), ("graph_al.display", "static")]
    app.mount("/static", StaticFiles(packages=[*folders]))
    for error in (HTTPException, RequestValidationError, UserError, OSError, sqlite3.Error):
        app.add_exception_handler(error, _error_page)
    return app


def _error_page(request: Request, error: Exception) -> Response:
    """Render an exception as an error page, or follow it if it is a redirect."""
    context = getattr(request.state, "context", None) or RequestContext(request)
    status, message = 400, str(error).replace("`", "")
    if isinstance(error, HTTPException):
        if error.status_code == 303 and error.headers:
            return context.redirect(error.headers["Location"])
        status = error.status_code
        message = "There is no such page." if status == 404 else error.detail
    elif isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        message = f"{str(problem['loc'][-1]).replace('_', ' ').capitalize()}: {problem['msg']}."
    elif isinstance(error, RulingConflict):
        status = 409
    elif not isinstance(error, UserError):
        cause = getattr(error, "strerror", None) or error
        status, message = 503, f"The project cannot be used: {cause}. Is the server's disk full?"
    return context.render("error", status, message=message)
