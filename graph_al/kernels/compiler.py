"""How kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Serial, free of the GIL and cached on disk.

    numba's own `parallel=True` would reset torch's thread count and abort in forked children.
    The fast-math flags allow vectorised sums but keep infinities and NaN meaningful.
    """
    fast = {"contract", "reassoc", "arcp", "nsz"}
    compiled = numba.njit(function, nogil=True, fastmath=fast, error_model="numpy")
    with suppress(RuntimeError):  # neither the package's folder nor the user's cache takes files
        compiled.enable_caching()
    return compiled
