"""Reads matrices of features or edges from .npy, sparse .npz and Matrix Market files.

The argument `of_edges` says that a file holds edges and not features, which selects its limits.
"""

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
from graph_al.ingest.tables import files
from graph_al.utils.errors import UserError

SUFFIXES = (".mtx", ".npy", ".npz")
_DEFAULT_BANNER = ("coordinate", "real", "general")


def read_size(
    path: Path, encoding: str | None, of_edges: bool = False
) -> tuple[Sequence[int], int]:
    """Return a matrix's shape and its number of stored values, from the file's header alone.

    Raises:
        UserError: if the size is past a limit, or the array is neither a vector nor a matrix.
    """
    suffix, value_limit = files.detect_format(path), limits.VALUES_IN_MEMORY
    if suffix == ".mtx":
        shape, num_values = _read_mtx_size(path, encoding)
    elif suffix == ".npz":
        shape, num_values = _read_npz_size(files.make_seekable(path))
    else:
        with files.open_binary(path) as file:
            shape = _read_npy_shape(file)
        shape, num_values = (*shape, 1) if len(shape) == 1 else shape, math.prod(shape)
        value_limit = value_limit if of_edges or files.is_compressed(path) else limits.VALUES
    if of_edges and suffix == ".npy" and len(shape) == 2 and 2 in shape:
        limits.EDGES.check(num_values // 2, path)
        return shape, num_values
    check_shape(path, shape, num_values, limits.NODES if of_edges else limits.FEATURES, value_limit)
    if of_edges and suffix != ".npy":  # a symmetric .npz has each edge twice
        limits.EDGES.check(num_values // 2 if suffix == ".npz" else num_values, path)
    return shape, num_values


def read_matrix(path: Path, encoding: str | None, of_edges: bool = False) -> Any:
    """Read a file in any of the three formats, after checking its size against the limits.

    Returns:
        A float32 CSR array for a sparse format. A .npy stays on disk unless it is compressed:
        features come as `DiskRows`, and edges as a memory map. A vector becomes one column.

    Raises:
        UserError: if the size is past a limit.
        ValueError: if a .npy does not hold real numbers, or a .npz is not a sparse matrix.
    """
    from scipy.io import mmread

    read_size(path, encoding, of_edges)
    if files.detect_format(path) == ".mtx":
        data = _repair_banner(files.read_text(path, limits.TEXT_BYTES, encoding))
        return sp.csr_array(mmread(data).real, dtype=np.float32)
    source, is_compressed = files.make_seekable(path), files.is_compressed(path)
    if files.suffix(path) == ".npz":
        matrix = sp.load_npz(source)
        if matrix.format in ("csr", "csc", "bsr"):  # a bad index would be followed when converting
            matrix.check_format(full_check=True)
        return sp.csr_array(matrix, dtype=np.float32)
    array = np.load(source, None if is_compressed else "r", allow_pickle=False)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"it holds {array.dtype}, not real numbers")
    if not of_edges and not is_compressed:
        return DiskRows(path)
    return array[:, None] if array.ndim == 1 else array


def check_shape(
    path: Path,
    shape: Sequence[int],
    num_values: int,
    column_limit: limits.Limit = limits.FEATURES,
    value_limit: limits.Limit = limits.VALUES_IN_MEMORY,
) -> None:
    """Raise UserError unless a matrix with a row for each node is 2-D and within the limits."""
    if len(shape) != 2:
        raise UserError(f"{path} has the shape {tuple(shape)}. Save one row for each node.")
    limits.NODES.check(shape[0], path)
    column_limit.check(shape[1], path)
    value_limit.check(num_values, path)


def _read_mtx_size(path: Path, encoding: str | None) -> tuple[Sequence[int], int]:
    from scipy.io import mminfo

    limits.TEXT_BYTES.check(path.stat().st_size, path)
    start = next(files.decode_chunks(path, encoding, newline=None), "")
    rows, columns, entries, *_ = mminfo(_repair_banner(start))
    return (rows, columns), entries


def _repair_banner(text: str) -> io.BytesIO:
    """Return Matrix Market text without comments, under a banner (first line) that scipy accepts.

    In published files the banner may be absent, lack a percent sign, or misstate the value type.
    """
    text = text.strip()
    banner = re.match(r"(?i)%++\s?MatrixMarket\s+matrix\s+(\w+)\s+(\w+)\s+([\w-]+)", text)
    layout, field, symmetry = map(str.lower, banner.groups() if banner else _DEFAULT_BANNER)
    body = re.sub(r"(?m)^%.*\n?", "", text).strip()
    if field != "complex":
        has_values = layout == "array" or len(body.rpartition("\n")[2].split()) > 2
        field = "real" if has_values else "pattern"
    return io.BytesIO(f"%%MatrixMarket matrix {layout} {field} {symmetry}\n{body}\n".encode())


def _read_npy_shape(file: Any) -> tuple[int, ...]:
    is_v1 = np.lib.format.read_magic(file) == (1, 0)
    read = np.lib.format.read_array_header_1_0 if is_v1 else np.lib.format.read_array_header_2_0
    return read(file)[0]


def _read_npz_size(source: Any) -> tuple[Sequence[int], int]:
    with zipfile.ZipFile(source) as archive:
        if "format.npy" not in archive.namelist():
            raise ValueError("it is not a sparse matrix")
        with archive.open("data.npy") as data, archive.open("shape.npy") as shape:
            return np.lib.format.read_array(shape).tolist(), math.prod(_read_npy_shape(data))
