"""`init`: a project folder from a user's files."""

import shlex
import shutil
import uuid
from pathlib import Path

import pyarrow as pa

from graph_al.bayes.belief import detail_for
from graph_al.errors import UserError
from graph_al.label import prepared, store
from graph_al.label.details import save_details
from graph_al.label.durable import flush
from graph_al.label.inputs.assemble import Sources, assemble


def init(folder: Path, sources: Sources, seed: int) -> None:
    """It is built beside its place and then renamed, so no half-made project is ever seen."""
    _check_free(folder)
    for path in (sources.edges, sources.nodes, sources.features):
        if path and not path.is_file():
            raise UserError(f"There is no file {path}. Check the path.")
    target = folder.resolve()
    scratch = target.with_name(f".{target.name}.unfinished-{uuid.uuid4().hex[:8]}")
    scratch.mkdir(parents=True)
    try:
        num_classes = _save(scratch, sources, seed)
        prepared.stored_channels(scratch, num_classes)
        for path in scratch.glob("*.*"):
            flush(path)
        _check_free(folder)
        if target.exists():
            target.rmdir()
        scratch.rename(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    command = f"graph-al label next {shlex.quote(str(folder))} --out batch.xlsx"
    print(f"Made {folder}. Ask for the first nodes with: {command}")


def _check_free(folder: Path) -> None:
    if (folder / store.FILE).exists():
        raise UserError(f"{folder} is a project already. Choose another folder for a new one.")
    if folder.exists() and (folder.is_file() or any(folder.iterdir()) or folder.samefile(".")):
        raise UserError(f"{folder} is in use. A project needs a new folder: choose another name.")


def _save(folder: Path, sources: Sources, seed: int) -> int:
    """Returns the number of classes, and lets go of the input before the channels need memory."""
    graph, known = assemble(sources)
    print(*known.notes, sep="\n", flush=True)
    detail = detail_for(len(known.classes.names))
    prepared.check_memory(graph, graph.features.shape[1], detail)
    store.create(folder, known.ids.tolist(), known.classes, known.answers, seed)
    save_details(folder, known.details)
    prepared.save_graph(folder, graph)
    pa.default_memory_pool().release_unused()
    return len(known.classes.names)
