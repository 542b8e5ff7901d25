"""Step sizes, and state values as a linear function of features."""

import numpy as np

from agents.core.arrays import Floats
from agents.core.fields import Part, table


def step_size(alpha: float | None, count: float) -> float:
    """Return α or, if that is None, 1 / count, which makes a sample average."""
    return 1 / count if alpha is None else alpha


class Features(Part):
    """Keeps each state's features that are not zero, padded with some that are.

    Args:
        features: A row x(s) for each state.
    """

    def __init__(self, features: Floats) -> None:
        width = max(1, int(np.count_nonzero(features, axis=1).max()))
        columns = np.argsort(features == 0, axis=1, kind="stable")[:, :width]
        self._columns = np.ascontiguousarray(columns, np.uint32)
        self._x = np.ascontiguousarray(np.take_along_axis(features, columns, axis=1))


class Linear(Features):
    """Stands in for a table `V`: `V[s]` is w · x(s), and `V[s] += c` is w ← w + c x(s)."""

    w = table("feature", follows="alpha")

    def __getitem__(self, s: int) -> float:
        w, columns, x, total = self.w, self._columns, self._x, 0.0
        for j in range(x.shape[1]):
            total = total + w[columns[s, j]] * x[s, j]
        return total

    def __setitem__(self, s: int, value: float) -> None:
        w, columns, x, change = self.w, self._columns, self._x, value - self[s]
        for j in range(x.shape[1]):
            w[columns[s, j]] += change * x[s, j]


class LinearValues(Linear):
    """A `Linear` whose weights start at the setting `initial`."""

    w = table("feature", start="initial", follows="alpha")


def weights_of(V: Floats | Linear) -> Floats:
    """Return the weights behind `V`. A table is its own weights: each state is one feature."""
    return getattr(V, "w", V)  # type: ignore[arg-type]
