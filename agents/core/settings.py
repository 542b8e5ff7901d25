"""The real-valued hyperparameters: their ranges, and how they are read and set."""

import math
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from agents.core.checks import reals, show
from agents.core.learner import Floats, Ints
from agents.core.schedule import Schedule

Scheduled: TypeAlias = ArrayLike | Schedule

# name: (low, high, whether low itself is ruled out)
RANGES = {
    "alpha": (0, math.inf, False),
    "gamma": (0, 1, False),
    "lambda_": (0, 1, False),
    "epsilon": (0, 1, False),
    "tau": (0, math.inf, True),
    "c": (0, math.inf, False),
    "noise": (0, math.inf, True),
    "prior_sd": (0, math.inf, True),
}
SCHEDULABLE = ("alpha", "epsilon", "tau")


def checked(name: str, value: Any) -> Floats:
    """Return the number or numbers of a setting, if they are in its range."""
    low, high, above = RANGES[name]
    return reals(name, value, low, high, above=above)


def scheduled(name: str, schedule: Schedule, counts: Ints) -> Any:
    """Return a schedule's checked value, or values, at `counts`."""
    values = np.asarray(schedule(counts))
    if values.shape not in ((), counts.shape):
        raise ValueError(f"{name}'s schedule must give a value for each count, got {show(values)}")
    if values.size == 1 and values.dtype == float and 0 < values.item() < 1:
        return values  # In every range. This spares a single learner the slower check.
    low, high, above = RANGES[name]
    return reals(f"{name} from its schedule", values, low, high, above=above)


class Setting:
    """An attribute that shows one of an agent's settings, and can change a real-valued one."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, agent: Any, owner: type | None = None) -> Any:
        if agent is None:
            return self
        value = agent._settings.get(self.name)
        return read_only(value) if isinstance(value, np.ndarray) else value

    def __set__(self, agent: Any, value: Any) -> None:
        if self.name not in RANGES or self.name not in agent._settings:
            raise AttributeError(f"{self.name} is set only when the agent is made")
        agent._set(self.name, value)


def read_only(array: Any) -> Any:
    """Return a copy that cannot be written to."""
    copy = np.array(array, order="C")
    copy.setflags(write=False)
    return copy


def describe(value: Any) -> str:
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
    if not np.array_equal(readings[0][0], readings[-1][0]):
        right = (1,) * (len(full) - values.ndim) + values.shape
        raise ValueError(
            f"{name} of shape {values.shape} can be read two ways against the table's {full}: give "
            f"shape {readings[-1][1].shape} for a value for each lane, or {right} for all alike"
        )
    return readings[0][0]
