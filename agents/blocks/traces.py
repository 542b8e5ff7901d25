"""Eligibility traces."""

from agents.blocks.estimates import Features
from agents.core.arrays import Floats, Ints
from agents.core.fields import Part, table

# A smaller trace moves an estimate by less than rounding does.
_NEGLIGIBLE = 1e-20


class Traces(Part):
    """A trace `z[i]` for each state. Only those other than 0 are visited, so size is cheap.

    Args:
        axis: `"state"`, or `"pair"` for a trace at `s * n_actions + a`, as in `Q.flat`.
    """

    _z, _listed, _count = table("_axis"), table("_axis", dtype=int), table(dtype=int)

    def __init__(self, axis: str = "state") -> None:
        self._axis = axis

    def __getitem__(self, i: int) -> float:
        if not 0 <= i < len(self._z):
            raise IndexError("there is no such trace")
        return self._z[i]  # type: ignore[no-any-return]

    def visit(self, i: int, replacing: bool = False) -> None:
        """Apply z(i) ← z(i) + 1, or z(i) ← 1 if `replacing`."""
        if self[i] == 0:
            self._listed[self._count] = i
            self._count += 1
        self._z[i] = 1 if replacing else self._z[i] + 1

    def active(self) -> Ints:
        """Return the places of the traces that are not 0."""
        return self._listed[: self._count]  # type: ignore[no-any-return]

    def decay(self, factor: float) -> None:
        """Apply z ← factor · z. A factor of 0 clears them."""
        z, listed, kept = self._z, self._listed, 0
        for j in range(self._count):
            i = listed[j]
            z[i] *= factor
            if abs(z[i]) < _NEGLIGIBLE:
                z[i] = 0
            else:
                listed[kept] = i
                kept += 1
        self._count = kept


class FeatureTraces(Traces, Features):
    """Stands in for `Traces`, with a trace for each feature. Each visit needs a `decay` after it.

    Args:
        features: A row x(s) for each state.
    """

    def __init__(self, features: Floats) -> None:
        Traces.__init__(self, "feature")
        Features.__init__(self, features)

    def visit(self, i: int, replacing: bool = False) -> None:
        """Apply z ← z + x(i) or, if `replacing`, set the traces of state `i`'s features to 1."""
        for j in range(self._x.shape[1]):
            feature, x = self._columns[i, j], self._x[i, j]
            if x != 0:
                if self._z[feature] == 0:
                    self._listed[self._count] = feature
                    self._count += 1
                self._z[feature] = 1 if replacing else self._z[feature] + x


def trace_kind(given: object, outline: object) -> str:
    """Check the setting `trace`."""
    if given not in ("accumulating", "replacing"):
        raise ValueError(f"trace must be 'accumulating' or 'replacing', got {given!r}")
    return str(given)
