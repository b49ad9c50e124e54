"""From project format 1, whose history was a set of tables over the nodes' positions."""

import json
import sqlite3
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from graph_al.data.blocks import Block
from graph_al.data.graph import Graph
from graph_al.data.relations import DEFAULT_NAME, Relation
from graph_al.ingest.assemble import Reading
from graph_al.ingest.classes import Classes
from graph_al.ingest.columns.described import distinct_names
from graph_al.ingest.report import Report
from graph_al.ingest.tables.table import TEXT
from graph_al.project.history import INIT, Batch, Question, addition, batch_content, situation_of
from graph_al.project.storage.journal import FILE, Journal
from graph_al.project.storage.versions import remove_versions, write_version
from graph_al.project.votes import Vote
from graph_al.utils.errors import reading

_EDGES, _FEATURES, _DETAILS = "edges.npz", "features.npy", "nodes.parquet"
_EPOCH = 2  # of the history, after its settings and its graph
_RESTORE = "Restore it from a copy."


def migrate(folder: Path, journal: Journal) -> None:
    """Write the graph beside the old files, then switch over in one transaction.

    A kill before that leaves a whole project of format 1, and after it one of format 2. The old
    tables stay in the history's file.
    """
    with journal.transaction():
        if journal.format != 1:  # another command was first
            return
        with reading(folder / FILE, _RESTORE):
            ids = [id_ for (id_,) in journal.sql.execute("SELECT id FROM nodes ORDER BY position")]
            ((multilabel, seed),) = journal.sql.execute("SELECT multilabel, seed FROM settings")
        version = write_version(folder, _graph(folder, ids), options=None, integer_ids=False)
        journal.start()
        components = {"strategy": {"name": "lookahead"}, "classifier": {"name": "diffusion"}}
        journal.append("settings", {"multilabel": bool(multilabel), "seed": seed} | components)
        journal.append("graph", version.description)
        with reading(folder / FILE, _RESTORE):
            entries = _entries(journal.sql, ids)
        for entry in entries:
            journal.append(*entry)
    remove_versions(folder, but=[version.folder.name])
    for name in (_EDGES, _FEATURES, _DETAILS):
        with suppress(OSError):
            (folder / name).unlink()


def _graph(folder: Path, ids: list[str]) -> Reading:
    size = len(ids)
    with reading(folder / _EDGES, _RESTORE):
        upper = sp.load_npz(folder / _EDGES)
        upper.check_format(full_check=True)
        relation = Relation(DEFAULT_NAME, np.column_stack(upper.nonzero()), directed=False)
    with reading(folder / _FEATURES, _RESTORE):
        features = np.load(folder / _FEATURES)
        if (len(features), upper.shape, features.ndim) != (size, (size, size), 2):
            raise ValueError(f"it does not go with {_EDGES}")
        # N standardised values lie within √N of zero. NaN fails this test too.
        if not np.abs([features.min(), features.max()]).max() <= 2 * np.sqrt(size):
            raise ValueError("it holds numbers that are huge or not finite")
    with reading(folder / _DETAILS, _RESTORE):
        details = pd.read_parquet(folder / _DETAILS).astype(TEXT)
    details.columns = distinct_names(details)

    graph = Graph([relation], size, [Block("reduced features", "embedding", features)])
    is_listed = np.arange(size) < len(details)
    nodes = pd.DataFrame({"kind": "", "id": ids, "name": ids, "listed": is_listed})
    nodes["linked"] = (graph.degrees > 0) | ~is_listed
    details = details.reindex(range(size)).fillna("")
    report = Report(edges=graph.adjacency.nnz // 2)
    read = Reading(graph, nodes, details, list(details), 0, Classes([], False), {}, None, report)
    return replace(read, from_edge_files=True)


def _entries(
    sql: sqlite3.Connection, ids: list[str]
) -> list[tuple[str, dict[str, Any], str | None]]:
    def grouped(query: str) -> dict[int, list[Any]]:
        groups = defaultdict(list)
        for group, *rest in sql.execute(f"{query} ORDER BY rowid"):
            groups[group].append(rest)
        return groups

    def answer(text: str) -> Any:
        names = json.loads(text)
        if not set(names or ()) <= all_names:
            raise ValueError("an answer names an unknown class")
        return None if names is None else tuple(names)

    classes = grouped("SELECT addition, name FROM classes")
    all_names = {name for rows in classes.values() for (name,) in rows}
    answers = grouped("SELECT addition, node, classes FROM answers")
    questions = grouped("SELECT * FROM questions")
    batches = grouped("SELECT addition, id, audit FROM batches")
    undone = dict(sql.execute("SELECT addition, time FROM undone"))

    entries: list[tuple[str, dict[str, Any], str | None]] = []
    labelled: set[int] = set()
    rows = sql.execute("SELECT id, source, time FROM additions ORDER BY id").fetchall()
    for expected, (number, source, time) in enumerate(rows, INIT):
        if number != expected:
            raise ValueError("an addition is missing")
        given = {node: answer(text) for node, text in answers[number]}
        votes = [Vote(("", ids[node]), own) for node, own in given.items()]
        names = [name for (name,) in classes[number]]
        entries.append(("addition", addition(source, names, votes, number == INIT), _utc(time)))
        if number not in undone:
            labelled = (labelled | given.keys()) - {node for node in given if given[node] is None}
        situation = situation_of(_EPOCH, number, undone)
        for batch, audit in batches[number]:
            asked = (
                Question(("", ids[node]), answer(text), sure)
                for node, text, sure in questions[batch]
            )
            drawn = Batch(tuple(asked), bool(audit), number, len(labelled), situation)
            entries.append(("batch", batch_content(drawn), _utc(time)))
    return entries + [("undo", {"change": number}, _utc(time)) for number, time in undone.items()]


def _utc(time: str) -> str:
    return time.replace(" ", "T") + "+00:00"
