"""Strips comments, networkx's edge attributes and Markdown syntax from a text table.

Each filter takes and gives chunks of whole UTF-8 lines. It keeps every line break, so that
messages can name the row of the original file.
"""

import re
from collections.abc import Iterator
from itertools import chain

_SAMPLE_BYTES = 10_000
# networkx's write_edgelist ends each line with the edge's attributes.
_ATTRIBUTES = re.compile(
    rb"(?m)^([^\s,;]+([ ,;\t])[^\s,;]+)\2\{(?:.*'weight': (?:np\.\w+\()?([-+.\de]+))?.*\}(?=\r?$)"
)
_TRAILING_COMMENT = re.compile(rb"(?m)^(\d+[ \t][-+.\d \t]*?)[ \t]+#.*?(?=\r|$)")
_MARKDOWN_RULE = re.compile(rb"(?m)^\|?(?: *:?-{2,}:? *\|)+(?: *:?-{2,}:? *)?(?=\r?$)")
_COMMENT_LINE = re.compile(rb"(?m)^(?:[#%]+(?:[ \t][^\r\n]*)?|%%[^\r\n]*)(?=\r|$)")


def strip_networkx_syntax(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Reduce each edge's attribute dictionary to its weight, and drop comments after an edge.

    If the ids are numbers, a line such as `#note` also becomes `# note`, and so counts as a
    comment. Among other ids it could start with a hashtag.
    """
    first = next(chunks)
    has_attributes, default_weight = bool(_ATTRIBUTES.match(first)), b"1" * (b"'weight'" in first)
    line_starts = {line[:1] for line in first[:_SAMPLE_BYTES].splitlines()[1:]} - {b"#", b""}
    for chunk in chain([first], chunks):
        # The file's first line may be a header such as "#source target".
        hashtag = rb"(?<=\n)#(?=\w)" if chunk is first else rb"(?m)^#(?=\w)"
        if has_attributes:
            chunk = _ATTRIBUTES.sub(lambda row: row[1] + row[2] + (row[3] or default_weight), chunk)
        if b"#" in chunk and (b" #" in chunk or b"\t#" in chunk):
            chunk = _TRAILING_COMMENT.sub(rb"\1", chunk)
        if b"#" in chunk and b"".join(line_starts).isdigit():
            chunk = re.sub(hashtag, b"# ", chunk)
        yield chunk


def strip_markdown(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Remove a Markdown table's `|---|` rule and its padding. Other text passes unchanged."""
    first = next(chunks)
    if not (rule := _MARKDOWN_RULE.search(first, 0, _SAMPLE_BYTES)):
        return chain([first], chunks)
    chunks = chain([first[: rule.start()] + first[rule.end() :]], chunks)
    return (re.sub(rb" *\| *", b"|", chunk) for chunk in chunks)


def strip_comments(chunks: Iterator[bytes], counts: list[int]) -> Iterator[bytes]:
    """Blank out comment lines, and append to `counts` how many were removed from a chunk."""
    for number, chunk in enumerate(chunks):
        marks = [mark for mark in (b"#", b"%") if mark in chunk]
        if any(b"\n" + mark in chunk or (number and chunk.startswith(mark)) for mark in marks):
            chunk, count = _COMMENT_LINE.subn(b"", chunk)
            counts.append(count)
        yield chunk
