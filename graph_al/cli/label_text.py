"""What the labelling commands print."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graph_al.ingest.classes import NO_CLASS, SEPARATOR, SKIP, Classes, written
from graph_al.ingest.report import Report
from graph_al.ingest.sources import Sources
from graph_al.project.history import Change
from graph_al.utils.messages import counted, listed

if TYPE_CHECKING:
    from graph_al.exchange.sheets import AddedSheet
    from graph_al.project.updating import Updated

_MOST_LINES = 20
_OPTIONS = (
    *vars(Sources()),
    "out",
    "new_class",
    "goal",
    "find",
    "audit",
    "stratify",
    "recheck",
    "annotator",
    "overlap",
    "hold_hours",
    "host",
    "port",
    "public_url",
)
_OPTION = re.compile(f"`({'|'.join(_OPTIONS)})`")


def with_flags(message: str) -> str:
    """The library names an option as `id_column`, and here it is --id-column."""
    return _OPTION.sub(lambda name: f"--{name[1].replace('_', '-')}", message)


def created(folder: Path, report: Any) -> Iterator[str]:
    yield from _understood(report, is_new=True)
    command = f"graph-al label next {shlex.quote(str(folder))} --out batch.xlsx"
    yield f"Made {folder}. Ask for the first nodes with: {command}"


def updated(done: "Updated") -> Iterator[str]:
    yield from _understood(done.report, is_new=False)
    for verb, nodes, edges in (
        ("Added", done.added, done.edges_added),
        ("Removed", done.removed, done.edges_removed),
    ):
        examples = f" ({listed(list(map(str, nodes)))})" if nodes else ""
        yield f"{verb} {counted(len(nodes), 'node')}{examples} and {counted(edges, 'edge')}."
    yield f"Read anew: {', '.join(done.replaced) or 'no file'}. All else, and every answer, stays."
    if done.absent:
        yield (
            f"Answers for {counted(done.absent, 'node')} that left are kept, and count if "
            "they return."
        )
    if done.returned:
        yield f"Answers for {counted(done.returned, 'node')} that returned count again."
    if done.labels:
        yield f"The label column brought {counted(done.labels, 'new answer')}."
    if done.new_classes:
        yield f"New classes: {listed(done.new_classes, _MOST_LINES)}"


def asked(count: int, wanted: int, out: Path, audit: bool, known: Classes) -> Iterator[str]:
    chosen = "drawn at random for an audit" if audit else "to label"
    yield (
        f"Wrote {counted(count, 'node')} {chosen} to "
        f"{out}.{' There are no more to ask for.' * (count < wanted)}"
    )
    if out.suffix.lower() == ".json":
        from graph_al.exchange.label_studio.tasks import config_path

        yield (
            f"In Label Studio, paste {config_path(out)} as the labelling config and import {out}. "
            "Then export as JSON, and run add."
        )
        return
    choices = listed(known.names, _MOST_LINES) or "classes of your own"
    if known.multilabel:
        choices += f", joined by {SEPARATOR} ({NO_CLASS} for no class)"
    yield f"Fill in the label column with {choices}, or {SKIP} to skip a node. Then run add."


def added(sheet: "AddedSheet") -> Iterator[str]:
    done = sheet.added
    others = {
        "changed": len(done.corrections),
        "skipped as unanswerable": done.skips,
        "known already": done.known,
        "blank or repeated": sheet.blank,
        "left as predict wrote them": sheet.unchanged,
    }
    details = ", ".join(f"{count:,} {what}" for what, count in others.items() if count)
    yield f"Added {counted(done.labels, 'label')}" + (f" ({details})." if details else ".")
    if done.new_classes:
        yield f"New classes: {listed(done.new_classes, _MOST_LINES)}"
    changes = [
        f"Changed {str(node)!r} from {written(before)!r} to {written(after)!r}"
        for node, before, after in done.corrections
    ]
    for lines in (changes, sheet.notes):
        yield from lines[:_MOST_LINES]
        if len(lines) > _MOST_LINES:
            yield f"... and {len(lines) - _MOST_LINES:,} more"


def predicted(count: int, given: int, models: int, out: Path) -> list[str]:
    by_models = f", {models:,} model-labelled" * bool(models)
    return [
        f"Wrote {counted(count, 'node')} to {out}: {given:,} given"
        f"{by_models} and {count - given - models:,} predicted."
    ]


def exported(count: int, out: Path) -> list[str]:
    return [f"Wrote {counted(count, 'vote')} to {out}."]


def history(changes: Sequence[Change]) -> Iterator[str]:
    for change in changes:
        yield (
            f"{change.number:>4}  {change.time}  "
            f"{_described(change)}{' (taken back)' * change.undone}"
        )


def undone(change: Change) -> list[str]:
    return [f"Took back {'' if change.is_merge else 'the '}{_described(change)}."]


def classes(names: Sequence[str], multilabel: bool = False) -> list[str]:
    if not names:
        return ["No classes yet: name them with add --new-class"]
    kind = ", any number for a node" if multilabel else ""
    return [f"{counted(len(names), 'class')}{kind}: {listed(names, _MOST_LINES)}"]


def settings(stored: Mapping[str, Any]) -> Iterator[str]:
    for name, value in stored.items():
        shown = value["name"] if isinstance(value, dict) and list(value) == ["name"] else value
        yield f"{name}: {shown if isinstance(shown, str) else json.dumps(shown)}"


def _described(change: Change) -> str:
    source = change.source if change.source.isprintable() else repr(change.source)
    return source if change.is_merge else f"{counted(len(change.votes), 'answer')} from {source}"


def _understood(report: Report, is_new: bool) -> Iterator[str]:
    width = counted(report.features, "feature") if report.features else "no features"
    yield f"{counted(report.nodes, 'node')}, {counted(report.edges, 'edge')}, {width}"
    yield from classes(report.classes, report.multilabel)
    if is_new:
        yield f"{counted(report.labels, 'label')} given"
    for what, counts in (("kind", report.kinds), ("relation", report.relations)):
        if len(counts) > 1:
            shown = [f"{name!r} ({count:,})" for name, count in counts.items()][:_MOST_LINES]
            yield f"{counted(len(counts), what)}: {', '.join(shown)}"
    if report.targets < report.nodes:
        yield f"{counted(report.targets, 'node')} to label"
    if report.relations:
        yield (
            f"{counted(report.repeats, 'duplicate edge')} (in either direction) and "
            f"{counted(report.loops, 'self-loop')} not counted"
        )
        examples = f": {listed(report.isolated)}" if report.isolated else ""
        yield counted(len(report.isolated), "isolated node") + examples
    yield from map(with_flags, report.notes)
    yield from (f"Warning: {with_flags(warning)}" for warning in report.warnings)
