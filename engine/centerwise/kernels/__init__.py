"""Compiled loops: arrays in, arrays out.

Kernels are serial and release the GIL, so parallel work uses threads above them.
"""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
import scipy.linalg  # noqa: F401  numba calls scipy's BLAS, which must be loaded before it can be limited
from threadpoolctl import threadpool_limits

Function = TypeVar("Function", bound=Callable[..., Any])


def _cache_folder() -> Path:
    """One for each state of all the kernels.

    numba notices an edit to a kernel's own file only, and would keep an old copy of what it calls in another.
    """
    here = Path(__file__).parent
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(here.glob("*.py")))).hexdigest()
    usual = here / "__pycache__" if os.access(here, os.W_OK) else platformdirs.user_cache_path("centerwise")
    return Path(os.environ.get("NUMBA_CACHE_DIR") or usual, f"numba-{digest[:12]}")


_CACHE = str(_cache_folder())

# The matrices are small and the threads are ours: a threaded BLAS only spins and competes with them.
threadpool_limits(1, user_api="blas")


def compiled(function: Function) -> Function:
    """Compile on first use and cache. Sums may be reordered; infinities and NaN keep their meaning."""
    jit = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
    # The folder is read as the function is wrapped, so other users of numba in this process keep theirs.
    config = cast(Any, numba.config)
    theirs, config.CACHE_DIR = config.CACHE_DIR, _CACHE
    try:
        return cast(Function, jit(function))
    finally:
        config.CACHE_DIR = theirs
