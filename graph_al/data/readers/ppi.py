"""Protein-protein interaction graphs (Zitnik and Leskovec 2017), in the archive that DGL serves."""

import io
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from graph_al.data.dataset import Dataset, LabelledGraph, Roles
from graph_al.data.download import MissingDataError
from graph_al.data.graph import Graph
from graph_al.data.readers.published import Published
from graph_al.utils.errors import UserError
from graph_al.utils.files import file_digest
from graph_al.utils.settings import settings

GROUP_SIZE = 5
_LAYOUT = "a zip archive of {train,valid,test}_{graph.json,graph_id.npy,labels.npy,feats.npy}"
_REBUILT_SHA256 = "c1c5e1e918fa5cc7546811e2a207de5aeab7eaddbfc3cde75b3cdb3d2f79a104"
_REBUILT_NOTE = (
    "ppi_rebuilt is not the published PPI archive: it was put together from the same sources, and "
    "lacks 714 of the 56,944 nodes (1.25%), whose labels could not be recovered."
)


@settings
class PPI(Published):
    """One group of five graphs, and `num_labels` of the labels, drawn by `label_seed`."""

    path: Path | None
    group: NonNegativeInt
    roles: Roles
    num_labels: PositiveInt
    label_seed: NonNegativeInt

    def load(self) -> Dataset:
        file = "ppi.zip" if self.url else f"{self.name}.zip"
        with self.opened_or(self.path, file, _LAYOUT) as path, zipfile.ZipFile(path) as zipped:
            archive = _Archive(zipped)
            ids = self._group_ids(archive.graph_ids())
            members = dict(archive.graphs(set(ids)))
            total = members[ids[0]][1].shape[1]
            if self.num_labels > total:
                raise UserError(f"{path.name} has {total} labels; lower dataset.num_labels.")
            rng = np.random.default_rng(self.label_seed)
            chosen = np.sort(rng.choice(total, self.num_labels, replace=False))
            name, note = self._identify(path)
            family = [
                LabelledGraph.of(f"{name}_{id_}", members[id_][0], members[id_][1][:, chosen])
                for id_ in ids
            ]
            return replace(self.roles.assign(name, family), note=note)

    def _identify(self, path: Path) -> tuple[str, str]:
        """The name that scores go under, and how the archive differs from the published one."""
        checksum, name = file_digest(path), path.stem if self.path else self.name
        if checksum == _REBUILT_SHA256:
            return "ppi_rebuilt", _REBUILT_NOTE
        if checksum in self.sha256.values():
            return name, ""
        return name, f"{path.name} is not the published PPI archive: its checksum differs."

    def _group_ids(self, ids: list[int]) -> list[int]:
        start, size = GROUP_SIZE * self.group, max(GROUP_SIZE, max(self.roles.members) + 1)
        if start + size > len(ids):
            raise MissingDataError(
                f"dataset.group={self.group} needs {start + size} graphs, and the archive holds "
                f"{len(ids)}. Choose a lower group, or the full archive."
            )
        return ids[start : start + size]


class _Archive:
    """Each split is one graph of several components, with a graph id for every node."""

    SPLITS = ("train", "valid", "test")

    def __init__(self, zipped: zipfile.ZipFile) -> None:
        self._zipped = zipped
        self._members = {PurePosixPath(member).name: member for member in zipped.namelist()}

    def graph_ids(self) -> list[int]:
        return sorted({int(id_) for split in self.SPLITS for id_ in np.unique(self._owners(split))})

    def graphs(self, wanted: set[int]) -> Iterator[tuple[int, tuple[Graph, Any]]]:
        """Each wanted id, with its graph and its labels."""
        for split in self.SPLITS:
            owners = self._owners(split)
            present = wanted.intersection(owners.tolist())
            if not present:
                continue
            edges = self._edges(f"{split}_graph.json")
            labels = self._array(f"{split}_labels.npy")
            if len(labels) != len(owners):
                raise ValueError(f"{split}_labels.npy and {split}_graph_id.npy differ in length")
            # No edge joins two graphs, so structural features may be taken on the whole split.
            has_features = f"{split}_feats.npy" in self._members
            features = self._array(f"{split}_feats.npy") if has_features else None
            whole = Graph(edges, len(owners), features)
            for id_ in present:
                nodes = np.flatnonzero(owners == id_)
                yield id_, (whole.subgraph(nodes), labels[nodes])

    def _edges(self, name: str) -> Any:
        """Arrow makes no object of each link, and so takes a fraction of `json`'s time."""
        import pyarrow as pa
        from pyarrow import json

        text, link = self._read(name), pa.struct(dict.fromkeys(("source", "target"), pa.int64()))
        whole = json.ReadOptions(use_threads=False, block_size=len(text) + 1)
        only_links = json.ParseOptions(pa.schema({"links": pa.list_(link)}), True, "ignore")
        links = json.read_json(pa.BufferReader(text), whole, only_links)["links"][0].values
        if links is None:
            raise ValueError(f"{name} holds no links")
        return np.column_stack([end.to_numpy() for end in links.flatten()])

    def _owners(self, split: str) -> Any:
        return self._array(f"{split}_graph_id.npy").astype(np.int64).ravel()

    def _array(self, name: str) -> Any:
        return np.load(io.BytesIO(self._read(name)), allow_pickle=False)

    def _read(self, name: str) -> bytes:
        if name not in self._members:
            raise ValueError(f"it holds no {name}")
        return self._zipped.read(self._members[name])
