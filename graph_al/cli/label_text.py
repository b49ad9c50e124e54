"""Turn the results of the labelling commands into the lines that they print."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graph_al.ingest.classes import NO_CLASS, SEPARATOR, SKIP, Classes, format_answer
from graph_al.ingest.sources import Sources
from graph_al.project import Change
from graph_al.utils.messages import format_count, format_names

if TYPE_CHECKING:
    from graph_al.exchange.sheets import AddedSheet

MAX_LISTED = 20
_OPTIONS = (
    *vars(Sources()),
    *("out", "new_class", "goal", "find", "audit", "stratify", "recheck", "annotator"),
    *("overlap", "hold_hours", "host", "port", "public_url"),
)
_OPTION = re.compile(f"`({'|'.join(_OPTIONS)})`")


def options_to_flags(message: str) -> str:
    """Rewrite the options in a library message as flags: `id_column` becomes --id-column."""
    return _OPTION.sub(lambda name: f"--{name[1].replace('_', '-')}", message)


def describe_batch(
    count: int, wanted: int, out: Path, audit: bool, classes: Classes
) -> Iterator[str]:
    """Say that `count` of the `wanted` questions were written to `out`, and how to answer them."""
    chosen = "drawn at random for an audit" if audit else "to label"
    yield (
        f"Wrote {format_count(count, 'node')} {chosen} to "
        f"{out}.{' There are no more to ask for.' * (count < wanted)}"
    )
    if out.suffix.lower() == ".json":
        from graph_al.exchange.label_studio.tasks import config_path

        yield (
            f"In Label Studio, paste {config_path(out)} as the labelling config and import {out}. "
            "Then export as JSON, and run add."
        )
        return
    choices = format_names(classes.names, MAX_LISTED) or "classes of your own"
    if classes.multilabel:
        choices += f", joined by {SEPARATOR} ({NO_CLASS} for no class)"
    yield f"Fill in the label column with {choices}, or {SKIP} to skip a node. Then run add."


def describe_addition(sheet: "AddedSheet") -> Iterator[str]:
    """Describe the labels, new classes and corrections that a sheet brought."""
    added = sheet.added
    counts = {
        "changed": len(added.corrections),
        "skipped as unanswerable": added.skips,
        "known already": added.known,
        "blank or repeated": sheet.blank,
        "left as predict wrote them": sheet.unchanged,
    }
    details = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    yield f"Added {format_count(added.labels, 'label')}" + (f" ({details})." if details else ".")
    if added.new_classes:
        yield f"New classes: {format_names(added.new_classes, MAX_LISTED)}"
    changes = [
        f"Changed {str(node)!r} from {format_answer(before)!r} to {format_answer(after)!r}"
        for node, before, after in added.corrections
    ]
    for lines in (changes, sheet.notes):
        yield from lines[:MAX_LISTED]
        if len(lines) > MAX_LISTED:
            yield f"... and {len(lines) - MAX_LISTED:,} more"


def describe_classes(names: Sequence[str], multilabel: bool = False) -> list[str]:
    """Count and list the classes."""
    if not names:
        return ["No classes yet: name them with add --new-class"]
    kind = ", any number for a node" if multilabel else ""
    return [f"{format_count(len(names), 'class')}{kind}: {format_names(names, MAX_LISTED)}"]


def describe_settings(stored: Mapping[str, Any]) -> Iterator[str]:
    """List a project's settings. A preset without further settings is shown by its name."""
    for name, value in stored.items():
        shown = value["name"] if isinstance(value, dict) and list(value) == ["name"] else value
        yield f"{name}: {shown if isinstance(shown, str) else json.dumps(shown)}"


def describe_change(change: Change) -> str:
    """Describe an addition of answers, or a merge, in a few words."""
    source = change.source if change.source.isprintable() else repr(change.source)
    return (
        source if change.is_merge else f"{format_count(len(change.votes), 'answer')} from {source}"
    )
