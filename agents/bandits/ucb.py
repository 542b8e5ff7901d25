"""Upper-confidence-bound action selection."""

import math

from agents.bandits.base import Estimator
from agents.blocks.choosing import epsilon_greedy_chances, greedy
from agents.core.arrays import Floats
from agents.core.fields import setting, table


class UCB(Estimator):
    """Pulls each arm once, and then the one whose estimate plus a bonus for doubt is greatest.

    Args:
        env: A single or vector environment with `Discrete` spaces. An observation is a context.
        c: The weight of the bonus, in units of reward.
        alpha: The step size, or None for sample averages.
        initial: The starting estimates.
        seed: Seeds the choice of arms.
    """

    c: float = setting(2.0, low=0)
    U = table("action")  # room for the bounds

    def bounds(self, s: int) -> Floats:
        """Return Q(a) + c √(ln t / N(a)) (Sutton and Barto, equation 2.10).

        t is the number of pulls so far in this context. An untried arm scores infinity.
        """
        U, Q, N, c = self.U, self.Q[s], self.N[s], self.c
        log_t = math.log(max(1, N.sum()))
        for a in range(self.n_actions):
            U[a] = Q[a] + c * math.sqrt(log_t / N[a]) if N[a] > 0 else math.inf
        return self.masked(U, s)

    def choose(self, s: int) -> int:
        """Return an arm."""
        return greedy(self.bounds(s), self.rng)

    def chances(self, s: int) -> Floats:
        """Return the chance that `choose(s)` gives each arm."""
        return epsilon_greedy_chances(self.bounds(s), 0.0, self.chance_row)

    def scores(self, obs: object) -> Floats:
        """Return each arm's upper bound."""
        return self._read(type(self).bounds, obs)
