"""The model as dense arrays, for other tools."""

import numpy as np

from agents.core.arrays import Floats
from agents.core.checks import table_size
from agents.exact.model import read_model


def model_arrays(env: object) -> tuple[Floats, Floats]:
    """Return an environment's transitions and expected rewards, as pymdptoolbox lays them out.

    Arrays have no flag for an end, so an exit is never left and pays nothing. If an episode can
    end in a state that is not an exit, one more state is added for those ends, as the last. An
    illegal action stays where it is and pays -inf.

    Returns:
        `P`, of shape (actions, states, states), and `R`, of shape (states, actions).

    Example:
        >>> import gymnasium
        >>> P, R = model_arrays(gymnasium.make("FrozenLake-v1"))
        >>> P.shape, R.shape
        ((4, 16, 16), (16, 4))
    """
    model = read_model(env)
    n, n_actions = model.legal.shape
    row, chance, after, _, terminated = model.outcomes.T
    after = np.where((terminated == 0) | np.isin(after, np.flatnonzero(model.exits)), after, n)
    size = n + int((after == n).any())
    P, R = np.zeros(table_size(n_actions, size, size)), np.zeros((size, n_actions))
    s, a = np.divmod(row.astype(int), n_actions)
    np.add.at(P, (a, s, after.astype(int)), chance)
    a, s = np.nonzero(~P.any(axis=2))
    P[a, s, s] = 1
    R[:n] = model.backup(np.zeros(n), 0)
    return P, R
