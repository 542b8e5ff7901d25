"""Two tables from Sutton and Barto."""

import numpy as np

from gym_randomwalk._checks import real, whole
from gym_randomwalk.tables.table import Table


def gambler(*, goal: int = 100, heads: float = 0.4, start: object = None) -> Table:
    """Return the gambler's problem (example 4.3). The action is the stake."""
    goal, heads = whole("goal", goal, 2, 2000), real("heads", heads, 0, 1)
    outcomes = [
        (capital, stake, chance, after, after == goal, after in (0, goal))
        for capital in range(1, goal)
        for stake in range(1, min(capital, goal - capital) + 1)
        for chance, after in ((heads, capital + stake), (1 - heads, capital - stake))
    ]
    if start is None:
        start = dict.fromkeys(range(1, goal), 1 / (goal - 1))
    elif np.isscalar(start):
        start = whole("start", start, 1, goal - 1)
    return Table((goal + 1, goal // 2 + 1), np.array(outcomes), start)


def maximization_bias(*, n_arms: int = 10, mean: float = -0.1, noise: float = 1.0) -> Table:
    """Return example 6.7, where noise makes a losing action look good."""
    n_arms, mean = whole("n_arms", n_arms, 1), real("mean", mean)
    A, B, END = range(3)
    outcomes = [(A, 0, 1.0, B, 0.0, False), (A, 1, 1.0, END, 0.0, True)]
    outcomes += [(B, arm, 1.0, END, mean, True) for arm in range(n_arms)]
    return Table((3, max(2, n_arms)), np.array(outcomes), A, {B: real("noise", noise, 0)})
