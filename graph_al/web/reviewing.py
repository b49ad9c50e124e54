"""Serve the reviewer's pages: disputed and doubted nodes, search, and the predictions."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query
from fastapi.responses import Response

from graph_al.annotations.votes import REVIEWER
from graph_al.exchange.sheets import stream_predictions
from graph_al.project import PAGE_SIZE
from graph_al.web.context import AsReviewer
from graph_al.web.labelling import AnswerForm, card_variables

PageNumber = Annotated[int, Query(ge=1)]
Percent = Annotated[int, Query(ge=0, le=100)]

router = APIRouter(prefix="/review")


@router.get("")
def cases_page(context: AsReviewer, page: PageNumber = 1) -> Response:
    """List the nodes whose labels are disputed by annotators or doubted by the model."""
    return context.render("cases", page=context.review.cases(page, context.columns))


@router.get("/search")
def search_page(context: AsReviewer, text: Annotated[str, Query(max_length=200)] = "") -> Response:
    """List the nodes whose id or columns match the text."""
    matches = context.review.search(text, context.columns)
    return context.render("search", text=text, matches=matches, max_results=PAGE_SIZE)


@router.get("/node")
def node_page(context: AsReviewer, node: str, saved: str | None = None) -> Response:
    """Show a node with all its votes, and the form for a ruling."""
    card = context.session.view_node(node, context.annotator, context.columns)
    return context.render("node", **card_variables(context, card, saved))


@router.post("/node")
def save_ruling(context: AsReviewer, node: str, form: Annotated[AnswerForm, Form()]) -> Response:
    """Record a reviewer's ruling, and show the node again."""
    form.save(context, node, REVIEWER)
    return context.redirect("/review/node", {"node": node, "saved": node})


@router.get("/predictions")
def predictions_page(
    context: AsReviewer,
    name: str = "",
    low: Percent = 0,
    high: Percent = 100,
    first: Literal["unsure", "sure"] = "unsure",
    page: PageNumber = 1,
) -> Response:
    """List the predictions of class `name`, or any, with `low` to `high` percent confidence."""
    rows, project = None, context.project
    if project.snapshot().can_predict:
        limits = low / 100, high / 100
        rows = context.review.predictions(name, limits, first == "sure", page, context.columns)
    query = {"name": name, "low": low, "high": high, "first": first}
    return context.render("predictions", page=rows, query=query, names=project.classes)


@router.get("/predictions.csv")
def download_predictions(context: AsReviewer) -> Response:
    """Send every node's label or prediction as a CSV file."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "predictions.csv"
        stream_predictions(context.project, path)
        headers = {"Content-Disposition": f"attachment; filename={path.name}"}
        return Response(path.read_bytes(), media_type="text/csv", headers=headers)
