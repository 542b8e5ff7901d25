"""How a bandit agent estimates its arms."""

import math

from agents.core.action_values import move_toward
from agents.core.compile import rule
from agents.core.learner import Learner, Step


@rule
def track_reward(me: Learner, step: Step) -> None:
    """Apply Q(A) ← Q(A) + α [R - Q(A)] (Sutton and Barto, equations 2.3 and 2.5)."""
    move_toward(me, step.state, step.action, step.reward, me.alpha)


@rule
def average_reward(me: Learner, step: Step) -> None:
    """Keep Q(A) at the mean of the arm's rewards."""
    move_toward(me, step.state, step.action, step.reward, math.nan)


@rule
def pulls(me: Learner, context: int) -> int:
    """Return the number of pulls so far in this context."""
    count = 0
    for arm in range(me.counts.shape[1]):
        count += me.counts[context, arm]
    return count
