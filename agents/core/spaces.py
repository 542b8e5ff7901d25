"""What an agent reads from an environment, and the checks of what it is later given."""

import math
from operator import index
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete, Tuple
from gymnasium.vector import AutoresetMode, VectorEnv
from numpy.typing import NDArray

from agents.core.arrays import Flags, Ints
from agents.core.checks import show

SingleEnv = gymnasium.Env[Any, Any]
Lanes = VectorEnv[Any, Any, Any]
Env = SingleEnv | Lanes
Member = int | Ints | tuple[int | Ints, ...]  # of a space, or a batch of them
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

    @property
    def shape(self) -> tuple[int, ...]:
        """The axes that a table has for this space."""
        return (self.n,)

    def member(self, number: int | Ints) -> Member:
        """Return the member with a number, from `start`, or a batch of them for an array."""
        return number

    def numbers(self, name: str, batch: object, lanes: int) -> Ints:
        """Return a vector environment's batch as a whole number for each lane, from `start`."""
        return lane_array(name, batch, lanes, INT)

    def coordinates(self, name: str) -> dict[str, Ints]:
        """Return the dimensions that a result has for this space."""
        return {name: self.start + np.arange(self.n)}

    def check_all(self, name: str, values: Ints) -> None:
        """Refuse an array of whole numbers that leaves the space."""
        for extreme in values.min(), values.max():
            self.check(name, extreme)


class Product(Span):
    """A `Tuple` or `MultiDiscrete` space, whose members are numbered from 0 in row-major order."""

    parts: tuple[Span, ...]
    is_tuple: bool

    @property
    def shape(self) -> tuple[int, ...]:
        """The axes that a table has for this space."""
        return tuple(part.n for part in self.parts)

    def check(self, name: str, value: object) -> int:
        """Return the place of one member of the space."""
        if not np.iterable(value) or len(list(value)) != len(self.parts):
            raise ValueError(f"{name} must be {len(self.parts)} whole numbers, got {show(value)}")
        place = 0
        for part, entry in zip(self.parts, value, strict=True):
            place = place * part.n + part.check(f"each entry of {name}", entry)
        return place

    def member(self, number: int | Ints) -> Member:
        """Return the member with a number, or a batch of them for an array."""
        places: Ints = np.transpose(np.unravel_index(number, self.shape))
        entries = places + np.array([part.start for part in self.parts], INT)
        if not self.is_tuple:
            return entries
        return tuple(entries.T if entries.ndim > 1 else entries.tolist())

    def numbers(self, name: str, batch: Any, lanes: int) -> Ints:
        """Return the places of a batch: a tuple of arrays, or a member for each lane."""
        members = zip(*batch, strict=True) if isinstance(batch, tuple) else batch
        return lane_array(name, [self.check(name, each) for each in members], lanes, INT)

    def check_all(self, name: str, values: Ints) -> None:
        """Do nothing, as `numbers` has checked them."""

    def coordinates(self, name: str) -> dict[str, Ints]:
        """Return the dimensions that a result has for this space."""
        return {f"{name}_{i}": p.start + np.arange(p.n) for i, p in enumerate(self.parts)}


def spans(env: object) -> tuple[Span, Span]:
    """Return the observations and the actions of an environment, or of one of its lanes."""
    prefix = "single_" if isinstance(env, VectorEnv) else ""
    found = []
    for name, wrapper in ("observation", "TransformObservation"), ("action", "TransformAction"):
        space = getattr(env, f"{prefix}{name}_space", None)
        if space is None:
            raise ValueError(f"env must be an environment, from gymnasium.make, got {show(env)}")
        if isinstance(space, Discrete):
            found.append(Span(int(space.start), int(space.n)))
        elif name == "observation" and (parts := _parts(space)):
            found.append(product := Product(0, math.prod(part.n for part in parts)))
            product.parts, product.is_tuple = parts, isinstance(space, Tuple)
        else:
            others = " A Tuple of those, or a MultiDiscrete, will do too." * (name == "observation")
            raise ValueError(
                f"the {name} space must be Discrete, got {space}. Use the environment's discrete "
                f"form, or number its {name}s with gymnasium.wrappers.{wrapper}.{others}"
            )
    return found[0], found[1]


def _parts(space: object) -> tuple[Span, ...]:
    if isinstance(space, MultiDiscrete) and space.nvec.ndim == 1:
        return tuple(map(Span, space.start.tolist(), space.nvec.tolist(), strict=True))
    if isinstance(space, Tuple) and all(isinstance(part, Discrete) for part in space):
        return tuple(Span(int(part.start), int(part.n)) for part in space)
    return ()


def autoreset_mode(env: Lanes) -> AutoresetMode:
    """Return the mode. Attributes come first: Gymnasium 1.1 shares `metadata` between instances."""
    mode = getattr(env, "autoreset_mode", None) or getattr(env.unwrapped, "autoreset_mode", None)
    return AutoresetMode(mode or env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))


def is_next_step(env: object) -> bool:
    """Return whether the step after an episode's end is only an autoreset."""
    return isinstance(env, VectorEnv) and autoreset_mode(env) is AutoresetMode.NEXT_STEP


def lane_array[T: np.generic](
    name: str, value: object, lanes: int, dtype: np.dtype[T]
) -> NDArray[T]:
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


def lane_flags(terminated: object, truncated: object, lanes: int) -> tuple[Flags, Flags]:
    """Return both end flags as arrays of bools."""
    return (
        lane_array("terminated", terminated, lanes, BOOL),
        lane_array("truncated", truncated, lanes, BOOL),
    )
