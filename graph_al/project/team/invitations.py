"""Manages the secrets that admit annotators over a network. Only their checksums are stored."""

import hashlib
import secrets

from graph_al.annotations.votes import parse_name
from graph_al.project.history import Invitation
from graph_al.project.store import Store
from graph_al.project.team.assignments import live_assignments
from graph_al.utils.errors import UserError, unknown_name


def invite(store: Store, annotator: str, reviewer: bool) -> str:
    """Create and return a secret for an annotator, which replaces their earlier one."""
    secret, name = secrets.token_urlsafe(24), parse_name(annotator)
    with store.transaction() as (journal, state):
        if state.history.is_program.get(state.history.spelling(name)):
            raise UserError(f"{name!r} has answered as a model. Give the person another name.")
        content = {"annotator": name, "reviewer": reviewer, "sha256": _checksum(secret)}
        journal.append("invitation", content)
    return secret


def revoke(store: Store, annotator: str) -> None:
    """Invalidate an annotator's invitation and release their nodes. See `Project.revoke`."""
    with store.transaction() as (journal, state):
        names = [
            name for name, _ in (*state.history.invitations.values(), *live_assignments(state))
        ]
        if not names:
            raise UserError("Nobody has a link, and no node waits for anyone.")
        if (name := state.history.spelling(annotator)) not in names:
            raise unknown_name("annotator with a link or nodes", annotator, sorted(set(names)))
        journal.append("invitation", {"annotator": name, "sha256": None})


def find_invitation(store: Store, secret: str) -> Invitation | None:
    """Return the invitation that a secret belongs to, or None if the secret is not valid."""
    return store.state().history.invitations.get(_checksum(secret))


def _checksum(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
