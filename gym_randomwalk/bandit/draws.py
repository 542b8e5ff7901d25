"""Random numbers in bulk, for the vector bandits."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gym_randomwalk._compile import compiled
from gym_randomwalk.bandit.arms import Floats

_STOCK = 2**15


class Stock:
    """Numbers drawn ahead. Each NumPy call hands over the GIL, which slows other threads."""

    def __init__(self, draw: Callable[[np.random.Generator, int], Floats]) -> None:
        self._draw = draw
        self.clear()

    def clear(self) -> None:
        """Drop what was drawn, as when the generator is seeded again."""
        self._numbers: Floats = np.empty(0)

    def take(self, rng: np.random.Generator, count: int) -> Floats:
        """Return the next numbers."""
        if len(self._numbers) < count:
            self._numbers = self._draw(rng, count * max(1, min(64, _STOCK // count)))
        taken, self._numbers = self._numbers[:count], self._numbers[count:]
        return taken


def uniforms(rng: np.random.Generator, count: int) -> Floats:
    """Return draws from U(0, 1)."""
    return rng.random(count)


def normals(rng: np.random.Generator, count: int) -> Floats:
    """Return draws from N(0, 1) by the Box-Muller transform, at twice `standard_normal`'s speed.

    NumPy's logarithm and sine are vectorised in single precision. With 32 bits for the radius,
    the tails stop at 6.8 standard deviations, past which lies a chance of 1e-11.
    """
    pairs = (count + 1) // 2
    bits = rng.integers(2**64, size=pairs, dtype=np.uint64).view(np.uint32).reshape(2, pairs)
    fractions, out = np.empty((2, pairs), np.float32), np.empty(2 * pairs)
    _to_fraction_and_angle(bits, fractions)
    _to_normals(np.log(fractions[0]), np.cos(fractions[1]), np.sin(fractions[1]), out)
    return out[:count]


@compiled(nogil=True)
def _to_fraction_and_angle(bits: Any, out: Any) -> None:
    for i in range(bits.shape[1]):
        out[0, i] = (bits[0, i] + 0.5) * 2.0**-32
        out[1, i] = bits[1, i] * (2 * np.pi * 2.0**-32)


@compiled(nogil=True)
def _to_normals(logs: Any, cosines: Any, sines: Any, out: Floats) -> None:
    for i in range(len(logs)):
        radius = np.sqrt(np.float32(-2) * logs[i])
        out[2 * i], out[2 * i + 1] = radius * cosines[i], radius * sines[i]
