"""The reviewer's pages: disputes and doubts, search, and the predictions."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query
from fastapi.responses import Response

from graph_al.exchange.sheets import stream_predictions
from graph_al.project.session.review import PAGE
from graph_al.project.votes import REVIEWER
from graph_al.web.labelling import Reply, card_values
from graph_al.web.visits import Reviewer

PageNumber = Annotated[int, Query(ge=1)]
Percent = Annotated[int, Query(ge=0, le=100)]

routes = APIRouter(prefix="/review")


@routes.get("")
def cases(visit: Reviewer, page: PageNumber = 1) -> Response:
    return visit.page("cases", page=visit.site.review.cases(page, visit.columns))


@routes.get("/search")
def search(visit: Reviewer, text: Annotated[str, Query(max_length=200)] = "") -> Response:
    found = visit.site.review.search(text, visit.columns)
    return visit.page("search", text=text, found=found, most=PAGE)


@routes.get("/node")
def node_page(visit: Reviewer, node: str, saved: str | None = None) -> Response:
    card = visit.desk.card(node, visit.annotator, visit.columns)
    return visit.page("node", **card_values(visit, card, saved))


@routes.post("/node")
def rule(visit: Reviewer, node: str, reply: Annotated[Reply, Form()]) -> Response:
    reply.save(visit, node, REVIEWER)
    return visit.go_to("/review/node", {"node": node, "saved": node})


@routes.get("/predictions")
def predictions(
    visit: Reviewer,
    name: str = "",
    low: Percent = 0,
    high: Percent = 100,
    first: Literal["unsure", "sure"] = "unsure",
    page: PageNumber = 1,
) -> Response:
    found, project = None, visit.desk.project
    if project.store.state().can_predict:
        limits = low / 100, high / 100
        found = visit.site.review.predictions(name, limits, first == "sure", page, visit.columns)
    query = {"name": name, "low": low, "high": high, "first": first}
    return visit.page("predictions", page=found, query=query, names=project.classes)


@routes.get("/predictions.csv")
def download(visit: Reviewer) -> Response:
    with TemporaryDirectory() as folder:
        path = Path(folder) / "predictions.csv"
        stream_predictions(visit.desk.project, path)
        headers = {"Content-Disposition": f"attachment; filename={path.name}"}
        return Response(path.read_bytes(), media_type="text/csv", headers=headers)
