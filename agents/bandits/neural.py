"""A contextual bandit whose estimates come from a neural network."""

import math

from gymnasium.vector import VectorEnv

from agents.blocks.exploring import Explorer
from agents.core import checks
from agents.core.arrays import Floats
from agents.core.fields import setting


class NeuralBandit(Explorer):
    """A PyTorch network from a one-hot context, through ReLU units, to each arm's estimate.

    It needs the `torch` extra, and takes only single environments.

    Args:
        env: An environment with `Discrete` spaces. An observation is a context.
        hidden: The number of ReLU units, 100 by default.
        alpha: Adam's learning rate, 0.001 by default.
        tau: Explore by softmax. This is the default, at 2.
        epsilon: Explore by ε-greedy instead.
        seed: Seeds the starting weights and the choice of arms.
    """

    hidden: int = setting(100, low=1)
    alpha: float = setting(1e-3, low=0)
    vectorized = False
    compile_after = math.inf
    seconds_per_step = 3e-4
    _by_default = ("tau", 2.0)

    def __init__(self, env: object, *, seed: int | None = None, **settings: object) -> None:
        if isinstance(env, VectorEnv):
            raise ValueError(f"NeuralBandit needs a single environment, got the vector one {env}")
        super().__init__(env, seed=seed, **settings)
        checks.table_size(self.hidden, self.n_states + self.n_actions)
        from agents.bandits.network import Network

        self._network = Network(self.n_states, self.hidden, self.n_actions, self.rng)

    def choose(self, s: int) -> int:
        """Explore around the network's estimates."""
        self.Q[s] = self._network.estimates(s)
        return super().choose(s)

    def chances(self, s: int) -> Floats:
        """Return the chance that `choose(s)` gives each arm."""
        self.Q[s] = self._network.estimates(s)
        return super().chances(s)

    def learn(self, s: int, a: int, r: float, s2: int, terminated: bool) -> None:
        """Take one step of Adam on (Q(s, a) - r)²."""
        self._network.learn(s, a, r, self.alpha)
        self.N[s, a] += 1

    @property
    def q(self) -> Floats:
        """A read-only copy of the network's estimates, of shape `(n_contexts, n_arms)`."""
        return self._shown("Q", self._network.estimates(slice(None)))

    def _reward_range(self) -> tuple[float, float, str]:
        return -1e15, 1e15, "reward"  # Adam squares gradients in single precision.
