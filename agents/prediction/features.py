"""Feature tables for `features=`: a row for each observation and a column for each feature.

Each builder takes the environment, and spreads its features over the observations in order,
leaving out `margin` of them at each end. Those get no features, and so the value 0. By default
they are the exits that the environment has at both ends: 1 on a walk, and 0 on FrozenLake.
"""

from contextlib import suppress

import numpy as np

from agents.core.arrays import Floats, Ints
from agents.core.checks import reals, table_size, whole
from agents.core.outline import Outline
from agents.core.spaces import spans


def aggregation(env: object, groups: int, *, margin: int | None = None) -> Floats:
    """Return a feature for each of `groups` runs of neighbouring states."""
    n, margin = _inner(env, margin)
    if whole("groups", groups) > n:
        raise ValueError(f"groups must be at most the {n} states, got {groups}")
    return _padded(_indicators(np.arange(n)[:, None] * groups // n), margin)


def polynomial(env: object, order: int, *, margin: int | None = None) -> Floats:
    """Return 1, x, x², ... x^order, where x goes from 0 to 1 over the states."""
    x, i, margin = _basis(env, order, margin)
    return _padded(x**i, margin)


def fourier(env: object, order: int, *, margin: int | None = None) -> Floats:
    """Return cos(iπx) for i from 0 to `order`, where x goes from 0 to 1 over the states."""
    x, i, margin = _basis(env, order, margin)
    return _padded(np.cos(np.pi * i * x), margin)


def tiles(env: object, width: int, tilings: int = 1, *, margin: int | None = None) -> Floats:
    """Return `tilings` rows of tiles `width` states wide, each offset by `width / tilings`.

    Each state is in one tile of every tiling, so divide the step size by `tilings`.
    """
    n, margin = _inner(env, margin)
    width, tilings = whole("width", width), whole("tilings", tilings)
    table_size(n, tilings)
    tile = (np.arange(n)[:, None] + np.arange(tilings) * width // tilings) // width
    sizes = tile[-1] + 1
    return _padded(_indicators(tile + np.cumsum(sizes) - sizes), margin)


def checked(features: object, outline: Outline) -> Floats | None:
    """Check the setting `features`.

    :meta private:
    """
    if features is None:
        return None
    table, n = reals("features", features), outline.observations.n
    if table.ndim != 2 or len(table) != n or table.size == 0:
        raise ValueError(f"features must have shape ({n}, n_features), got shape {table.shape}")
    return table


def _inner(env: object, margin: int | None) -> tuple[int, int]:
    """Return the number of observations between the margins, and the margin."""
    outline = Outline(env)
    n = outline.observations.n
    if margin is None:
        inner, exits = getattr(env, "unwrapped", env), outline.exits
        with suppress(ValueError):  # A wrapper with a step of its own hides the exits.
            if not exits.any() and spans(inner)[0] == outline.observations:
                exits = Outline(inner).exits
        margin = int((exits & exits[::-1]).argmin())
    if 2 * whole("margin", margin, 0) >= n:
        raise ValueError(f"margin must leave some of the {n} observations, got {margin}")
    return n - 2 * margin, margin


def _basis(env: object, order: int, margin: int | None) -> tuple[Floats, Ints, int]:
    n, margin = _inner(env, margin)
    size = table_size(n, whole("order", order, 0) + 1)[1]
    return np.linspace(0, 1, n)[:, None], np.arange(size), margin


def _indicators(columns: Ints) -> Floats:
    table = np.zeros(table_size(len(columns), int(columns.max()) + 1))
    np.put_along_axis(table, columns, 1, axis=1)
    return table


def _padded(table: Floats, margin: int) -> Floats:
    return np.pad(table, ((margin, margin), (0, 0)))
