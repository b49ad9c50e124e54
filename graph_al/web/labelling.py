"""The page on which one node after another is answered."""

from typing import Annotated, Any

from fastapi import APIRouter, Form
from fastapi.responses import Response
from pydantic import BaseModel, Field

from graph_al.project.asking import unfinished_audit
from graph_al.project.session.cards import Card
from graph_al.web.visits import Annotator, RequestContext

LONGEST_NOTE, LONGEST_CLASS = 2000, 200
AUDIT, FIND = "audit", "find:"  # what the cookie `mode` may hold, the latter before a class

routes = APIRouter()


class Reply(BaseModel):
    """The form under a card."""

    answer: list[str] = []
    skip: bool = False
    new_class: str = Field("", max_length=LONGEST_CLASS)
    note: str = Field("", max_length=LONGEST_NOTE)

    def save(self, visit: RequestContext, node: str, role: str | None = None) -> None:
        # A click on a class wins over what stands in the field for a new one.
        is_clicked = self.answer and not visit.desk.project.store.state().history.classes.multilabel
        visit.desk.answer(
            node,
            None if self.skip else self.answer,
            visit.annotator,
            note=self.note,
            new_class="" if is_clicked else self.new_class,
            role=role,
        )


@routes.get("/label")
def question(visit: Annotator, node: str | None = None, saved: str | None = None) -> Response:
    desk, mode = visit.desk, visit.cookie("mode") or ""
    state = desk.project.store.state()
    sought = mode.removeprefix(FIND)
    find = sought if mode.startswith(FIND) and state.history.classes.has(sought) else None
    if node is None:
        card = desk.next_card(
            visit.annotator, audit=mode == AUDIT, find=find, columns=visit.columns
        )
    else:
        card = desk.card(node, visit.annotator, visit.columns)
    audit, rest = unfinished_audit(state, visit.annotator)
    return visit.page(
        "label",
        **card_values(visit, card, saved),
        find=find,
        audit_left=len(rest) if mode == AUDIT and audit else None,
        open=state.open,
    )


@routes.post("/label")
def answer(visit: Annotator, node: str, reply: Annotated[Reply, Form()]) -> Response:
    reply.save(visit, node)
    return visit.go_to("/label", {"saved": node})


@routes.post("/columns")
def choose_columns(visit: Annotator, column: Annotated[tuple[int, ...], Form()] = ()) -> Response:
    return visit.go_to("/label", columns=".".join(map(str, column)) or "none")


@routes.post("/mode")
def choose_mode(visit: Annotator, find: Annotated[str, Form()] = "") -> Response:
    classes = visit.desk.project.store.state().history.classes
    return visit.go_to("/label", mode=FIND + classes.named(find) if find else "")


def card_values(visit: RequestContext, card: Card | None, saved: str | None) -> dict[str, Any]:
    """What the templates need beside a card. A vote is called saved only as the disk has it."""
    state = visit.desk.project.store.state()
    index, trail = state.version.index, visit.desk.trail(visit.annotator)
    key = state.version.key_of(card.node) if card else None
    answered = list(trail)
    before = answered[: answered.index(key)] if key in trail else answered
    previous = next((own for own in reversed(before) if index.position(own) is not None), None)
    return {
        "card": card,
        "classes": state.history.classes,
        "columns": state.version.description["columns"],
        "relations": state.version.description["relations"],
        "own": trail.get(key) if key else None,
        "answered": len(trail),
        "previous": previous and index.name(previous),
        "saved": next((trail[own] for own in reversed(answered) if index.name(own) == saved), None)
        if saved
        else None,
        "longest": {"note": LONGEST_NOTE, "class": LONGEST_CLASS},
    }
