"""What a rule is given: the learner's memory, `me`, and one transition, `step`."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.core.compile import rule

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

CLOCK = np.dtype(
    [
        ("t", np.int64),  # steps so far in this episode
        ("earlier_steps", np.int64),  # in finished episodes
        ("episodes", np.int64),  # that have finished
        ("last_state", np.uint32),  # where the latest step led
        ("n_traced", np.int32),  # how much of `traced` is in use
        ("resetting", np.bool_),  # the next transition is only an autoreset
        ("paused", np.bool_),  # `train` has spent this learner's budget
    ],
    align=True,
)


class Step(NamedTuple):
    """One transition. States and actions count from 0, whatever their spaces start at."""

    state: int
    action: int
    reward: float
    next_state: int
    terminated: bool
    truncated: bool


class Learner(NamedTuple):
    """Everything that a learner knows. An agent leaves the fields that it has no use for at None.

    The shapes below are those that a rule sees. The agent stores every array with one more,
    leading axis, over its independent learners; tuples are shared by all of them. S counts states
    and A actions. K counts step sizes: a sweep replays each episode for many of them at once.
    """

    clock: Any  # a CLOCK record

    # Settings: numbers, where NaN stands for None.
    alpha: Any = None  # (K,) in prediction
    gamma: Any = None
    n: Any = None
    lambda_: Any = None
    epsilon: Any = None
    tau: Any = None
    c: Any = None
    noise: Any = None
    prior_sd: Any = None
    variant: Any = None  # a bool: first visits only, replacing traces, or a baseline
    policy: Any = None  # a tuple of one table, (S, A)
    features: Any = None  # a tuple of two tables, (S, m): see features.sparse

    # Estimates.
    v: Any = None  # (S, K) values, or (number of features, K) weights
    q: Any = None  # (S, A)
    counts: Any = None  # (S,) or (S, A)
    preferences: Any = None  # (S, A)
    baseline: Any = None  # (S,)
    prior: Any = None  # (S, A) means, or (2,) Beta parameters and trials as (3,)
    equations: Any = None  # (2, S, S + 2): see prediction.batch

    # Memory of the open episode.
    episode: Any = None  # a ring of records: see core.episode
    seen: Any = None  # (S,) the last episode in which each state was updated
    trace: Any = None  # (S,) or (S * A,): see core.traces
    traced: Any = None  # the indices of the traces that are not zero
    dutch: Any = None  # (S, K)
    old: Any = None  # (K,) see prediction.true_online

    # Working space.
    target: Any = None  # (K,)
    returns: Any = None  # (length of `episode`, K)
    scores: Any = None  # (A,)
    weights: Any = None  # (S, A) each action's chance, not normalised
    shortcut: Any = None  # (S, 2) what a bandit keeps so as not to go over every arm


@rule
def make_step(s: Any, a: Any, r: float, after: Any, terminated: bool, truncated: bool) -> Step:
    """Return a `Step` with unsigned indices, which skip Numba's handling of negative ones."""
    state: Any = np.uint32(s)
    action: Any = np.uint32(a)
    next_state: Any = np.uint32(after)
    return Step(state, action, r, next_state, terminated, truncated)


@rule
def step_size(alpha: float, count: int) -> float:
    """Return α, or 1/count, which makes a sample average, if α is None."""
    return 1 / count if alpha != alpha else alpha
