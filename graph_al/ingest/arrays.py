"""Matrices in the files of numpy, scipy and Matrix Market."""

import io
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from graph_al.errors import UserError
from graph_al.ingest import files, limits

_USUAL_BANNER = ("coordinate", "real", "general")


def read_array(path: Path, of_edges: bool = False) -> Any:
    """A .npy, mapped from the disk, or a sparse .npz. Its size is checked before it is read."""
    source = io.BytesIO(files.content(path, limits.TEXT_BYTES)) if files.is_gzipped(path) else path
    most_columns = limits.NODES if of_edges else limits.FEATURES
    if files.kind(path) == ".npz":
        return _sparse(path, source, most_columns)
    array = np.load(source, None if files.is_gzipped(path) else "r", allow_pickle=False)
    array = array[:, None] if array.ndim == 1 else array
    if of_edges and array.ndim == 2 and 2 in array.shape:
        limits.EDGES.check(array.size // 2, path)
    else:
        check_shape(path, array.shape, array.size, most_columns)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"it holds {array.dtype}, not real numbers")
    return array


def read_market(path: Path, encoding: str | None, of_edges: bool = False) -> sp.csr_array:
    """Published banners may lack a percent sign or the truth about the values, or be absent."""
    from scipy.io import mminfo, mmread

    text = files.text(path, limits.TEXT_BYTES, encoding).strip()
    stated = re.match(r"(?i)%+\s?MatrixMarket\s+matrix\s+(\w+)\s+(\w+)\s+([\w-]+)", text)
    layout, field, symmetry = map(str.lower, stated.groups() if stated else _USUAL_BANNER)
    body = re.sub(r"(?m)^%.*\n?", "", text).strip()
    if field != "complex":
        has_values = layout == "array" or len(body.rpartition("\n")[2].split()) > 2
        field = "real" if has_values else "pattern"
    data = f"%%MatrixMarket matrix {layout} {field} {symmetry}\n{body}\n".encode()
    rows, columns, entries, *_ = mminfo(io.BytesIO(data))
    check_shape(path, (rows, columns), entries, limits.NODES if of_edges else limits.FEATURES)
    if of_edges:
        limits.EDGES.check(entries, path)
    return sp.csr_array(mmread(io.BytesIO(data)).real, dtype=np.float32)


def check_shape(
    path: Path, shape: Sequence[int], values: int, most_columns: limits.Limit = limits.FEATURES
) -> None:
    if len(shape) != 2:
        raise UserError(f"{path} has the shape {tuple(shape)}. Save one row for each node.")
    limits.NODES.check(shape[0], path)
    most_columns.check(shape[1], path)
    limits.VALUES.check(values, path)


def _sparse(path: Path, source: Any, most_columns: limits.Limit) -> sp.csr_array:
    with zipfile.ZipFile(source) as archive:
        if "format.npy" not in archive.namelist():
            raise ValueError("it is not a sparse matrix")
        with archive.open("data.npy") as data, archive.open("shape.npy") as shape:
            np.lib.format.read_magic(data)
            values = int(np.prod(np.lib.format.read_array_header_1_0(data)[0]))
            check_shape(path, np.lib.format.read_array(shape).tolist(), values, most_columns)
    if isinstance(source, io.BytesIO):
        source.seek(0)
    matrix = sp.load_npz(source)
    if matrix.format in ("csr", "csc", "bsr"):  # converting would follow a stray index
        matrix.check_format(full_check=True)
    return sp.csr_array(matrix, dtype=np.float32)
