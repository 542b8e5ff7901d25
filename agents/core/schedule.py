"""Settings that change as an agent learns."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from agents.core.arrays import Floats, Ints
from agents.core.checks import real, show
from agents.core.pickling import dumps, loads

Per = Literal["step", "episode"]


class Schedule:
    """A changing value for `alpha`, `epsilon` or `tau`.

    Args:
        f: Maps an array of counts to an array of values. A count is the number of the learner's
            own current step or episode, from 1.
        per: Whether `f` counts steps or episodes.

    Example:
        >>> Schedule(lambda t: 1 / t)(np.array([1, 2, 4]))
        array([1.  , 0.5 , 0.25])
        >>> Schedule.linear(1.0, 0.0, over=4)(np.array([1, 3, 5, 100]))
        array([1. , 0.5, 0. , 0. ])
    """

    def __init__(self, f: Callable[[Ints], ArrayLike], per: Per = "step") -> None:
        if not callable(f):
            raise ValueError(f"f must be a function of an array of counts, got {show(f)}")
        if per not in ("step", "episode"):
            raise ValueError(f"per must be 'step' or 'episode', got {per!r}")
        self.f: Callable[[Any], Any] = f
        self.per = per

    @classmethod
    def linear(cls, start: float, end: float, over: float, per: Per = "step") -> Schedule:
        """Go from `start` to `end` in a straight line, `over` so many counts, and stay there."""
        over = real("over", over, 0, above=True)
        return cls(_Linear(real("start", start), real("end", end), over), per)

    @classmethod
    def exponential(
        cls, start: float, rate: float, end: float = 0.0, per: Per = "step"
    ) -> Schedule:
        """Begin at `start`, and multiply the distance to `end` by `rate` at each count."""
        rate = real("rate", rate, 0, 1)
        return cls(_Exponential(real("start", start), rate, real("end", end)), per)

    def __call__(self, counts: Ints) -> Any:
        """Return the values at these counts."""
        counts, misfits = np.asarray(counts), []
        # Whole numbers overflow in silence, as in `t**4`, but an index has to be one.
        for kind in float, int:
            with suppress(Exception):
                values = self.f(counts.astype(kind))  # a copy, which `t -= 1` may change
                if np.shape(values) == counts.shape:
                    return values
                misfits.append(values)
        try:  # It may be written for one at a time, as `math` is.
            return np.reshape([float(self.f(t)) for t in counts.ravel().tolist()], counts.shape)
        except Exception:
            if not misfits:
                raise
            return misfits[0]

    def first_checks(self) -> Ints:
        """Return counts to try before learning starts. Only a ready-made end can be foreseen."""
        return np.array([1, 2**62] if isinstance(self.f, _Linear | _Exponential) else [1])

    def __repr__(self) -> str:
        if isinstance(self.f, _Linear | _Exponential):
            settings = ", ".join(f"{name}={value:g}" for name, value in vars(self.f).items())
            return f"Schedule.{type(self.f).__name__[1:].lower()}({settings}, per={self.per!r})"
        return f"Schedule({getattr(self.f, '__name__', type(self.f).__name__)}, per={self.per!r})"

    def __reduce__(self) -> tuple[Callable[[bytes, Per], Schedule], tuple[bytes, Per]]:
        return _unpickle, (dumps(self.f), self.per)  # `f` is often a lambda.

    def __deepcopy__(self, memo: object) -> Schedule:
        return self


def _unpickle(f: bytes, per: Per) -> Schedule:
    return Schedule(loads(f), per)


@dataclass(frozen=True)
class _Linear:
    start: float
    end: float
    over: float

    def __call__(self, counts: Ints) -> Floats:
        return np.interp(counts, (1, 1 + self.over), (self.start, self.end))


@dataclass(frozen=True)
class _Exponential:
    start: float
    rate: float
    end: float

    def __call__(self, counts: Ints) -> Floats:
        # The floor keeps a long decay from underflowing to 0, which `tau` may not be.
        left: Floats = np.maximum(self.rate ** (counts - 1), 1e-200)
        return self.end + (self.start - self.end) * left
