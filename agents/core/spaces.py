"""What an agent reads from an environment, and the checks of what it is later given."""

from operator import index
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv

from agents.core.arrays import Flags, Ints
from agents.core.checks import show

INT, FLOAT, BOOL = np.dtype(np.int64), np.dtype(np.float64), np.dtype(np.bool_)


class Span(NamedTuple):
    """The whole numbers of a `Discrete` space."""

    start: int
    n: int

    def check(self, name: str, value: Any) -> int:
        """Return the place of one member of the space, counted from 0."""
        try:
            place = index(value) - self.start
        except TypeError:
            place = -1
        if not 0 <= place < self.n:
            rule = f"a whole number from {self.start} to {self.start + self.n - 1}"
            raise ValueError(f"{name} must be {rule}, got {show(value)}")
        return place

    def check_all(self, name: str, values: Ints) -> None:
        """Refuse an array of whole numbers that leaves the space."""
        for extreme in values.min(), values.max():
            self.check(name, extreme)


def spans(env: Any) -> tuple[Span, Span]:
    """Return the observations and the actions of an environment, or of one of its lanes."""
    prefix = "single_" if isinstance(env, VectorEnv) else ""
    found = []
    for name, wrapper in ("observation", "TransformObservation"), ("action", "TransformAction"):
        space = getattr(env, f"{prefix}{name}_space", None)
        if space is None:
            raise ValueError(f"env must be an environment, from gymnasium.make, got {show(env)}")
        if not isinstance(space, Discrete):
            raise ValueError(
                f"the {name} space must be Discrete, got {space}. Use the environment's discrete "
                f"form, or number its {name}s with gymnasium.wrappers.{wrapper}"
            )
        found.append(Span(int(space.start), int(space.n)))
    return found[0], found[1]


def autoreset_mode(env: VectorEnv[Any, Any, Any]) -> AutoresetMode:
    """Return the mode. Attributes come first: Gymnasium 1.1 shares `metadata` between instances."""
    mode = getattr(env, "autoreset_mode", None) or getattr(env.unwrapped, "autoreset_mode", None)
    return AutoresetMode(mode or env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))


def is_next_step(env: Any) -> bool:
    """Return whether the step after an episode's end is only an autoreset."""
    return isinstance(env, VectorEnv) and autoreset_mode(env) is AutoresetMode.NEXT_STEP


def lane_array(name: str, value: Any, lanes: int, dtype: Any) -> Any:
    """Return one entry for each lane as a contiguous array of INT, FLOAT or BOOL, unrounded."""
    if type(value) is np.ndarray and value.dtype is dtype and value.shape == (lanes,):
        return np.ascontiguousarray(value)
    array = np.asarray(value)
    if array.dtype == object:  # As Gymnasium's `final_obs` is.
        array = np.array(array.tolist())
    if dtype == BOOL and array.dtype.kind in "iuf" and np.isin(array, (0, 1)).all():
        array = array != 0
    if array.shape != (lanes,) or not np.can_cast(array.dtype, dtype, "same_kind"):
        kind = {INT: "whole number", FLOAT: "number", BOOL: "bool"}[dtype]
        raise ValueError(f"{name} must hold a {kind} for each of {lanes} lanes, got {show(value)}")
    return np.ascontiguousarray(array, dtype)


def lane_flags(terminated: Any, truncated: Any, lanes: int) -> tuple[Flags, Flags]:
    """Return both end flags as arrays of bools."""
    return (
        lane_array("terminated", terminated, lanes, BOOL),
        lane_array("truncated", truncated, lanes, BOOL),
    )
