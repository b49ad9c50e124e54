"""Recognises columns by their names: node ids, the two ends of an edge, weights and edge types."""

import re
from collections.abc import Sequence

# Normalised column names. Where a table has several of one tuple, the earlier name wins.
ID_NAMES = ("vertex", "id", "node", "nodeid")
SHEET_NAMES = ("node", "label", "rank", "suggested", "confidence", "source", "annotator", "note")
WEIGHT_NAMES = (
    *("weight", "edgeweight", "weights", "w", "value", "rating", "stars", "score"),
    *("combinedscore", "strength", "count", "amount", "sign"),
)
TYPE_NAMES = (
    *("relation", "relationship", "rel", "edgetype", "etype"),
    *("interaction", "predicate", "type"),
)

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|index|unnamed)([\W_]|$))|[a-z]I[dD]$")

# Neo4j's headers: `name:ROLE(kind)`, and `name:type`.
_NEO4J_ROLE = re.compile(r"[^:]*+:(START_ID|END_ID|ID|TYPE|IGNORE)(?:\(([^)]*+)\))?(\{[^}]*+\})?")
_NEO4J_TYPE = re.compile(r"(?i):(int|long|short|float|double|boolean|string|date\w*+)(\[\])?$")
_ROLE_NAMES = {"START_ID": "source", "END_ID": "target"}

# Words for an edge's start, with the words for its end that go with them. The least ambiguous
# come first, so that an email's "subject" column loses to "from" and "to".
_END_WORDS = {
    "source|src": "target|tgt|dst|dest|destination",
    "from": "to",
    "start": "end",
    "origin": "dest|destination",
    "sender": "receiver|recipient",
    "citing": "cited",
    "follower": "followee|followed",
    "parent": "child",
    "head": "tail",
    "subject": "object",
    "left": "right",
    "vertex1": "vertex2",
}
_END_WORDS["|".join(_END_WORDS)] = "|".join(_END_WORDS.values())  # last, any start with any end
_END_NAME = "(node|id)?({})(node|user|paper)?(id|name|key|index|idx|address|addr|ip|account)?"
_END_PATTERNS = [
    [re.compile(_END_NAME.format(words)) for words in pair] for pair in _END_WORDS.items()
]
_NUMBERED_PAIR = re.compile(r"(.{1,99})1(id)?,\1[2](id)?|(.{2,99})a,\4b|u,v|i,j")


def normalise_name(name: str) -> str:
    """Reduce a column name to lower-case letters and digits.

    `Node ID`, `node_id` and `#nodeId` all give `nodeid`. Neo4j's `:START_ID` and `:END_ID` give
    `source` and `target`, and its type suffixes, as in `age:int`, are dropped.
    """
    if ":" in name:
        role = _NEO4J_ROLE.fullmatch(name.strip())
        name = _ROLE_NAMES.get(role[1], role[1]) if role else _NEO4J_TYPE.sub("", name)
    return re.sub(r"[\W_]+", "", name.casefold())


def is_id_name(name: str) -> bool:
    """Return whether a column name suggests ids, as `user_id`, `userId` and `Unnamed: 0` do."""
    return bool(_ID_NAME.search(name))


def parse_neo4j_kind(name: str) -> str:
    """Return the kind of node in a Neo4j column name such as `:START_ID(Reader)`, or else ""."""
    role = _NEO4J_ROLE.fullmatch(name.strip())
    return (role and role[2]) or ""


def find_named_ends(names: Sequence[str]) -> list[int]:
    """Return the [start, end] columns among normalised names like source and target, or []."""
    for patterns in _END_PATTERNS:
        start, end = (
            next((column for column, name in enumerate(names) if pattern.fullmatch(name)), None)
            for pattern in patterns
        )
        if start is not None and end is not None:
            return [start, end]
    return []


def find_numbered_ends(names: Sequence[str]) -> list[int]:
    """Return the [start, end] columns among normalised names like id1 and id2, or u and v, or [].

    Nodes have such names too, so a match alone does not prove that a row is a header.
    """
    pairs = ([first, second] for second in range(len(names[:20])) for first in range(second))
    return next(
        (pair for pair in pairs if _NUMBERED_PAIR.fullmatch(",".join(names[i] for i in pair))), []
    )


def guess_end_columns(header: Sequence[str]) -> list[int]:
    """Return an edge list's [start, end] columns: by name, else the first two after any index."""
    names = [normalise_name(name) for name in header]
    has_index = len(names) > 2 and names[0] in ("", "unnamed0", "index", "id", "edgeid")
    return find_named_ends(names) or find_numbered_ends(names) or ([1, 2] if has_index else [0, 1])
