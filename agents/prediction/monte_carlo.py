"""Monte Carlo prediction."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from agents.core.checks import flag
from agents.core.compile import rule
from agents.core.episode import WHOLE_EPISODE, recall, remember, sum_to_end
from agents.core.learner import Learner
from agents.core.loops import Rules
from agents.core.policy import Policy
from agents.core.settings import Scheduled, Setting
from agents.prediction.base import Predictor, follow_policy
from agents.prediction.estimates import bootstrap, move_toward


@rule
def monte_carlo(me: Learner, last_state: int, terminated: bool) -> None:
    """Update the episode's states, oldest first (Sutton and Barto, equation 6.1).

    G = R_{t+1} + γ R_{t+2} + ... + γ^(T-t-1) R_T, plus γ^(T-t) V(S_T) if truncated
    V(S_t) ← V(S_t) + α [G - V(S_t)]
    """
    first_visits_only, episode = me.variant, me.clock.episodes + 1
    sum_to_end(me, 0)
    for t in range(me.clock.t):
        past = recall(me, t)
        if first_visits_only and me.seen[past.state] == episode:
            continue
        me.seen[past.state] = episode
        bootstrap(me, past.reward, past.discount, last_state, terminated)
        move_toward(me, past.state, me.target)


class MonteCarlo(Predictor):
    """Monte Carlo prediction; with `features`, gradient Monte Carlo.

    Args:
        env: A single or vector environment with `Discrete` spaces.
        alpha: The step size, or None for sample averages, which need a table.
        first_visit: Learn only from each state's first visit in an episode.
        gamma: The discount.
        policy: The policy to follow and evaluate; uniform by default.
        initial: The starting values or, with `features`, weights.
        features: A table with a row for each observation, for linear approximation.
        seed: Seeds the choice of actions.
    """

    _rules = Rules(follow_policy, remember, monte_carlo)
    first_visit = Setting()

    def __init__(
        self,
        env: Any,
        *,
        alpha: Scheduled | None = None,
        first_visit: bool = False,
        gamma: ArrayLike = 1.0,
        policy: Policy = None,
        initial: ArrayLike = 0.0,
        features: ArrayLike | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(env, policy, initial, seed, features, alpha=alpha, gamma=gamma)
        self._declare_variant("first_visit", first_visit, flag("first_visit", first_visit))
        self._keep(seen=self._zeros(self._observations.n, dtype=np.int64))
        self._look_back(WHOLE_EPISODE)
