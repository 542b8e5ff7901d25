"""Values by sweeps from zero. After k sweeps they are the values within a limit of k steps."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from agents.core.arrays import Floats
from agents.core.checks import real, whole
from agents.exact.model import Model

MAX_SWEEPS = 1_000_000


def best_of(q: Floats) -> Floats:
    """Return max_a Q(s, a). With few actions, NumPy's own `max` is several times slower."""
    return np.asarray(reduce(np.maximum, q.T) if q.shape[1] <= 8 else q.max(axis=1))


def iterates(model: Model, policy: Floats | None, gamma: float) -> Iterator[tuple[Floats, Floats]]:
    """Yield V_k and its action values for k = 0, 1, ..., under `policy` or else the best."""
    values, gamma = np.zeros(model.observations.n), real("gamma", gamma, 0, 1)
    mix = None if policy is None else model.mixer(policy).copy()
    if mix is not None:
        mix.eliminate_zeros()  # An illegal action is worth -inf, and 0 times that is NaN.
    while True:
        q = model.backup(values, gamma)
        yield values, q
        values = best_of(q) if mix is None else mix @ q.ravel()  # (4.10), (4.5)


def within(
    model: Model, policy: Floats | None, gamma: float, horizon: int
) -> tuple[Floats, Floats]:
    """Return the state values and the action values with `horizon` steps left."""
    horizon, sweeps = whole("horizon", horizon, 1, MAX_SWEEPS), iterates(model, policy, gamma)
    before, q = next(sweeps)
    for left, (values, next_q) in enumerate(sweeps, 1):
        if left == horizon or np.array_equal(values, before):
            break
        before, q = values, next_q
    return values, q
