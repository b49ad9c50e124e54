"""Check out a release from git, as a baseline that runs beside the current code."""

import io
import json
import os
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from graph_al.utils.errors import UserError

COMMIT, LATEST = "c8fe9ef", "5e031ef"  # the first release, and the latest
CHECKOUT = Path(__file__).parents[1]


@contextmanager
def released_code(commit: str = COMMIT) -> Iterator[Path]:
    """Yield a temporary folder in which `import graph_al` finds the release `commit`."""
    command = ["git", "archive", commit, "graph_al", "conf"]
    archive = subprocess.run(command, cwd=CHECKOUT, capture_output=True)
    if archive.returncode:
        raise UserError(f"This benchmark needs a clone that has the commit {commit}.")
    with TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
        yield Path(folder)


def output_of(script: str, code: Path, *arguments: str) -> Any:
    """Run a script on the `graph_al` in the folder `code`, and parse the JSON that it prints."""
    command = [sys.executable, "-c", Path(script).read_text("utf-8"), *arguments]
    return json.loads(subprocess.check_output(command, cwd=code, env=environment()))


def environment() -> dict[str, str]:
    """Return this process's environment, with `GRAPH_AL_DATA` made absolute."""
    root = os.environ.get("GRAPH_AL_DATA")
    return os.environ | ({"GRAPH_AL_DATA": str(Path(root).resolve())} if root else {})
