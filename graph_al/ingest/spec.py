"""The `meta.yaml` of DGL's `CSVDataset`, which names several files with their kinds."""

from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ValidationError

from graph_al.ingest import limits
from graph_al.ingest.graphs.edges import read_edges
from graph_al.ingest.graphs.links import EdgeFile, Links
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import files
from graph_al.utils.errors import UserError, reading
from graph_al.utils.settings import explain

_ONLY_KIND, _ONLY_TYPE = "_V", "_E"


class _NodeEntry(BaseModel):
    file_name: str
    ntype: str = _ONLY_KIND
    node_id_field: str = "node_id"


class _EdgeEntry(BaseModel):
    file_name: str
    etype: tuple[str, str, str] = (_ONLY_KIND, _ONLY_TYPE, _ONLY_KIND)
    src_id_field: str = "src_id"
    dst_id_field: str = "dst_id"


class _Meta(BaseModel):
    node_data: list[_NodeEntry] = []
    edge_data: list[_EdgeEntry] = []
    separator: str = ","
    graph_data: object = None


def read_spec(path: Path, options: Sources) -> tuple[list[EdgeFile], list[tuple[str, Sources]]]:
    """The edges, and for each node table its kind and the options that read it."""
    import yaml

    with reading(path, "It needs node_data and edge_data, as DGL's CSVDataset has them."):
        try:
            meta = _Meta.model_validate(
                yaml.safe_load(files.text(path, limits.DOCUMENT_BYTES, None))
            )
        except ValidationError as error:
            raise ValueError(explain(error)) from None
    if meta.graph_data:
        raise UserError(f"{path} describes several graphs, and a project takes one.")

    def reading_as(name: str, role: str, **changes: object) -> Sources:
        given = options.record | {"delimiter": options.delimiter or meta.separator, "header": True}
        return Sources.of(**given | changes | {role: path.parent / name})

    edge_files = []
    for entry in meta.edge_data:
        own = reading_as(
            entry.file_name, "edges", edge_columns=[entry.src_id_field, entry.dst_id_field]
        )
        start, name, end = entry.etype
        found = read_edges(own.edges[0], (_kind(start), _kind(end)), own)
        if name != _ONLY_TYPE and len(found.links) == 1:
            found.links = [Links(found.links[0].kinds, replace(found.links[0].relation, name=name))]
        edge_files.append(found)
    return edge_files, [
        (_kind(entry.ntype), reading_as(entry.file_name, "nodes", id_column=entry.node_id_field))
        for entry in meta.node_data
    ]


def _kind(name: str) -> str:
    return "" if name == _ONLY_KIND else name
