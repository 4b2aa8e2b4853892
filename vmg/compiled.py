"""numba kernels whose disk cache survives the library being imported under more than one name."""

import zlib
from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache on disk.

    A cached kernel remembers its module's name, which is `vmg...` for the command and a path for the host. numba
    names the cache file after the qualified name, so putting the module's name there keeps the caches apart.
    """
    function.__qualname__ += f"_{zlib.crc32(function.__module__.encode(errors='replace')):x}"
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)  # type: ignore[return-value]
