"""The ε-greedy bandit agent."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from agents.bandits.estimates import track_reward
from agents.core.action_values import ActionValues
from agents.core.compile import rule
from agents.core.exploration import (
    HasProbabilities,
    epsilon_greedy,
    epsilon_greedy_chances,
    greatest,
)
from agents.core.learner import Floats, Learner, Step
from agents.core.loops import Rules
from agents.core.settings import Scheduled, Setting

# The greedy arm seldom changes, so it is kept, with a ceiling on the other arms' estimates.
_LEADER, _CEILING = 0, 1


@rule
def _choose(me: Learner, context: int, u: float) -> int:
    """Pull any arm with chance ε, and otherwise a greedy one."""
    q, known = me.q[context], me.shortcut[context]
    leader = int(known[_LEADER])
    if u >= me.epsilon and q[np.uint32(leader)] > known[_CEILING]:
        return leader
    arm = epsilon_greedy(q, me.epsilon, u)
    if u >= me.epsilon:
        known[_LEADER], known[_CEILING] = arm, max(greatest(q[:arm]), greatest(q[arm + 1 :]))
    return arm


@rule
def _learn(me: Learner, step: Step) -> None:
    track_reward(me, step)
    known = me.shortcut[step.state]
    rival = me.q[step.state, step.action] if step.action != known[_LEADER] else -np.inf
    known[_CEILING] = max(known[_CEILING], rival)


@rule
def _chances(me: Learner, context: int, out: Floats) -> None:
    epsilon_greedy_chances(me.q[context], me.epsilon, out)


class EpsilonGreedy(ActionValues, HasProbabilities):
    """Pulls any arm with chance ε, and otherwise one with the greatest estimate.

    Args:
        env: A single or vector environment with `Discrete` spaces. An observation is a context.
        epsilon: The chance of exploring. 0 is greedy.
        alpha: The step size, or None for sample averages.
        initial: The starting estimates.
        seed: Seeds the choice of arms.

    Example:
        >>> import gymnasium
        >>> agent = EpsilonGreedy(gymnasium.make("FrozenLake-v1"), epsilon=0.2)
        >>> agent.update(0, 2, 1.0, 0, False, False)
        >>> agent.probabilities(0)
        array([0.05, 0.05, 0.85, 0.05])
    """

    _rules = Rules(_choose, _learn, chances=_chances)
    epsilon = Setting()

    def __init__(
        self,
        env: Any,
        *,
        epsilon: Scheduled = 0.1,
        alpha: Scheduled | None = None,
        initial: ArrayLike = 0.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(env, initial, seed, epsilon=epsilon, alpha=alpha)
        self._keep(shortcut=self._zeros(self._observations.n, 2) + np.array([0, np.inf]))
