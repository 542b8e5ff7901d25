"""Thompson sampling: draw each arm's mean from its posterior, and pull the best draw."""

import math

from numpy.typing import ArrayLike

from agents.bandits.averager import Averager, BoundedAverager
from agents.blocks.choosing import greedy
from agents.core import checks
from agents.core.fields import setting, table


def _pair(given: object, outline: object) -> tuple[float, ...]:
    pair = checks.reals("prior", given, 0, above=True)
    if pair.shape != (2,):
        raise ValueError(f"prior must be two numbers, got {checks.show(given)}")
    return tuple(pair.tolist())


class BetaThompson(BoundedAverager):
    """Thompson sampling for arms that pay a number of successes. `q` holds mean rewards.

    Args:
        env: A single or vector environment with `Discrete` spaces. An observation is a context.
        trials: The greatest reward: 1 for Bernoulli arms, n for Binomial(n, p).
        prior: The two parameters of the Beta prior on p. A larger first one is optimistic.
        seed: Seeds the draws.
    """

    prior: tuple[float, float] = setting((1.0, 1.0), read=_pair)

    draws = table("action")

    def choose(self, s: int) -> int:
        """Draw p(a) ~ Beta(a₀ + successes, b₀ + failures)."""
        for a in range(self.n_actions):
            successes = self.N[s, a] * self.Q[s, a]
            failures = self.N[s, a] * max(0.0, self.trials - self.Q[s, a])
            self.draws[a] = self.rng.beta(self.prior[0] + successes, self.prior[1] + failures)
        return greedy(self.masked(self.draws, s), self.rng)


class GaussianThompson(Averager):
    """Thompson sampling for arms with normal noise. `q` holds mean rewards.

    Args:
        env: A single or vector environment with `Discrete` spaces. An observation is a context.
        noise: The standard deviation σ that rewards are assumed to have.
        prior_sd: The standard deviation σ₀ of the prior on each arm's mean.
        initial: The mean μ₀ of that prior, and the estimate of an untried arm.
        seed: Seeds the draws.
    """

    noise: float = setting(1.0, low=0, above=True)
    prior_sd: float = setting(1.0, low=0, above=True)
    initial: ArrayLike = 0.0
    Q = table("state", "action", start="initial")
    prior_mean = table("state", "action", start="initial")
    draws = table("action")

    def choose(self, s: int) -> int:
        """Draw μ(a) from the normal posterior.

        precision = 1 / σ₀² + N / σ²
        mean = (μ₀ / σ₀² + N Q / σ²) / precision
        """
        of_prior, of_reward = 1 / (self.prior_sd * self.prior_sd), 1 / (self.noise * self.noise)
        for a in range(self.n_actions):
            of_data = self.N[s, a] * of_reward
            variance = 1 / (of_prior + of_data)
            mean = (of_prior * self.prior_mean[s, a] + of_data * self.Q[s, a]) * variance
            self.draws[a] = mean + math.sqrt(variance) * self.rng.standard_normal()
        return greedy(self.masked(self.draws, s), self.rng)
