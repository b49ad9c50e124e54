"""Manages the secrets that admit annotators over a network. Only their checksums are stored."""

import hashlib
import secrets

from graph_al.annotations.votes import parse_name
from graph_al.project.history import Invitation
from graph_al.project.store import Store
from graph_al.utils.errors import UserError, unknown_name


def invite(store: Store, annotator: str, reviewer: bool) -> str:
    """Create and return a secret for an annotator, which replaces their earlier one."""
    secret = secrets.token_urlsafe(24)
    content = {"annotator": parse_name(annotator), "reviewer": reviewer}
    store.record("invitation", content | {"sha256": _checksum(secret)})
    return secret


def revoke(store: Store, annotator: str) -> None:
    """Invalidate an annotator's secret. Raises `UserError` if they have none."""
    with store.transaction() as (journal, state):
        names = [name for name, _ in state.history.invitations.values()]
        if not names:
            raise UserError("Nobody has a link.")
        if parse_name(annotator) not in names:
            raise unknown_name("annotator with a link", annotator, names)
        journal.append("invitation", {"annotator": parse_name(annotator), "sha256": None})


def find_invitation(store: Store, secret: str) -> Invitation | None:
    """Return the invitation that a secret belongs to, or None if the secret is not valid."""
    return store.state().history.invitations.get(_checksum(secret))


def _checksum(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
