"""Matrices in the files of numpy, scipy and Matrix Market."""

import io
import math
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from graph_al.data.disk_rows import DiskRows
from graph_al.ingest import limits
from graph_al.ingest.tables import files, lines
from graph_al.utils.errors import UserError

_USUAL_BANNER = ("coordinate", "real", "general")


def stated_size(
    path: Path, encoding: str | None, of_edges: bool = False
) -> tuple[Sequence[int], int]:
    """The shape and the number of values, from the header alone, checked against the limits."""
    kind, most_values = files.stated_kind(path), limits.HELD_VALUES
    if kind == ".mtx":
        shape, values = _market_size(path, encoding)
    elif kind == ".npz":
        shape, values = _sparse_size(_source(path))
    else:
        with files.opened(path) as file:
            shape = _dense_shape(file)
        shape, values = (*shape, 1) if len(shape) == 1 else shape, math.prod(shape)
        most_values = most_values if of_edges or files.is_gzipped(path) else limits.VALUES
    if of_edges and kind == ".npy" and len(shape) == 2 and 2 in shape:
        limits.EDGES.check(values // 2, path)
        return shape, values
    check_shape(path, shape, values, limits.NODES if of_edges else limits.FEATURES, most_values)
    if of_edges and kind != ".npy":  # a symmetric .npz has each edge twice
        limits.EDGES.check(values // 2 if kind == ".npz" else values, path)
    return shape, values


def read_array(path: Path, of_edges: bool = False) -> Any:
    """A sparse .npz, or a .npy, which stays on the disk. Its size is checked before it is read."""
    stated_size(path, None, of_edges)
    if files.kind(path) == ".npz":
        return _sparse(_source(path))
    array = np.load(_source(path), None if files.is_gzipped(path) else "r", allow_pickle=False)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"it holds {array.dtype}, not real numbers")
    if not of_edges and not files.is_gzipped(path):
        return DiskRows(path)
    return array[:, None] if array.ndim == 1 else array


def read_market(path: Path, encoding: str | None, of_edges: bool = False) -> sp.csr_array:
    """Published banners may lack a percent sign or the truth about the values, or be absent."""
    from scipy.io import mmread

    stated_size(path, encoding, of_edges)
    data = _as_market(files.text(path, limits.TEXT_BYTES, encoding))
    return sp.csr_array(mmread(data).real, dtype=np.float32)


def check_shape(
    path: Path,
    shape: Sequence[int],
    values: int,
    most_columns: limits.Limit = limits.FEATURES,
    most_values: limits.Limit = limits.HELD_VALUES,
) -> None:
    if len(shape) != 2:
        raise UserError(f"{path} has the shape {tuple(shape)}. Save one row for each node.")
    limits.NODES.check(shape[0], path)
    most_columns.check(shape[1], path)
    most_values.check(values, path)


def _source(path: Path) -> Any:
    return io.BytesIO(files.content(path, limits.TEXT_BYTES)) if files.is_gzipped(path) else path


def _market_size(path: Path, encoding: str | None) -> tuple[Sequence[int], int]:
    from scipy.io import mminfo

    limits.TEXT_BYTES.check(path.stat().st_size, path)
    start = next(lines.utf8_lines(path, encoding or lines.encoding_of(path)))
    rows, columns, entries, *_ = mminfo(
        _as_market(io.TextIOWrapper(io.BytesIO(start), "utf-8").read())
    )
    return (rows, columns), entries


def _as_market(text: str) -> io.BytesIO:
    text = text.strip()
    stated = re.match(r"(?i)%+\s?MatrixMarket\s+matrix\s+(\w+)\s+(\w+)\s+([\w-]+)", text)
    layout, field, symmetry = map(str.lower, stated.groups() if stated else _USUAL_BANNER)
    body = re.sub(r"(?m)^%.*\n?", "", text).strip()
    if field != "complex":
        has_values = layout == "array" or len(body.rpartition("\n")[2].split()) > 2
        field = "real" if has_values else "pattern"
    return io.BytesIO(f"%%MatrixMarket matrix {layout} {field} {symmetry}\n{body}\n".encode())


def _dense_shape(file: Any) -> tuple[int, ...]:
    is_first = np.lib.format.read_magic(file) == (1, 0)
    read = np.lib.format.read_array_header_1_0 if is_first else np.lib.format.read_array_header_2_0
    return read(file)[0]


def _sparse_size(source: Any) -> tuple[Sequence[int], int]:
    with zipfile.ZipFile(source) as archive:
        if "format.npy" not in archive.namelist():
            raise ValueError("it is not a sparse matrix")
        with archive.open("data.npy") as data, archive.open("shape.npy") as shape:
            return np.lib.format.read_array(shape).tolist(), math.prod(_dense_shape(data))


def _sparse(source: Any) -> sp.csr_array:
    matrix = sp.load_npz(source)
    if matrix.format in ("csr", "csc", "bsr"):  # converting would follow a stray index
        matrix.check_format(full_check=True)
    return sp.csr_array(matrix, dtype=np.float32)
