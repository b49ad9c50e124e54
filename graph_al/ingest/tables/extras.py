"""Taking out of a text table's lines what is no cell: comments, attributes and Markdown."""

import re
from collections.abc import Iterator
from itertools import chain

_SAMPLE_BYTES = 10_000
# networkx's write_edgelist ends each line with the edge's attributes.
_ATTRIBUTES = re.compile(
    rb"(?m)^([^\s,;]+([ ,;\t])[^\s,;]+)\2\{(?:.*'weight': (?:np\.\w+\()?([-+.\de]+))?.*\}(?=\r?$)"
)
_REMARK = re.compile(rb"(?m)^(\d+[ \t][-+.\d \t]*?)[ \t]+#.*?(?=\r|$)")  # after an edge's numbers
_MARKDOWN_RULE = re.compile(rb"(?m)^\|?(?: *:?-{2,}:? *\|)+(?: *:?-{2,}:? *)?(?=\r?$)")
_COMMENT_LINE = re.compile(rb"(?m)^(?:[#%]+(?:[ \t][^\r\n]*)?|%%[^\r\n]*)(?=\r|$)")


def without_extras(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """An edge list without the attributes and remarks that networkx allows after an edge."""
    first = next(blocks)
    has_attributes, usual = bool(_ATTRIBUTES.match(first)), b"1" * (b"'weight'" in first)
    # Elsewhere an id may be a hashtag, but not among numbers.
    starts = {line[:1] for line in first[:_SAMPLE_BYTES].splitlines()[1:]} - {b"#", b""}
    for block in chain([first], blocks):
        glued = rb"(?<=\n)#(?=\w)" if block is first else rb"(?m)^#(?=\w)"
        if has_attributes:
            block = _ATTRIBUTES.sub(lambda row: row[1] + row[2] + (row[3] or usual), block)
        if b"#" in block and (b" #" in block or b"\t#" in block):
            block = _REMARK.sub(rb"\1", block)
        if b"#" in block and b"".join(starts).isdigit():
            block = re.sub(glued, b"# ", block)
        yield block


def without_markdown(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """A Markdown table without its rule and its padding, and any other as it is."""
    first = next(blocks)
    if not (rule := _MARKDOWN_RULE.search(first, 0, _SAMPLE_BYTES)):
        return chain([first], blocks)
    blocks = chain([first[: rule.start()] + first[rule.end() :]], blocks)
    return (re.sub(rb" *\| *", b"|", block) for block in blocks)


def without_comments(blocks: Iterator[bytes], counts: list[int]) -> Iterator[bytes]:
    """Each leaves a blank row. How many a block had goes to `counts`."""
    for number, block in enumerate(blocks):
        marks = [mark for mark in (b"#", b"%") if mark in block]
        if any(b"\n" + own in block or (number and block.startswith(own)) for own in marks):
            block, count = _COMMENT_LINE.subn(b"", block)
            counts.append(count)
        yield block
