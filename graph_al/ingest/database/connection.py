"""Open a database read-only, and read a table's rows a chunk at a time."""

import sqlite3
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import sqlalchemy as sa

from graph_al.ingest import limits
from graph_al.ingest.tables.parquet_and_frames import read_frame
from graph_al.ingest.tables.table import Table, as_text
from graph_al.utils.database_address import PASSWORD_VARIABLE, Address, parse_address
from graph_al.utils.errors import UserError
from graph_al.utils.progress import progress_bar

CHUNK_CELLS = 500_000  # the most cells that are Python objects at one time


@contextmanager
def connect(database: str) -> Iterator[sa.Connection]:
    """Open a transaction that is never committed.

    In SQLite and PostgreSQL it is read-only, and sees all tables as they were at one moment.

    Raises:
        UserError: if the database cannot be opened or read. The message holds no password.
    """
    address = parse_address(database).with_password()
    remedy = "Check that it is a SQLite file."
    if address.url is not None:
        remedy = (
            "Check the address, and that the server runs. A password is never stored: give it in "
            f"`database`, or in the environment variable {PASSWORD_VARIABLE}."
        )
    try:
        with _create_engine(address).connect() as connection, warnings.catch_warnings():
            warnings.simplefilter("ignore", sa.exc.SAWarning)  # of types that it does not know
            if address.url is None:
                connection.exec_driver_sql("BEGIN")
            elif connection.dialect.name == "postgresql":
                connection.execution_options(
                    isolation_level="REPEATABLE READ", postgresql_readonly=True
                )
            yield connection
    except sa.exc.SQLAlchemyError as error:
        cause = address.hide_secrets(str(getattr(error, "orig", None) or error))
        cause = " ".join(cause.split())[:300]
        # Without `from None`, a traceback would show the driver's own message.
        raise UserError(f"Cannot read {address.public}: {cause}\n{remedy}") from None


def _create_engine(address: Address) -> sa.Engine:
    """Return an engine that closes its connection after use, and never creates a SQLite file."""
    if address.url is None:
        if not (path := Path(address.public)).is_file():
            raise UserError(f"There is no file {path}. Check `database`.")
        uri = f"{path.as_uri()}?mode=ro"
        return sa.create_engine(
            "sqlite://", creator=lambda: sqlite3.connect(uri, uri=True), poolclass=sa.NullPool
        )
    try:
        return sa.create_engine(address.url, poolclass=sa.NullPool)
    except ImportError as error:
        is_psycopg = error.name == "psycopg"
        package = "graph_al with its extra [postgres]" if is_psycopg else "it with pip"
        raise UserError(
            f"{address.public} needs the driver {error.name!r}. Install {package}."
        ) from None
    except (ValueError, TypeError):
        raise UserError(f"{address.public} has a parameter that its driver refuses.") from None


def read_rows(
    connection: sa.Connection,
    name: str,
    columns: Sequence[str],
    order: Sequence[str],
    row_limit: limits.Limit,
) -> Table:
    """Read some columns of a table, sorted by those in `order`.

    Raises:
        UserError: if the table is past a limit, which is checked before its rows are read, or the
            database refuses to read it.
    """
    # The columns get no types, so that a cell that does not fit its declared type is no error.
    selected: dict[str, Any] = {c: sa.column(sa.quoted_name(c, True)) for c in columns}
    source = sa.table(sa.quoted_name(name, True), *selected.values())
    count = connection.scalar(sa.select(sa.func.count()).select_from(source)) or 0
    try:
        limits.check_table(f"The table {name!r}", count, len(columns), row_limit, True)
    except limits.LimitError as error:
        raise limits.LimitError(f"{error} `ignore_column` '{name}.*' leaves it out.") from None
    query = sa.select(source).order_by(*(selected[column] for column in order))
    chunks: list[list[pa.Array]] = [[] for _ in columns]
    with (
        connection.execute(query.execution_options(stream_results=True)) as result,
        progress_bar(f"reading {name}", count, "row") as bar,
    ):
        for rows in result.partitions(CHUNK_CELLS // len(columns) + 1):
            for arrays, values in zip(chunks, zip(*rows, strict=True), strict=True):
                arrays.append(_to_array(values))
            bar.update(len(rows))
    cells = (pd.arrays.ArrowExtensionArray(_join_chunks(arrays)) for arrays in chunks)
    frame = pd.DataFrame(dict(zip(columns, cells, strict=True)), copy=False)
    table = read_frame(frame, name, row_limit)
    return replace(table, rows=replace(table.rows, file=name))


def _to_array(values: Sequence[Any]) -> pa.Array:
    """Convert a driver's values to numbers if all are numbers, and else to text."""
    types = set(map(type, values)) - {type(None)}
    if types & {Decimal, timedelta, memoryview}:
        values = list(map(_to_plain, values))
        types = set(map(type, values)) - {type(None)}
    if types <= {int, float} or types == {str}:
        try:
            return pa.array(values, from_pandas=True)
        except (OverflowError, pa.ArrowInvalid):  # integers that the array's type cannot hold
            pass
    return pa.array(map(as_text, values), pa.string())


def _to_plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    if isinstance(value, timedelta):
        return value.total_seconds()
    return bytes(value) if isinstance(value, memoryview) else value


def _join_chunks(arrays: list[pa.Array]) -> pa.ChunkedArray:
    """Join a column's chunks in one type. In SQLite, each cell may have a different one."""
    types = {array.type for array in arrays} - {pa.null()}
    is_numeric = types and types <= {pa.int64(), pa.float64()}
    number = pa.float64() if pa.float64() in types else pa.int64()
    common = number if is_numeric else pa.large_string()
    return pa.chunked_array([array.cast(common, safe=False) for array in arrays], common)
