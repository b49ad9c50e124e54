"""Creates a project from a user's files or frames."""

import shutil
import uuid
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from graph_al.annotations.votes import Vote
from graph_al.ingest.graph_builder import IngestedGraph, ingest_graph_on_disk
from graph_al.ingest.input_size import estimate_size
from graph_al.ingest.report import Report
from graph_al.ingest.sentences.models import pin_model
from graph_al.ingest.sources import Sources
from graph_al.project.components import build_components, serialise_component
from graph_al.project.history import encode_addition
from graph_al.project.state import ProjectState
from graph_al.project.storage import journal
from graph_al.project.storage.disk_space import check_disk_space, estimate_bytes, measure_bytes
from graph_al.project.storage.graph_io import write_version
from graph_al.project.store import Store
from graph_al.utils.errors import UserError
from graph_al.utils.files import fsync_path


def create_project(folder: Path, sources: Sources, settings: dict[str, Any]) -> Report:
    """Build a project in a temporary folder, then rename it into place. See `Project.create`."""
    _check_unused(folder)
    target = folder.resolve()
    scratch = target.with_name(f".{target.name}.unfinished-{uuid.uuid4().hex[:8]}")
    scratch.mkdir(parents=True)
    try:
        settings |= {
            group: serialise_component(group, settings[group], scratch)
            for group in ("strategy", "classifier")
        }
        build_components(scratch, settings)  # to report a mistake before the slow reading of files
        if sources.embed:
            sources = replace(sources, embed_model=pin_model(sources.embed_model))
        report = _write_project(scratch, sources, settings)
        pa.default_memory_pool().release_unused()
        validate_components(Store(scratch).state())
        fsync_path(scratch)
        _check_unused(folder)
        if target.exists():
            target.rmdir()
        scratch.rename(target)
        fsync_path(target.parent)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return report


def validate_components(state: ProjectState) -> None:
    """Query one node, to show that the components work on this graph and to build its channels."""
    state.model.build_learner({}).ask(1)


def table_votes(read: IngestedGraph) -> list[Vote]:
    """Return the labels in the node tables as anonymous votes."""
    rows = read.nodes.iloc[list(read.answers)]
    keys = zip(rows.kind.tolist(), rows.id.tolist(), strict=True)
    return list(map(Vote, keys, read.answers.values()))


def _check_unused(folder: Path) -> None:
    """Raise a `UserError` unless the folder is missing, or empty and not the working folder."""
    if (folder / journal.FILE).exists():
        raise UserError(f"{folder} is a project already. Choose another folder for a new one.")
    if folder.exists() and (folder.is_file() or any(folder.iterdir()) or folder.samefile(".")):
        raise UserError(f"{folder} is in use. A project needs a new folder: choose another name.")


def _write_project(folder: Path, sources: Sources, settings: dict[str, Any]) -> Report:
    """Read the sources, and write the first graph version and journal entries.

    This is a separate function so that the input is freed before the channels need memory.
    """
    check_disk_space(folder.parent, estimate_bytes(estimate_size(sources)))
    read = ingest_graph_on_disk(sources)
    check_disk_space(folder.parent, measure_bytes(read))
    version = write_version(
        folder, read, options=sources.stored_options, integer_ids=read.has_integer_ids(sources)
    )
    with journal.open_journal(folder, new=True) as opened, opened.transaction():
        opened.create_tables()
        opened.append("settings", settings | {"multilabel": read.classes.multilabel})
        opened.append("graph", version.description)
        opened.append(
            "addition", encode_addition("init", read.classes.names, table_votes(read), True)
        )
    return read.report
