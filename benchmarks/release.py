"""The last release, taken from git, as a baseline that runs beside today's code."""

import io
import subprocess
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from graph_al.errors import UserError

COMMIT = "c8fe9ef"
CHECKOUT = Path(__file__).parents[1]


@contextmanager
def released_code() -> Iterator[Path]:
    """A folder in which `import graph_al` finds that release."""
    command = ["git", "archive", COMMIT, "graph_al", "conf"]
    archive = subprocess.run(command, cwd=CHECKOUT, capture_output=True)
    if archive.returncode:
        raise UserError(f"This benchmark needs a clone that has the commit {COMMIT}.")
    with TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
        yield Path(folder)
