"""Read the `meta.yaml` of DGL's `CSVDataset`, which lists files of nodes and edges by type."""

from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ValidationError

from graph_al.ingest import limits
from graph_al.ingest.graphs.edge_file import EdgeFile, FileRelation
from graph_al.ingest.graphs.reader import read_edges
from graph_al.ingest.sources import Sources
from graph_al.ingest.tables import files
from graph_al.utils.errors import UserError, wrap_read_errors
from graph_al.utils.settings import describe_error

_ONLY_KIND, _ONLY_TYPE = "_V", "_E"  # DGL's names for the types of a homogeneous graph


class _NodeEntry(BaseModel):
    """Describes one node table in a `meta.yaml`."""

    file_name: str
    ntype: str = _ONLY_KIND
    node_id_field: str = "node_id"


class _EdgeEntry(BaseModel):
    """Describes one file of edges in a `meta.yaml`."""

    file_name: str
    etype: tuple[str, str, str] = (_ONLY_KIND, _ONLY_TYPE, _ONLY_KIND)
    src_id_field: str = "src_id"
    dst_id_field: str = "dst_id"


class _Meta(BaseModel):
    """Holds the keys of a `meta.yaml` that are used."""

    node_data: list[_NodeEntry] = []
    edge_data: list[_EdgeEntry] = []
    separator: str = ","
    graph_data: object = None


def read_spec(path: Path, options: Sources) -> tuple[list[EdgeFile], list[tuple[str, Sources]]]:
    """Return the edge files, and for each node table its kind and the options to read it.

    Raises:
        UserError: if a file cannot be read, or the spec describes several graphs.
    """
    import yaml

    with wrap_read_errors(path, "It needs node_data and edge_data, as DGL's CSVDataset has them."):
        document = yaml.safe_load(files.read_text(path, limits.DOCUMENT_BYTES, None))
        try:
            meta = _Meta.model_validate(document)
        except ValidationError as error:
            raise ValueError(describe_error(error)) from None
    if meta.graph_data:
        raise UserError(f"{path} describes several graphs, and a project takes one.")

    shared = options.stored_options | {"header": True, "append": options.append}
    shared["delimiter"] = options.delimiter or meta.separator
    edge_files, tables = [], []
    for edges in meta.edge_data:
        source, (start, name, end) = path.parent / edges.file_name, edges.etype
        stated = {"edges": source, "edge_columns": [edges.src_id_field, edges.dst_id_field]}
        kinds = _node_kind(start), _node_kind(end)
        file = read_edges(source, kinds, Sources.of(**shared | stated))
        if name != _ONLY_TYPE and len(file.relations) == 1:
            kinds, relation = file.relations[0]
            file.relations = [FileRelation(kinds, replace(relation, name=name))]
        edge_files.append(file)
    for nodes in meta.node_data:
        stated = {"nodes": path.parent / nodes.file_name, "id_column": nodes.node_id_field}
        tables.append((_node_kind(nodes.ntype), Sources.of(**shared | stated)))
    return edge_files, tables


def _node_kind(name: str) -> str:
    return "" if name == _ONLY_KIND else name
