"""Keeps a reviewer from replacing or withdrawing a ruling that they have not seen."""

import hashlib

from graph_al.annotations.votes import Vote
from graph_al.utils.errors import UserError


class RulingConflict(UserError):
    """Reports that another reviewer has ruled on a node since its page was shown."""


def identify_ruling(ruling: Vote | None) -> str:
    """Return a short checksum of a ruling's reviewer, classes and note, or "" for None."""
    if ruling is None:
        return ""
    content = ascii((ruling.annotator, ruling.answer, ruling.note))
    return hashlib.sha256(content.encode()).hexdigest()[:12]
