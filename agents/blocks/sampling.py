"""The policy that an agent follows, and the importance-sampling ratios that correct for it."""

import numpy as np

from agents.core.arrays import Floats
from agents.core.fields import Part, table
from agents.core.inventory import WINDOW


class Followed(Part):
    """The policy that actions are drawn from.

    Args:
        chances: The chance of each action in each state.
        is_binding: Whether `update` refuses an action that has no chance.
    """

    def __init__(self, chances: Floats, is_binding: bool = False) -> None:
        self.chances, self.is_binding = chances, is_binding


class OnPolicy(Part):
    """Stands in for `Ratios` where every ratio is 1, and costs nothing."""

    def add(self, s: int, a: int) -> None:
        """Add the newest step."""

    def pop(self) -> float:
        """Return ρ, the product of the steps' ratios, and then remove the oldest step."""
        return 1.0


class Ratios(OnPolicy):
    """The ratios π(A | S) / b(A | S) of the steps in a `Window`, which it grows with.

    Args:
        policy: π, whose values are wanted.
        behavior: b, which is followed.
    """

    _ratios, _first, _end = table(WINDOW), table(dtype=int), table(dtype=int)
    # A ratio may be 0, so none is ever divided out. As in `Window`, each step before `_split` keeps
    # its product up to there, and the steps since have one running product.
    _split, _later = table(dtype=int), table()

    def __init__(self, policy: Floats, behavior: Floats) -> None:
        self._table = np.divide(policy, behavior, out=np.zeros(policy.shape), where=behavior > 0)

    def add(self, s: int, a: int) -> None:
        """Add the newest step."""
        self._ratios[self._end & (len(self._ratios) - 1)] = self._table[s, a]
        self._end += 1
        self._later *= self._table[s, a]

    def pop(self) -> float:
        """Return ρ, the product of the steps' ratios, and then remove the oldest step."""
        ratios, mask = self._ratios, len(self._ratios) - 1
        if self._first == self._split:
            for t in range(self._end - 2, self._first - 1, -1):
                ratios[t & mask] *= ratios[(t + 1) & mask]
            self._split, self._later = self._end, 1.0
        self._first += 1
        return ratios[(self._first - 1) & mask] * self._later  # type: ignore[no-any-return]
