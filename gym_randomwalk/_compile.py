"""Numba compilation, for the vector environments only."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F, *, nogil: bool = False) -> F:
    """Compile `function` at its first call, and keep the result on disk.

    The cache misses edits to other files, so all that `function` calls must be in its own.
    """
    dispatcher = numba.njit(function, nogil=nogil, error_model="numpy")
    with suppress(RuntimeError):  # Raised where no folder is writable.
        dispatcher.enable_caching()
    return cast(F, dispatcher)
