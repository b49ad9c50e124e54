"""How kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding
from numba.core.registry import cpu_target

_SOURCES = b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))
_EDITION = sha256(_SOURCES).hexdigest()[:8]
CPU_FEATURES = {} if numba.config.CPU_NAME else binding.get_host_cpu_features()


def kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Serial, free of the GIL and cached on disk.

    numba's own `parallel=True` would reset torch's thread count and abort in forked children.
    The fast-math flags allow vectorised sums but keep infinities and NaN meaningful.
    """
    # numba files a kernel under this name, and would not notice a change to those that it calls.
    function.__qualname__ += f"_{_EDITION}"
    fast = {"contract", "reassoc", "arcp", "nsz"}
    compiled = numba.njit(function, nogil=True, fastmath=fast, error_model="numpy", **options)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache takes files
        compiled.enable_caching()
    return compiled


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel for inner loops, which is written into its callers. It cannot allocate.

    It counts no references to its arrays: each count is an atomic step, which stalls the loop.
    """
    return kernel(function, forceinline=True, _nrt=False)


def start_compiler() -> None:
    """Load numba's own library now, as the first call of any kernel would. It takes a while."""
    cpu_target.target_context.refresh()
