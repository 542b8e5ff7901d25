"""KL-UCB."""

import math

from agents.bandits.averager import BoundedAverager
from agents.blocks.choosing import epsilon_greedy_chances, greedy
from agents.blocks.divergence import kl_bounds
from agents.blocks.exploring import HasProbabilities
from agents.core.arrays import Floats
from agents.core.fields import setting, table


class KLUCB(BoundedAverager, HasProbabilities):
    """Pulls the arm with the greatest mean that is still plausible (Garivier and Cappé, 2011).

    U(a) = max {q: trials · N(a) · kl(Q(a) / trials, q) ≤ ln t + c ln ln t}

    t is the number of pulls so far in this context, and ln ln t counts only once it is above 0.

    Args:
        env: A single or vector environment with `Discrete` spaces. An observation is a context.
        c: The weight of ln ln t. The proof of the regret bound takes 3, and practice takes 0.
        trials: The greatest reward: 1 for Bernoulli arms, n for Binomial(n, p).
        seed: Seeds the breaking of ties.
    """

    c: float = setting(0.0, low=0)
    mean, radius, U = table("action"), table("action"), table("action")  # room for the working

    def bounds(self, s: int, only_best: bool) -> Floats:
        """Return U. With `only_best`, an arm that cannot be the best may be left too low."""
        log_t = math.log(max(1, self.N[s].sum()))
        allowance = log_t + self.c * math.log(max(1.0, log_t))
        for a in range(self.n_actions):
            n = self.trials * float(self.N[s, a])
            self.mean[a] = self.Q[s, a] / self.trials
            self.radius[a] = allowance / n if n else math.inf
        return kl_bounds(self.masked(self.mean, s), self.radius, self.U, only_best)

    def choose(self, s: int) -> int:
        """Return an arm."""
        return greedy(self.bounds(s, True), self.rng)

    def chances(self, s: int) -> Floats:
        """Return the chance that `choose(s)` gives each arm."""
        return epsilon_greedy_chances(self.bounds(s, True), 0.0, self.chance_row)

    def scores(self, obs: object) -> Floats:
        """Return each arm's upper bound, in units of reward. An untried arm scores infinity."""
        return self.trials * self._read(lambda learner, s: learner.bounds(s, False), obs)
