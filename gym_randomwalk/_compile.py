"""Numba compilation, for the vector environments only."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def compiled(*, nogil: bool = False) -> Callable[[F], F]:
    """Return a decorator that compiles at the first call, and keeps the result on disk.

    The cache misses edits to other files, so all that a function calls must be in its own.
    """

    def decorate(function: F) -> F:
        dispatcher = numba.njit(function, nogil=nogil, error_model="numpy")
        with suppress(RuntimeError):  # Raised where no folder is writable.
            dispatcher.enable_caching()
        return cast(F, dispatcher)

    return decorate
