"""Feature tables for `features=`: a row for each observation and a column for each feature.

Each builder takes the environment, and spreads its features over the observations in order,
leaving out `margin` of them at each end. Those get no features, and so the value 0. The default
suits the random walks, whose first and last observations are exits; elsewhere pass `margin=0`.
"""

from typing import Any

import numpy as np

from agents.core.checks import reals, table_size, whole
from agents.core.learner import Floats
from agents.core.spaces import spans


def aggregation(env: Any, groups: int, *, margin: int = 1) -> Floats:
    """Return a feature for each of `groups` runs of neighbouring states."""
    n = _inner(env, margin)
    if whole("groups", groups) > n:
        raise ValueError(f"groups must be at most the {n} states, got {groups}")
    return _padded(_indicators(np.arange(n)[:, None] * groups // n), margin)


def polynomial(env: Any, order: int, *, margin: int = 1) -> Floats:
    """Return 1, x, x², ... x^order, where x goes from 0 to 1 over the states."""
    x, i = _basis(env, order, margin)
    return _padded(x**i, margin)


def fourier(env: Any, order: int, *, margin: int = 1) -> Floats:
    """Return cos(iπx) for i from 0 to `order`, where x goes from 0 to 1 over the states."""
    x, i = _basis(env, order, margin)
    return _padded(np.cos(np.pi * i * x), margin)


def tiles(env: Any, width: int, tilings: int = 1, *, margin: int = 1) -> Floats:
    """Return `tilings` rows of tiles `width` states wide, each offset by `width / tilings`.

    Each state is in one tile of every tiling, so divide the step size by `tilings`.
    """
    n, width, tilings = _inner(env, margin), whole("width", width), whole("tilings", tilings)
    table_size(n, tilings)
    tile = (np.arange(n)[:, None] + np.arange(tilings) * width // tilings) // width
    sizes = tile[-1] + 1
    return _padded(_indicators(tile + np.cumsum(sizes) - sizes), margin)


def checked(features: Any, n_observations: int) -> Floats:
    """Return a user's feature table as floats."""
    table = reals("features", features)
    if table.ndim != 2 or len(table) != n_observations or table.size == 0:
        rule = f"have shape ({n_observations}, n_features)"
        raise ValueError(f"features must {rule}, got shape {table.shape}")
    return table


def sparse(table: Floats) -> tuple[Any, Floats]:
    """Return each row's columns that are not zero, and their values, padded with zeros."""
    width = max(1, int(np.count_nonzero(table, axis=1).max()))
    columns = np.argsort(table == 0, axis=1, kind="stable")[:, :width]
    values = np.take_along_axis(table, columns, axis=1)
    return np.ascontiguousarray(columns, np.uint32), np.ascontiguousarray(values)


def _inner(env: Any, margin: int) -> int:
    n = spans(env)[0].n
    if 2 * whole("margin", margin, 0) >= n:
        raise ValueError(f"margin must leave some of the {n} observations, got {margin}")
    return n - 2 * margin


def _basis(env: Any, order: int, margin: int) -> tuple[Any, Any]:
    n, size = table_size(_inner(env, margin), whole("order", order, 0) + 1)
    return np.linspace(0, 1, n)[:, None], np.arange(size)


def _indicators(columns: Any) -> Floats:
    table = np.zeros(table_size(len(columns), int(columns.max()) + 1))
    np.put_along_axis(table, columns, 1, axis=1)
    return table


def _padded(table: Floats, margin: int) -> Floats:
    return np.pad(table, ((margin, margin), (0, 0)))
