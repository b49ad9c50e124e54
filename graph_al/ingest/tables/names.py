"""What the names of columns say about them."""

import re
from collections.abc import Sequence

ID_NAMES = ("id", "node", "nodeid")
SHEET_NAMES = ("node", "label", "rank", "suggested", "confidence", "source", "annotator", "note")
WEIGHT_NAMES = (
    *("weight", "edgeweight", "weights", "w", "value", "rating", "stars", "score"),
    *("combinedscore", "strength", "count", "amount", "sign"),
)
TYPE_NAMES = (
    "relation",
    "relationship",
    "rel",
    "edgetype",
    "etype",
    "interaction",
    "predicate",
    "type",
)

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|index|unnamed)([\W_]|$))|[a-z]I[dD]$")

# Neo4j's headers: `name:ROLE(kind)`, and `name:type`.
_NEO4J_ROLE = re.compile(r".*:(START_ID|END_ID|ID|TYPE|IGNORE)(?:\((.*)\))?(\{.*\})?")
_NEO4J_TYPE = re.compile(r"(?i):(int|long|short|float|double|boolean|string|date\w*)(\[\])?$")
_ROLE_NAMES = {"START_ID": "source", "END_ID": "target"}

# Each start with its own ends, the surest first: a mail's subject must not pass for a start.
_PAIRS = {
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
}
_PAIRS["|".join(_PAIRS)] = "|".join(_PAIRS.values())
_FORM = "(node|id)?({})(node|user|paper)?(id|name|key|index|idx|address|addr|ip|account)?"
_PATTERNS = [[re.compile(_FORM.format(words)) for words in pair] for pair in _PAIRS.items()]
# Such as id_1 and id_2, or u and v. Nodes have names like these too, so they prove nothing alone.
_NUMBERED = re.compile(r"(.+)1(id)?,\1[2](id)?|(..+)a,\4b|u,v|i,j")


def plain_name(name: str) -> str:
    """`Node ID`, `node_id` and `#nodeId` are one name, and Neo4j's roles go by the usual ones."""
    if ":" in name:
        role = _NEO4J_ROLE.fullmatch(name.strip())
        name = _ROLE_NAMES.get(role[1], role[1]) if role else _NEO4J_TYPE.sub("", name)
    return re.sub(r"[\W_]+", "", name.casefold())


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.search(name))


def stated_kind(name: str) -> str:
    """The kind of node in a header such as `:START_ID(Reader)`, if any."""
    role = _NEO4J_ROLE.fullmatch(name.strip())
    return (role and role[2]) or ""


def named_ends(plain_names: Sequence[str]) -> list[int]:
    """The columns of an edge's start and end, where their names leave no doubt."""
    for patterns in _PATTERNS:
        found = [
            next((column for column, name in enumerate(plain_names) if own.fullmatch(name)), None)
            for own in patterns
        ]
        if found[0] is not None and found[1] is not None:
            return [found[0], found[1]]
    return []


def numbered_ends(plain_names: Sequence[str]) -> list[int]:
    pairs = ([first, second] for second in range(len(plain_names[:20])) for first in range(second))
    return next(
        (pair for pair in pairs if _NUMBERED.fullmatch(",".join(plain_names[i] for i in pair))), []
    )


def end_columns(header: Sequence[str]) -> list[int]:
    """By their names, else the first two after a frame's index."""
    names = [plain_name(name) for name in header]
    has_index = len(names) > 2 and names[0] in ("", "unnamed0", "index", "id", "edgeid")
    return named_ends(names) or numbered_ends(names) or ([1, 2] if has_index else [0, 1])
