"""Settings' values: how they are shown, and how they fill a table."""

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from agents.core.arrays import Floats
from agents.core.checks import show
from agents.core.schedule import Schedule


def read_only(array: ArrayLike) -> NDArray[Any]:
    """Return a copy that cannot be written to."""
    copy = np.array(array, order="C")
    copy.setflags(write=False)
    return copy


def describe(value: object) -> str:
    """Return a short text for a setting, with no memory address in it."""
    if isinstance(value, np.ndarray) and value.size > 6:
        return f"<array of shape {value.shape}>"
    if isinstance(value, Schedule):
        return repr(value)
    if isinstance(value, partial):
        return describe(value.func)
    if callable(value):
        return str(getattr(value, "__name__", type(value).__name__))
    return show(value)


def starting_table(name: str, values: Floats, lanes: int, shape: tuple[int, ...]) -> Floats:
    """Return starting values in a table's shape, after an axis for the lanes if there are any."""
    full = (lanes, *shape) if lanes else shape
    readings = []
    # NumPy aligns shapes on the right. Every other setting's first axis is over the lanes.
    for given in values, values.reshape(values.shape + (1,) * (len(full) - values.ndim)):
        with suppress(ValueError):
            readings.append((np.broadcast_to(given, full), given))
        if not lanes or values.shape[:1] != (lanes,):
            break
    if not readings:
        rule = f"broadcast against the table's shape {full}"
        raise ValueError(f"{name} must {rule}, got shape {values.shape}")
    if not np.array_equal(readings[0][0], readings[-1][0], equal_nan=True):
        right = (1,) * (len(full) - values.ndim) + values.shape
        raise ValueError(
            f"{name} of shape {values.shape} can be read two ways against the table's {full}: give "
            f"shape {readings[-1][1].shape} for a value for each lane, or {right} for all alike"
        )
    return readings[0][0]
