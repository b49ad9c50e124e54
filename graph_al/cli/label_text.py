"""Turn the results of the labelling commands into the lines that they print."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graph_al.ingest.classes import NO_CLASS, SEPARATOR, SKIP, Classes, format_answer
from graph_al.ingest.report import Report
from graph_al.ingest.sources import Sources
from graph_al.project.history import Change
from graph_al.utils.messages import format_count, format_names

if TYPE_CHECKING:
    from graph_al.exchange.sheets import AddedSheet
    from graph_al.project.operations.update import Updated

_MAX_LISTED = 20
_OPTIONS = (
    *vars(Sources()),
    *("out", "new_class", "goal", "find", "audit", "stratify", "recheck", "annotator"),
    *("overlap", "hold_hours", "host", "port", "public_url"),
)
_OPTION = re.compile(f"`({'|'.join(_OPTIONS)})`")


def options_to_flags(message: str) -> str:
    """Rewrite the options in a library message as flags: `id_column` becomes --id-column."""
    return _OPTION.sub(lambda name: f"--{name[1].replace('_', '-')}", message)


def describe_creation(folder: Path, report: Any) -> Iterator[str]:
    """Describe what `init` read, and say how to go on."""
    yield from _describe_input(report, is_new=True)
    command = f"graph-al label next {shlex.quote(str(folder))} --out batch.xlsx"
    yield f"Made {folder}. Ask for the first nodes with: {command}"


def describe_update(update: "Updated") -> Iterator[str]:
    """Describe what `update` read, and what it changed."""
    yield from _describe_input(update.report, is_new=False)
    for verb, nodes, edges in (
        ("Added", update.added, update.edges_added),
        ("Removed", update.removed, update.edges_removed),
    ):
        examples = f" ({format_names(list(map(str, nodes)))})" if nodes else ""
        counts = f"{format_count(len(nodes), 'node')}{examples} and {format_count(edges, 'edge')}"
        yield f"{verb} {counts}."
    replaced = ", ".join(update.replaced) or "no file"
    yield f"Read anew: {replaced}. All else, and every answer, stays."
    if update.absent:
        yield (
            f"Answers for {format_count(update.absent, 'node')} that left are kept, and count if "
            "they return."
        )
    if update.returned:
        yield f"Answers for {format_count(update.returned, 'node')} that returned count again."
    if update.labels:
        yield f"The label column brought {format_count(update.labels, 'new answer')}."
    if update.new_classes:
        yield f"New classes: {format_names(update.new_classes, _MAX_LISTED)}"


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
    choices = format_names(classes.names, _MAX_LISTED) or "classes of your own"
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
        yield f"New classes: {format_names(added.new_classes, _MAX_LISTED)}"
    changes = [
        f"Changed {str(node)!r} from {format_answer(before)!r} to {format_answer(after)!r}"
        for node, before, after in added.corrections
    ]
    for lines in (changes, sheet.notes):
        yield from lines[:_MAX_LISTED]
        if len(lines) > _MAX_LISTED:
            yield f"... and {len(lines) - _MAX_LISTED:,} more"


def describe_classes(names: Sequence[str], multilabel: bool = False) -> list[str]:
    """Count and list the classes."""
    if not names:
        return ["No classes yet: name them with add --new-class"]
    kind = ", any number for a node" if multilabel else ""
    return [f"{format_count(len(names), 'class')}{kind}: {format_names(names, _MAX_LISTED)}"]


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


def _describe_input(report: Report, is_new: bool) -> Iterator[str]:
    """Describe the graph that was read, with the notes and warnings about its files."""
    width = format_count(report.features, "feature") if report.features else "no features"
    yield f"{format_count(report.nodes, 'node')}, {format_count(report.edges, 'edge')}, {width}"
    yield from describe_classes(report.classes, report.multilabel)
    if is_new:
        yield f"{format_count(report.labels, 'label')} given"
    for what, counts in (("kind", report.kinds), ("relation", report.relations)):
        if len(counts) > 1:
            shown = [f"{name!r} ({count:,})" for name, count in counts.items()][:_MAX_LISTED]
            yield f"{format_count(len(counts), what)}: {', '.join(shown)}"
    if report.targets < report.nodes:
        yield f"{format_count(report.targets, 'node')} to label"
    if report.relations:
        yield (
            f"{format_count(report.repeats, 'duplicate edge')} (in either direction) and "
            f"{format_count(report.loops, 'self-loop')} not counted"
        )
        examples = f": {format_names(report.isolated)}" if report.isolated else ""
        yield format_count(len(report.isolated), "isolated node") + examples
    yield from map(options_to_flags, report.notes)
    yield from (f"Warning: {options_to_flags(warning)}" for warning in report.warnings)
