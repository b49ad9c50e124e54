"""What one command costs, as a process of its own."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

from graph_al.utils.errors import UserError

_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    peak_gigabytes: float


def cost_of(module: str, *arguments: object, stdout: int | None = None) -> Cost:
    words = [module, *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", *words], stdout=stdout)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        raise UserError(f"The command {' '.join(words)} failed; see above.")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * _MAXRSS_UNIT / 1e9)
