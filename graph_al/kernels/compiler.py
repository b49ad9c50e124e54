"""Provides the decorators that compile kernels with numba."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from numba.core.codegen import get_host_cpu_features
from numba.core.registry import cpu_target

_SOURCES = b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))
_SOURCE_HASH = sha256(_SOURCES).hexdigest()[:8]
# The features of numba's target, which may lack some of the host's. LLVM aborts on any other.
_FLAGS = get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
CPU_FEATURES = {flag[1:]: flag.startswith("+") for flag in _FLAGS.split(",") if flag}


def kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile a function with numba: single-threaded, free of the GIL and cached on disk.

    numba's `parallel=True` would reset torch's thread count and abort in forked children. The
    fast-math flags allow vectorised sums but keep infinities and NaN meaningful.
    """
    # numba's cache is keyed by this name, and would miss a change to a callee in another file.
    function.__qualname__ += f"_{_SOURCE_HASH}"
    flags = {"contract", "reassoc", "arcp", "nsz"}
    compiled = numba.njit(function, nogil=True, fastmath=flags, error_model="numpy", **options)
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache is writable
        compiled.enable_caching()
    return compiled


def inline_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a kernel for inner loops, which is inlined into its callers and cannot allocate.

    Reference counting is switched off, since each count is an atomic operation that stalls the
    loop.
    """
    return kernel(function, forceinline=True, _nrt=False)


def start_compiler() -> None:
    """Load numba's runtime now, a slow step that the first call of any kernel would take."""
    cpu_target.target_context.refresh()
