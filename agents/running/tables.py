"""Reading the table of any agent, ours or a user's."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.core.learner import Floats
from agents.core.spaces import Span


def table_name(agent: Any) -> str | None:
    """Return `"values"` or `"q"`, whichever the agent has."""
    return next((name for name in ("values", "q") if hasattr(agent, name)), None)


def read_table(table: Any, axes: tuple[Span, ...], missing: Any = 0.0) -> Floats:
    """Return an array, a list or a dict as a new array, with an axis for each space.

    A dict may be keyed by observation or by (observation, action). An entry that it lacks comes
    from its default if it has one, and otherwise from `missing`.
    """
    shape = tuple(axis.n for axis in axes)
    if not isinstance(table, Mapping):
        array = np.array(table, float)
        if array.shape != shape:
            raise ValueError(f"the agent's table must have shape {shape}, got shape {array.shape}")
        return array
    array = np.array(np.broadcast_to(missing, shape), float)
    if default := getattr(table, "default_factory", None):
        blank = default()
        flat = np.ndim(blank) == 0 and not isinstance(blank, Mapping)
        array[...] = blank if flat else read_table(blank, axes[1:], array[0])
    for key, entry in table.items():
        keys = key if isinstance(key, tuple) else (key,)
        place = tuple(axis.check("a table's key", k) for axis, k in zip(axes, keys, strict=False))
        rest = axes[len(keys) :]
        array[place] = read_table(entry, rest, array[place]) if rest else entry
    return array
