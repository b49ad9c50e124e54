"""The secrets by which annotators reach a project over a network. Only checksums are kept."""

import hashlib
import secrets

from graph_al.project.history import Invitation
from graph_al.project.store import Store
from graph_al.utils.errors import UserError, unknown

LONGEST_NAME = 80


def checked_name(annotator: str) -> str:
    name = " ".join(annotator.split())
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise UserError(f"A name needs from 1 to {LONGEST_NAME} printable characters.")
    return name


def invite(store: Store, annotator: str, reviewer: bool) -> str:
    secret = secrets.token_urlsafe(24)
    content = {"annotator": checked_name(annotator), "reviewer": reviewer}
    store.record("invitation", content | {"sha256": _checksum(secret)})
    return secret


def revoke(store: Store, annotator: str) -> None:
    with store.writing() as (journal, state):
        names = [own.annotator for own in state.history.invitations.values()]
        if not names:
            raise UserError("Nobody has a link.")
        if checked_name(annotator) not in names:
            raise unknown("annotator with a link", annotator, names)
        journal.append("invitation", {"annotator": checked_name(annotator), "sha256": None})


def invitation_for(store: Store, secret: str) -> Invitation | None:
    return store.state().history.invitations.get(_checksum(secret))


def _checksum(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
