"""The open episode, for rules that look back. It is a ring whose size is a power of two."""

from typing import Any

import numpy as np

from agents.core.compile import rule
from agents.core.learner import Learner, Step

PAST = np.dtype([("state", "u4"), ("action", "u4"), ("reward", "f8"), ("discount", "f8")])
WHOLE_EPISODE = 2**62


@rule
def recall(me: Learner, t: int) -> Any:
    """Return the record of step t: S_t, A_t and R_{t+1}."""
    return me.episode[np.uint64(t & (len(me.episode) - 1))]


@rule
def remember(me: Learner, step: Step) -> None:
    """Record the current step."""
    past = recall(me, me.clock.t)
    past.state, past.action, past.reward = step.state, step.action, step.reward


@rule
def discounted_rewards(me: Learner, first: int) -> tuple[float, float]:
    """Return R_{τ+1} + γ R_{τ+2} + ... + γ^(n-1) R_{τ+n}, and γ^n, for τ = `first`."""
    total, discount = 0.0, 1.0
    for t in range(first, first + me.n):
        total += discount * recall(me, t).reward
        discount *= me.gamma
    return total, discount


@rule
def sum_to_end(me: Learner, first: int) -> None:
    """At an episode's end T, prepare the steps from `first` on, in one backward pass.

    Step τ's `reward` becomes the discounted sum up to T, and its `discount` γ^(T-τ).
    """
    total, discount = 0.0, 1.0
    for t in range(me.clock.t - 1, first - 1, -1):
        past = recall(me, t)
        total = past.reward + me.gamma * total
        discount *= me.gamma
        past.reward, past.discount = total, discount
