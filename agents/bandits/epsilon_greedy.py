"""The ε-greedy bandit agent."""

from agents.bandits.base import Estimator
from agents.blocks.choosing import epsilon_greedy, epsilon_greedy_chances
from agents.core.arrays import Floats
from agents.core.fields import setting


class EpsilonGreedy(Estimator):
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

    epsilon: float = setting(0.1, low=0, high=1)

    def choose(self, s: int) -> int:
        """Return an arm."""
        return epsilon_greedy(self.masked(self.Q[s], s), self.epsilon, self.rng)

    def chances(self, s: int) -> Floats:
        """Return the chance that `choose(s)` gives each arm."""
        return epsilon_greedy_chances(self.masked(self.Q[s], s), self.epsilon, self.chance_row)
