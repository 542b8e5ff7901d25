"""The softmax (Boltzmann) bandit agent."""

from agents.bandits.base import Estimator
from agents.blocks.choosing import SoftmaxSampler, softmax
from agents.core.arrays import Floats
from agents.core.fields import setting


class Softmax(Estimator):
    """Pulls each arm with chance exp(Q(a) / τ) / Σ_b exp(Q(b) / τ).

    Args:
        env: A single or vector environment with `Discrete` spaces. An observation is a context.
        tau: The temperature, in units of reward. Lower is greedier.
        alpha: The step size, or None for sample averages.
        initial: The starting estimates.
        seed: Seeds the choice of arms.
    """

    tau: float = setting(1.0, low=0, above=True)
    sampler = SoftmaxSampler()

    def choose(self, s: int) -> int:
        """Return an arm."""
        return self.sampler.draw(self.masked(self.Q[s], s), self.tau)

    def chances(self, s: int) -> Floats:
        """Return the chance that `choose(s)` gives each arm."""
        return softmax(self.masked(self.Q[s], s), self.tau, self.chance_row)
