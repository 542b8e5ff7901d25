"""The ε-greedy bandit agent."""

from typing import Any

from numpy.typing import ArrayLike

from agents.bandits.estimates import track_reward
from agents.core.action_values import ActionValues
from agents.core.compile import rule
from agents.core.exploration import HasProbabilities, epsilon_greedy, epsilon_greedy_chances
from agents.core.learner import Floats, Learner
from agents.core.loops import Rules
from agents.core.settings import Scheduled, Setting


@rule
def _choose(me: Learner, context: int, u: float) -> int:
    return epsilon_greedy(me.q[context], me.epsilon, u)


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

    _rules = Rules(_choose, track_reward, chances=_chances)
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
