"""What the control agents share: a table of action values, and exploration."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from agents.core.action_values import ActionValues
from agents.core.compile import rule
from agents.core.exploration import Explorer, explore_chances
from agents.core.learner import Learner
from agents.core.settings import Scheduled, Setting


@rule
def expected_value(me: Learner, state: int) -> float:
    """Return Σ_a π(a | s) Q(s, a), where π is the learner's own exploration."""
    explore_chances(me, state, me.scores)
    value = np.float64(0.0)
    for action in range(len(me.scores)):
        value += me.scores[action] * me.q[state, action]
    return value


class Controller(ActionValues, Explorer):
    """An agent that learns action values while it explores."""

    gamma = Setting()

    def __init__(
        self,
        env: Any,
        *,
        alpha: Scheduled | None = 0.1,
        gamma: ArrayLike = 1.0,
        epsilon: Scheduled | None = None,
        tau: Scheduled | None = None,
        initial: ArrayLike = 0.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(env, initial, seed, alpha=alpha, gamma=gamma)
        self._declare_exploration(epsilon, tau, default={"epsilon": 0.1})
