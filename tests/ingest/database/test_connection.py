"""Tests addresses, passwords, and reading from a PostgreSQL server."""

import os
import shutil
import socket
import subprocess
import tempfile
import traceback
from pathlib import Path

import pytest
import sqlalchemy as sa

from graph_al import Project, UserError
from graph_al.cli.hydra_app import run_application
from graph_al.ingest.database.connection import connect
from graph_al.ingest.dataset import Files
from graph_al.ingest.sources import Sources
from graph_al.utils.database_address import PASSWORD_VARIABLE
from tests.ingest.database.shop import SHOP, SHOP_EDGES, execute, read_database
from tests.ingest.support import edges_of

PASSWORD = "tiger7lily"


@pytest.mark.parametrize(
    "address",
    [
        f"postgresql://ann:{PASSWORD}@host/shop",
        f"postgres://ann@host/shop?password={PASSWORD}",
        f"postgresql://ann@host/shop?sslpassword={PASSWORD}",
    ],
)
def test_the_stored_address_has_no_password(address):
    sources = Sources.of(database=address)
    assert sources.stored_options["database"] == "postgresql://ann@host/shop"
    assert PASSWORD not in repr(sources)


# No such dialect exists, so none of these is ever connected to.
@pytest.mark.parametrize(
    "address",
    [
        f"nonesuch://ann:{PASSWORD}@host/shop",
        f"nonesuch://ann:a@{PASSWORD}@host/shop",
        f"nonesuch://ann:{PASSWORD}/shop",
        f"nonesuch:///?odbc_connect=UID%3Dann%3BPWD%3D{PASSWORD}",
        f"jdbc:nonesuch://host/shop?password={PASSWORD}",
        f"ann:{PASSWORD}@host/shop",
        f"host=host password={PASSWORD}",
    ],
)
def test_errors_do_not_quote_the_password(address):
    with pytest.raises(UserError) as caught:
        read_database(address)
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))


def test_a_job_refuses_a_password_before_its_settings_are_saved(folder, monkeypatch):
    address = f"nonesuch://ann:{PASSWORD}@host/shop"
    monkeypatch.setattr("sys.argv", ["graph-al"])
    monkeypatch.setenv("HYDRA_FULL_ERROR", "1")
    with pytest.raises(SystemExit, match=PASSWORD_VARIABLE):
        run_application(print, "config", ["dataset=files", f"dataset.database={address}"])
    assert not list(Path().iterdir())
    with pytest.raises(UserError, match=PASSWORD_VARIABLE):
        Files(database=address)


def test_sqlite_is_opened_read_only(folder):
    execute(SHOP, "a #1?.db")
    with pytest.raises(UserError, match="readonly"), connect("a #1?.db") as connection:
        connection.exec_driver_sql("DELETE FROM item")


@pytest.fixture
def server():
    """Start PostgreSQL on loopback, and yield its address with the password."""
    pytest.importorskip("psycopg")
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    if not (found := shutil.which("initdb") or max(debian, default="")):
        pytest.skip("PostgreSQL is not installed")
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as home:

        def call(program, *arguments):
            command = [Path(found).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=home, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(home, "password").write_text(PASSWORD)
        for path in (home, Path(home, "password")) if user else ():
            shutil.chown(path, user)
        options = "-U ann -A scram-sha-256 --pwfile=password -E UTF8 --no-locale --no-sync"
        call("initdb", *options.split())
        call("pg_ctl", "start", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        try:
            yield f"postgresql://ann:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            call("pg_ctl", "stop", "-w", "-m", "immediate")


@pytest.mark.slow
def test_a_project_from_postgresql(server, run, monkeypatch):
    engine = sa.create_engine(server, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql(SHOP)
        assert edges_of(read_database(server, label_column="aisle_id")) == SHOP_EDGES
        printed = run("init p --target item --label-column aisle_id --database", server)
        connection.exec_driver_sql("""
            INSERT INTO item VALUES (5, 3, 2, 'x', 4);
            CREATE TABLE "Sale ""100%%" (
                id UUID PRIMARY KEY, item INTEGER REFERENCES item, "at" TIMESTAMPTZ, took INTERVAL,
                paid BOOLEAN, tags TEXT[], extra JSONB, photo BYTEA, place POINT
            ) PARTITION BY HASH (id);
            CREATE TABLE part PARTITION OF "Sale ""100%%" FOR VALUES WITH (MODULUS 1, REMAINDER 0);
            INSERT INTO "Sale ""100%%" SELECT gen_random_uuid(), mod(n, 5) + 1,
                '2024-01-01 08:00+02'::timestamptz + n * interval '7 hours', n * interval '1 hour',
                n > 4, ARRAY['a', chr(98 + mod(n, 2))], '{"a": 1}', 'bytes', point(n, 1)
                FROM generate_series(1, 10) n;
        """)
    with pytest.raises(UserError, match="read-only"), connect(server) as connection:
        connection.exec_driver_sql("DELETE FROM line")
    with pytest.raises(UserError, match="authentication failed") as caught:
        Project.open("p").update(database=server.replace(PASSWORD, PASSWORD * 2))
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))
    with pytest.raises(SystemExit, match=PASSWORD_VARIABLE):
        run("update p")

    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    printed += run("update p")
    assert "Added 11 nodes" in printed and PASSWORD not in printed
    for line in ("Date columns: 'at'", "Numeric columns: 'took'", "List columns: 'tags'"):
        assert line in printed
    stored = (path.read_bytes() for path in Path("p").rglob("*") if path.is_file())
    assert not any(PASSWORD.encode() in content for content in stored)
