"""Measure the time and memory of a command in a child process."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

from graph_al.utils.errors import UserError

_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    """Holds a process's wall time, CPU time and peak resident memory."""

    seconds: float
    processor_seconds: float
    peak_gigabytes: float


def cost_of(module: str, *arguments: object, stdout: int | None = None) -> Cost:
    """Run `python -m module arguments`, and return its cost. Raise a `UserError` if it fails."""
    words = [module, *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", *words], stdout=stdout)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        raise UserError(f"The command {' '.join(words)} failed; see above.")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * _MAXRSS_UNIT / 1e9)
