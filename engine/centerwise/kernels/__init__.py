"""Compiled loops: arrays in, arrays out.

Kernels are serial and release the GIL, so parallel work uses threads above them. numba's cache notices
an edit to a kernel's own file only: after changing a kernel that another file calls, delete the cache.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
import scipy.linalg  # noqa: F401  numba calls scipy's BLAS, which must be loaded before it can be limited
from threadpoolctl import threadpool_limits

Function = TypeVar("Function", bound=Callable[..., Any])

if not os.environ.get("NUMBA_CACHE_DIR") and not os.access(Path(__file__).parent, os.W_OK):
    cast(Any, numba.config).CACHE_DIR = str(platformdirs.user_cache_path("centerwise") / "numba")

# The matrices are small and the threads are ours: a threaded BLAS only spins and competes with them.
threadpool_limits(1, user_api="blas")


def compiled(function: Function) -> Function:
    """Compile on first use and cache. Sums may be reordered; infinities and NaN keep their meaning."""
    jit = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})
    return cast(Function, jit(function))
