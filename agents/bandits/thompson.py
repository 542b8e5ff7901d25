"""Thompson sampling: draw each arm's mean from its posterior, and pull the best draw."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from agents.bandits.estimates import average_reward
from agents.core import checks
from agents.core.action_values import NO_INITIAL, ActionValues
from agents.core.compile import rule
from agents.core.exploration import greedy
from agents.core.learner import Learner
from agents.core.loops import Rules
from agents.core.settings import Setting


@rule
def beta_thompson(me: Learner, context: int, rng: np.random.Generator) -> int:
    """Draw p(a) ~ Beta(a₀ + successes, b₀ + failures)."""
    a0, b0, trials = me.prior[0], me.prior[1], me.prior[2]
    for arm in range(len(me.scores)):
        n, mean = me.counts[context, arm], me.q[context, arm]
        me.scores[arm] = rng.beta(a0 + n * mean, b0 + n * max(0.0, trials - mean))
    return greedy(me.scores, rng.random())


@rule
def gaussian_thompson(me: Learner, context: int, rng: np.random.Generator) -> int:
    """Draw μ(a) from the normal posterior, given rewards with a known standard deviation σ.

    precision = 1 / σ₀² + N / σ²
    mean = (μ₀ / σ₀² + N Q / σ²) / precision
    """
    of_prior, of_reward = 1 / me.prior_sd**2, 1 / me.noise**2
    for arm in range(len(me.scores)):
        of_data = me.counts[context, arm] * of_reward
        variance = 1 / (of_prior + of_data)
        mean = (of_prior * me.prior[context, arm] + of_data * me.q[context, arm]) * variance
        me.scores[arm] = mean + math.sqrt(variance) * rng.standard_normal()
    return greedy(me.scores, rng.random())


class BetaThompson(ActionValues):
    """Thompson sampling for arms that pay a number of successes. `q` holds mean rewards.

    Args:
        env: A single or vector environment with `Discrete` spaces. An observation is a context.
        trials: The greatest reward: 1 for Bernoulli arms, n for Binomial(n, p).
        prior: The two parameters of the Beta prior on p. A larger first one is optimistic.
        seed: Seeds the draws.
    """

    _rules = Rules(beta_thompson, average_reward)
    _takes_generator = True
    trials = Setting()
    prior = Setting()

    def __init__(
        self,
        env: Any,
        *,
        trials: int = 1,
        prior: tuple[float, float] = (1.0, 1.0),
        seed: int | None = None,
    ) -> None:
        super().__init__(env, NO_INITIAL, seed)
        trials, pair = checks.whole("trials", trials), checks.reals("prior", prior, 0, above=True)
        if pair.shape != (2,):
            raise ValueError(f"prior must be two numbers, got {checks.show(prior)}")
        self._settings |= {"trials": trials, "prior": tuple(pair.tolist())}
        self._reward_range = (0.0, float(trials))
        self._keep(prior=self._zeros(3) + np.append(pair, trials))
        self._keep(scores=self._zeros(self._actions.n))

    def _check_rewards(self, rewards: Any) -> None:
        checks.reals(f"with trials={self.trials}, reward", rewards, *self._reward_range)


class GaussianThompson(ActionValues):
    """Thompson sampling for arms with normal noise. `q` holds mean rewards.

    Args:
        env: A single or vector environment with `Discrete` spaces. An observation is a context.
        noise: The standard deviation that rewards are assumed to have.
        prior_sd: The standard deviation of the prior on each arm's mean.
        initial: The mean of that prior, and the estimate of an untried arm.
        seed: Seeds the draws.
    """

    _rules = Rules(gaussian_thompson, average_reward)
    _takes_generator = True
    noise = Setting()
    prior_sd = Setting()

    def __init__(
        self,
        env: Any,
        *,
        noise: ArrayLike = 1.0,
        prior_sd: ArrayLike = 1.0,
        initial: ArrayLike = 0.0,
        seed: int | None = None,
    ) -> None:
        super().__init__(env, initial, seed, noise=noise, prior_sd=prior_sd)
        self._keep(prior=self._me.q.copy(), scores=self._zeros(self._actions.n))
